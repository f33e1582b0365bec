import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import type { Profile } from './profile';
import { codeServerCommand } from './tools';

const START_TIMEOUT_MS = 90_000;

export interface CodeServer {
  url: string;
  stop(): Promise<void>;
}

export interface CodeServerOptions {
  vsixes?: readonly string[];
  /** Without one, anybody on this machine can use the server, which is only for tests. */
  password?: string;
  asksForTrust?: boolean;
  env?: NodeJS.ProcessEnv;
}

/** Starts code-server on a free loopback port, with the profile's home folder and no other environment. */
export async function startCodeServer(
  profile: Profile,
  { vsixes = [], password, asksForTrust, env: extra }: CodeServerOptions,
): Promise<CodeServer> {
  const [command, ...prefix] = codeServerCommand();
  const env = {
    PATH: process.env.PATH,
    LANG: 'C.UTF-8',
    SHELL: '/bin/sh',
    HOME: profile.home,
    EXTENSIONS_GALLERY: '{}',
    PASSWORD: password,
    ...extra,
  };
  const common = [...prefix, ...profile.flags];
  if (vsixes.length > 0)
    execFileSync(command, [...common, ...vsixes.flatMap((vsix) => ['--install-extension', vsix])], {
      env,
      stdio: 'pipe',
    });

  const switches = [
    'telemetry',
    'update-check',
    'proxy',
    'getting-started-override',
    ...(asksForTrust ? [] : ['workspace-trust']),
  ];
  const flags = [
    '--bind-addr',
    '127.0.0.1:0',
    '--auth',
    password ? 'password' : 'none',
    ...switches.map((name) => `--disable-${name}`),
  ];
  const server = spawn(command, [...common, ...flags], { env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  const exited = once(server, 'exit');
  let output = '';
  for (const stream of [server.stdout, server.stderr])
    stream.on('data', (data: Buffer) => (output = (output + data.toString()).slice(-20_000)));

  const signal = (name: NodeJS.Signals): void => {
    try {
      if (server.pid) process.kill(-server.pid, name);
    } catch {
      // The group has already gone.
    }
  };
  const kill = (): void => signal('SIGKILL');
  process.once('exit', kill);
  const stop = async (): Promise<void> => {
    signal('SIGTERM');
    await Promise.race([exited, delay(5000, undefined, { ref: false })]);
    kill();
    process.off('exit', kill);
  };

  for (
    const started = Date.now();
    server.exitCode === null && Date.now() - started < START_TIMEOUT_MS;
    await delay(100)
  ) {
    const url = /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(output)?.[1];
    if (url) return { url, stop };
  }
  await stop();
  throw new Error(`code-server did not start:\n${output}`);
}

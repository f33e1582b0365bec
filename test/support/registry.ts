// An ACP registry, an npm registry and a download site, on loopback.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { platformName } from '../../src/host/agents/registry/index-file';
import { PUPPET } from './fake-agent';
import { write } from './files';

/** A program that acts as the fake agent whose port is its first argument. */
export const PUPPET_SCRIPT = `#!/bin/sh\nexec "${process.execPath}" "${PUPPET}" "$@"\n`;

/** `prepare` may add links, or anything else that `files` cannot say. */
export function tarball(files: Record<string, string>, flags = ['-z'], prepare = (_folder) => {}) {
  const folder = mkdtempSync(join(tmpdir(), 'skillet-tar-'));
  for (const [name, content] of Object.entries(files)) write(folder, name, content, 0o755);
  prepare(folder);
  const bytes = execFileSync(
    'tar',
    ['-c', ...flags, ...new Set(Object.keys(files).map((name) => name.split('/')[0]))],
    { cwd: folder },
  );
  rmSync(folder, { recursive: true });
  return bytes;
}

export class FixtureRegistry {
  agents: any[] = [];
  /** A file whose content is "hang" never finishes downloading, and a promise holds the response back. */
  files = new Map<string, Buffer | string | Promise<string>>();
  requests: string[] = [];
  url: string;
  readonly server = createServer((request, response) => void this.respond(request, response));

  private async respond(request, response) {
    const path = decodeURIComponent(new URL(request.url, this.url).pathname);
    this.requests.push(path);
    const body =
      path === '/registry.json'
        ? JSON.stringify({ version: '1.0.0', agents: this.agents })
        : await this.files.get(path);
    if (body === 'hang') return void response.write('x');
    response.writeHead(body ? 200 : 404, { 'content-type': 'application/json' }).end(body ?? '{}');
  }

  static async start() {
    const registry = new FixtureRegistry();
    await once(registry.server.listen(0, '127.0.0.1'), 'listening');
    registry.url = `http://127.0.0.1:${(registry.server.address() as any).port}`;
    return registry;
  }

  /** Lists an agent in the place of any other version, and returns its entry. */
  list(version, distribution, id = 'pan') {
    const agent = { id, name: 'Pan', description: 'A test agent', version, distribution };
    this.agents = [...this.agents.filter((other) => other.id !== id), agent];
    return agent;
  }

  binary(version, name, bytes, build = {}) {
    this.files.set(`/${version}/${name}`, bytes);
    return this.list(version, {
      binary: {
        [platformName()]: { archive: `${this.url}/${version}/${name}`, cmd: './bin/pan', args: [], env: {}, ...build },
      },
    });
  }

  npm(version, args, manifest = {}) {
    const packaged = { name: '@fixture/pan', version, bin: { 'pan-acp': 'main.mjs' }, ...manifest };
    const main = `#!/usr/bin/env node\n${readFileSync(PUPPET, 'utf8')}`;
    this.files.set(
      `/pan-${version}.tgz`,
      tarball({ 'package/package.json': JSON.stringify(packaged), 'package/main.mjs': main }),
    );
    const dist = { tarball: `${this.url}/pan-${version}.tgz` };
    this.files.set(
      '/@fixture/pan',
      JSON.stringify({
        name: packaged.name,
        'dist-tags': { latest: version },
        versions: { [version]: { ...packaged, dist } },
      }),
    );
    return this.list(version, { npx: { package: `@fixture/pan@${version}`, args, env: {} } });
  }

  stop() {
    this.server.closeAllConnections();
    this.server.close();
  }
}

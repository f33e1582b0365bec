import { execFileSync, spawn } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { tempFolder, write } from './files';
import { CLI } from './sdk-client';

export const skillText = (name, body = 'Version one.', fields = '') =>
  `---\nname: ${name}\ndescription: Use it when the user asks about ${name} in any way\n${fields}---\n${body}\n`;

/** Repositories on disk, which git in `home` reaches as acme/<name> on GitHub and on git.example.test. */
export class Repositories {
  readonly env: NodeJS.ProcessEnv;

  constructor(
    readonly root: string,
    home: string,
  ) {
    const hosts = ['https://github.com/', 'https://git.example.test/'].map((host) => `\tinsteadOf = ${host}\n`);
    const user = '[user]\n\tname = Test\n\temail = test@example.test\n';
    write(home, '.gitconfig', `[url "${pathToFileURL(root).href}/"]\n${hosts.join('')}${user}`);
    const { PATH, SystemRoot } = process.env;
    this.env = { PATH, SystemRoot, HOME: home, USERPROFILE: home, GIT_CONFIG_NOSYSTEM: '1' };
  }

  folder(name = 'skills') {
    return join(this.root, 'acme', `${name}.git`);
  }

  git(args: string[], name = 'skills') {
    return execFileSync('git', args, { cwd: this.folder(name), env: this.env, encoding: 'utf8', stdio: 'pipe' }).trim();
  }

  commit(files: Record<string, string | Buffer>, name = 'skills') {
    if (mkdirSync(this.folder(name), { recursive: true })) this.git(['init', '-q', '-b', 'main'], name);
    for (const [path, content] of Object.entries(files))
      write(this.folder(name), path, content, path.endsWith('.sh') ? 0o755 : undefined);
    this.git(['add', '-A'], name);
    this.git(['commit', '-qm', 'Change'], name);
  }
}

/** A project, a home folder and repositories, with the built CLI to run in them. */
export class InstallWorld {
  readonly folder = tempFolder();
  readonly project = join(this.folder, 'project');
  readonly home = join(this.folder, 'home');
  readonly temporary = join(this.folder, 'tmp');
  readonly repositories = new Repositories(join(this.folder, 'repositories'), this.home);
  readonly env = { ...this.repositories.env, TMPDIR: this.temporary, TEMP: this.temporary } as NodeJS.ProcessEnv;

  constructor() {
    for (const path of [this.project, this.temporary]) mkdirSync(path);
  }

  start(command: string, args: string[]) {
    const child = spawn(command, args, { cwd: this.project, env: this.env });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'])
      child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
    const done = new Promise<{ status: number } & typeof output>((resolve) =>
      child.on('close', (status) => resolve({ status, ...output })),
    );
    return { child, output, done };
  }

  /** `line` is split at spaces. `input` is what the user types. */
  skillet(line: string | string[], input = '') {
    const { child, done } = this.start(process.execPath, [CLI, ...(Array.isArray(line) ? line : line.split(' '))]);
    child.stdin.end(input);
    return done;
  }

  read(path, root = this.project) {
    return readFileSync(join(root, path), 'utf8');
  }

  get lock() {
    return JSON.parse(this.read('skills-lock.json'));
  }

  /** What is in the project and the temporary folder. */
  get leftovers() {
    return [...readdirSync(this.project), ...readdirSync(this.temporary)];
  }
}

// Installs `npx` and `uvx` agents into a folder of their own, so that no project's configuration can interfere.
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import coerce from 'semver/functions/coerce';
import satisfies from 'semver/functions/satisfies';
import validRange from 'semver/ranges/valid';
import { findCommand, type Environment } from '../../../acp/process/find-command';
import { ProcessTree } from '../../../acp/process/process-tree';
import { PROFILES } from '../../../core/agents/profiles';
import { getPath, getString, isRecord } from '../../../core/values';
import type { Job } from './job';

const ERROR_TAIL_LINES = 8;
const MAX_OUTPUT_CHARS = 10_000;
const TOOLS = {
  node: { title: 'Node.js', site: 'https://nodejs.org' },
  uv: { title: 'uv', site: 'https://docs.astral.sh/uv' },
};
/** The first version whose `uv tool install` is stable. */
const UV_VERSION_RANGE = '>=0.3.0';

interface Tool {
  file: string;
  env: Environment;
  version: string;
}

async function run(
  title: string,
  file: string,
  args: string[],
  env: Environment,
  { folder, signal, log }: Job,
): Promise<string> {
  signal.throwIfAborted();
  const tree = new ProcessTree(file, args, { cwd: folder, env }, log);
  const stop = (): void => void tree.stop();
  let output = '';
  tree.child.stdin.end();
  for (const stream of [tree.child.stdout, tree.child.stderr])
    stream.setEncoding('utf8').on('data', (text: string) => (output = (output + text).slice(-MAX_OUTPUT_CHARS)));
  signal.addEventListener('abort', stop);
  const { code, error } = await tree.exited;
  signal.removeEventListener('abort', stop);
  await tree.stop();
  signal.throwIfAborted();
  const lines = stripVTControlCharacters(output).trim().split('\n');
  if (code !== 0) throw new Error(`${title} failed:\n${error?.message ?? lines.slice(-ERROR_TAIL_LINES).join('\n')}`);
  return output.trim();
}

async function findTool(name: keyof typeof TOOLS, job: Job): Promise<Tool> {
  const { title, site } = TOOLS[name];
  const found = await findCommand(name, job.folder, job.env);
  if (!found)
    throw new Error(`The agent needs ${title}, which was not found. Install it from ${site}, then try again.`);
  return { ...found, version: coerce(await run(name, found.file, ['--version'], found.env, job))?.version ?? '0.0.0' };
}

function requireVersion(name: keyof typeof TOOLS, { file, version }: Tool, range: string | undefined): void {
  const { title, site } = TOOLS[name];
  if (!range || !validRange(range) || satisfies(version, range)) return;
  throw new Error(
    `The agent needs ${title} ${range}, but ${file} is version ${version}. Update it from ${site}, then try again.`,
  );
}

/** Some packages are only an adapter, for a program that the user installs and signs in to. */
async function requireCompanion(name: string, { folder, env }: Job): Promise<void> {
  const needs = PROFILES.find(({ launch }) => launch.package === name)?.launch.needs;
  if (!needs || (await findCommand(needs.command, folder, env))) return;
  throw new Error(
    `${name} runs the program ${needs.command}, which was not found. Install it with "npm install -g ${needs.package}", then try again.`,
  );
}

async function readManifest(folder: string): Promise<unknown> {
  return JSON.parse(await readFile(join(folder, 'package.json'), 'utf8'));
}

/** Resolves to the program, relative to the job's folder. */
export async function installNpmPackage(specifier: string, job: Job): Promise<string> {
  const node = await findTool('node', job);
  const npm = await findCommand('npm', job.folder, node.env);
  if (!npm)
    throw new Error(
      `The agent needs npm, which was not found. Install Node.js with npm from ${TOOLS.node.site}, then try again.`,
    );
  await requireCompanion(specifier.replace(/(?!^)@.*/, ''), job);
  await writeFile(join(job.folder, 'package.json'), '{ "private": true }');
  job.report(`Running npm install ${specifier}`);
  await run(
    'npm',
    npm.file,
    [
      'install',
      '--prefix',
      job.folder,
      '--global=false',
      '--no-audit',
      '--no-fund',
      '--no-update-notifier',
      '--loglevel=error',
      '--',
      specifier,
    ],
    npm.env,
    job,
  );

  const [name = ''] = Object.keys(getPath(await readManifest(job.folder), 'dependencies') ?? {});
  const manifest = await readManifest(join(job.folder, 'node_modules', name));
  requireVersion('node', node, getString(manifest, 'engines', 'node'));
  // The same choice as npx makes: the program named after the package, or else its only one.
  const bin = getPath(manifest, 'bin');
  const shortName = name.replace(/^@.*\//, '');
  const programs = isRecord(bin) ? Object.keys(bin) : bin ? [shortName] : [];
  const program = programs.includes(shortName)
    ? shortName
    : new Set(Object.values(bin ?? {})).size === 1
      ? programs[0]
      : undefined;
  if (!program) throw new Error(`The package ${name} does not say which of its programs to run.`);
  return join('node_modules', '.bin', program);
}

export async function installPythonPackage(specifier: string, job: Job): Promise<string> {
  const uv = await findTool('uv', job);
  requireVersion('uv', uv, UV_VERSION_RANGE);
  const env = { ...uv.env, UV_TOOL_DIR: join(job.folder, 'tools'), UV_TOOL_BIN_DIR: join(job.folder, 'bin') };
  job.report(`Running uv tool install ${specifier}`);
  await run('uv', uv.file, ['tool', 'install', specifier.replace(/@(?=\d)/, '==')], env, job);
  // Python treats `Pan_ACP` and `pan-acp` as one name.
  const normalized = (text: string): string => text.toLowerCase().replace(/[-_.]+/g, '-');
  const name = normalized(/^[\w.-]+/.exec(specifier)?.[0] ?? '');
  const programs = (await readdir(join(job.folder, 'bin'))).sort();
  const program =
    programs.find((file) => normalized(file.replace(/\.exe$/i, '')) === name) ??
    (programs.length === 1 ? programs[0] : undefined);
  if (!program)
    throw new Error(`The package has no program named ${name}, only ${new Intl.ListFormat('en').format(programs)}.`);
  return join('bin', program);
}

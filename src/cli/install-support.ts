// What `skillet add`, `update`, `restore` and `remove` share.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { createTwoFilesPatch } from 'diff';
import { PROFILES } from '../core/agents/profiles';
import { revealInLine } from '../core/install/hidden-text';
import { previewLines } from '../core/install/preview';
import { ancestorsOf, shortPath } from '../core/paths';
import { errorMessage } from '../core/values';
import { PathWatcher } from '../host/fs/path-watcher';
import { Downloads } from '../host/install/downloads';
import { incomingFiles, visibleText } from '../host/install/files';
import type { LoadedSkill } from '../host/install/find-skills';
import { inspectSkill } from '../host/install/inspect';
import type { SkillChange } from '../host/install/plan';
import { linkFolders, projectScope, userScope, type Scope } from '../host/install/scope';
import { discoveryReads } from '../host/skills/discovery-context';
import { ask, isYes } from './questions';
import { printError, printLines } from './terminal';

export const COMMON_OPTIONS = {
  global: { type: 'boolean', short: 'g' },
  yes: { type: 'boolean', short: 'y' },
} as const;
/** A diff of two large and unrelated files would take minutes. */
const DIFF_TIMEOUT_MS = 2000;

/** The nearest folder with a lock file, within the repository and below the home folder, or else the current one. */
function projectFolder(): string {
  for (const folder of ancestorsOf(process.cwd())) {
    if (folder === homedir()) break;
    if (existsSync(projectScope(folder).lockFile)) return folder;
    if (existsSync(join(folder, '.git'))) break;
  }
  return process.cwd();
}

export function scopeOf(isGlobal: boolean | undefined): Scope {
  return isGlobal ? userScope(homedir(), process.env) : projectScope(projectFolder());
}

export function shown(path: string): string {
  return shortPath(path, { roots: [process.cwd()], home: homedir() });
}

export function say(...lines: string[]): void {
  printLines(lines.map(revealInLine));
}

export function warn(messages: readonly string[]): void {
  for (const message of messages) printError(revealInLine(message));
}

/** Runs a command that a signal cancels cleanly. Resolves to the exit code. */
export async function runJob(task: (downloads: Downloads) => Promise<number>): Promise<number> {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(name, () => controller.abort());
  // A reader such as `head` may leave early, which must not end the program before it has cleaned up.
  process.stdout.on('error', () => controller.abort());
  try {
    return await Downloads.during({ env: process.env, signal: controller.signal, log: printError }, task);
  } catch (error) {
    warn([controller.signal.aborted ? 'Canceled.' : errorMessage(error)]);
    return controller.signal.aborted ? 130 : 1;
  }
}

/** The CLI has no settings, so it serves every agent that Skillet knows. */
export async function foldersToLink(scope: Scope): Promise<string[]> {
  const ignore = (): void => undefined;
  const watcher = new PathWatcher(ignore, ignore);
  const roots = { cwd: process.cwd(), additionalRoots: [] };
  const context = { ...discoveryReads(watcher, ignore), ...roots, home: homedir(), env: process.env, args: [] };
  try {
    const agents = PROFILES.map(async (profile) => ({ profile, discovery: await profile.skills.discover(context) }));
    return linkFolders(scope, await Promise.all(agents));
  } finally {
    watcher.dispose();
  }
}

/** Prints each skill's preview with its files numbered. Resolves to those files, as they are shown. */
export async function printPreviews(skills: readonly LoadedSkill[], downloads: Downloads): Promise<(() => string)[]> {
  const files: (() => string)[] = [];
  for (const skill of skills)
    for (const { text, file } of previewLines(await inspectSkill(skill, downloads)))
      say(file ? `${files.push(() => visibleText(skill.files.get(file)))}.${text.slice(1)}` : text);
  return files;
}

/** Asks until the answer is not the number of a file to print. */
export async function confirmWithFiles(
  question: string,
  files: readonly (() => string)[],
  signal: AbortSignal,
): Promise<boolean> {
  for (;;) {
    const answer = await ask(`${question} [y/N, or a file's number to read it]`, signal);
    if (!/^\d+$/.test(answer ?? '')) return isYes(answer);
    const text = files[Number(answer) - 1]?.();
    printLines(text?.split('\n').map((line) => `| ${line}`) ?? [`The files have the numbers 1 to ${files.length}.`]);
  }
}

export function printDiff({ name, installed, skill }: SkillChange): void {
  const files = incomingFiles(installed?.files, skill.files);
  if (files.length === 0) say(`${name}: only the permissions of its scripts change.`);
  for (const { name: file, before, after } of files) {
    const path = revealInLine(`${name}/${file}`);
    const [from, to] = [before ? `a/${path}` : '/dev/null', after ? `b/${path}` : '/dev/null'];
    const options = { context: 3, timeout: DIFF_TIMEOUT_MS };
    const patch = createTwoFilesPatch(from, to, visibleText(before), visibleText(after), undefined, undefined, options);
    printLines(patch?.replace(/^=+\n/, '').split('\n') ?? [`${path} has too many changes to show.`]);
  }
}

/** `--yes` is not enough to lose local edits. */
async function mayOverwrite(
  { installed, name }: SkillChange,
  { yes, force }: { yes?: boolean; force?: boolean },
  signal: AbortSignal,
): Promise<boolean> {
  const path = shown(installed?.path ?? name);
  if (force || (!yes && isYes(await ask(`${path} has local edits. Overwrite them? [y/N]`, signal)))) return true;
  warn([`${path} has local edits, so it was left alone. To overwrite them, add --force.`]);
  return false;
}

/** Leaves out the skills with local edits that may not be overwritten. */
export async function allowedChanges(
  planned: readonly SkillChange[],
  flags: { yes?: boolean; force?: boolean },
  signal: AbortSignal,
): Promise<SkillChange[]> {
  const changes: SkillChange[] = [];
  for (const change of planned)
    if (!change.isEdited || (await mayOverwrite(change, flags, signal))) changes.push(change);
  return changes;
}

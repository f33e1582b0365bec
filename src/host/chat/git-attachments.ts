// The uncommitted changes and the commits that a message can mention.
import { join } from 'node:path';
import { hasSecretName, isIgnored } from '../fs/ignored-files';
import { Repository, repositoryRootOf } from '../review/repository';

const PATCH_OPTIONS = ['--patch', '--no-color', '--no-ext-diff', '--no-textconv'];
const MAX_LISTED_COMMITS = 200;
const MAX_NEW_FILES = 50;

export interface Commit {
  id: string;
  shortId: string;
  subject: string;
  /** Its author and age. */
  detail: string;
}

async function repositoryOf(cwd: string): Promise<Repository> {
  const root = repositoryRootOf(cwd);
  if (root === undefined) throw new Error(`${cwd} is not in a git repository`);
  const repository = await Repository.at(root);
  if (!repository) throw new Error('git is not installed');
  return repository;
}

async function patchWithoutSecrets({ git }: Repository, command: 'diff' | 'show', args: string[]): Promise<string> {
  const names = await git.fields([command, '--format=', '--name-only', '--no-renames', '-z', ...args, '--']);
  const secrets = names.filter(hasSecretName);
  const excluded = secrets.map((name) => `:(top,literal,exclude)${name}`);
  const patch = await git.line([
    '--no-literal-pathspecs',
    command,
    '--stat',
    ...PATCH_OPTIONS,
    ...args,
    '--',
    ...excluded,
  ]);
  return patch + secrets.map((name) => `\n[${name} is left out, as it may hold secrets]`).join('');
}

/**
 * Staged and unstaged changes, and the new files that git does not ignore. In a worktree, what was uncommitted in the
 * workspace counts too, until the agent commits.
 */
export async function uncommittedChanges(cwd: string, worktree?: { base: string; head: string }): Promise<string> {
  const repository = await repositoryOf(cwd);
  const { git } = repository;
  const head = await repository.head();
  const base =
    (head === worktree?.base ? worktree.head : head) || (await git.line(['hash-object', '-t', 'tree', '--stdin']));
  const [patch, added] = await Promise.all([
    patchWithoutSecrets(repository, 'diff', [base]),
    git.fields(['ls-files', '-z', '--others', '--exclude-standard']),
  ]);
  const parts = [added.length > 0 ? `New files that are not staged:\n${added.join('\n')}` : '', patch];
  for (const name of added.slice(0, MAX_NEW_FILES)) {
    // A nested repository is listed as a folder, and a broken link has no content.
    if (name.endsWith('/') || (await isIgnored(join(git.cwd, name)).catch(() => true))) continue;
    // With `--no-index`, exit code 1 means that there is a difference.
    const args = ['diff', '--no-index', ...PATCH_OPTIONS, '--', '/dev/null', name];
    parts.push(
      await git.line(args).catch((error: unknown) => (error as { stdout?: Buffer }).stdout?.toString().trimEnd() ?? ''),
    );
  }
  return parts.filter(Boolean).join('\n\n') || 'There are no uncommitted changes.';
}

/** The latest first. There are none outside a repository. */
export async function recentCommits(cwd: string): Promise<Commit[]> {
  const repository = repositoryRootOf(cwd) === undefined ? undefined : await Repository.at(cwd);
  if (!repository || !(await repository.head())) return [];
  const format = '--format=%H%n%h%n%s%n%an, %ar';
  const records = await repository.git.fields(['log', `-${MAX_LISTED_COMMITS}`, '-z', '--no-show-signature', format]);
  return records.map((record) => {
    const [id = '', shortId = '', subject = '', detail = ''] = record.split('\n');
    return { id, shortId, subject, detail };
  });
}

export async function commitText(cwd: string, id: string): Promise<string> {
  return patchWithoutSecrets(await repositoryOf(cwd), 'show', [
    '--first-parent',
    '--no-show-signature',
    '--end-of-options',
    id,
  ]);
}

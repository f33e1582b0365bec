// The files that a project keeps to itself: what git ignores, and the usual places for secrets.
import { realpath } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { Repository, repositoryRootOf } from '../review/repository';

/** These count even if they are committed, or outside any repository. */
const SECRET_NAME =
  /^\.env(?!.*\.(?:example|sample|template)$)|\.(?:env|pem|key|p12|pfx)$|^(?:\.npmrc|\.netrc|\.pypirc|credentials(?:\.json)?|id_(?:rsa|ecdsa|ed25519))$/i;

export function hasSecretName(path: string): boolean {
  return SECRET_NAME.test(basename(path));
}

async function repositoryOf(folder: string): Promise<Repository | undefined> {
  return repositoryRootOf(folder) === undefined ? undefined : Repository.at(folder);
}

async function isIgnoredByName(path: string): Promise<boolean> {
  if (hasSecretName(path)) return true;
  const git = (await repositoryOf(dirname(path)))?.git;
  const input = `./${basename(path)}\0`;
  return (await git?.lineIfAny(['check-ignore', '--stdin', '-z'], { input })) !== undefined;
}

/** A link counts if it or its target does. Rejects if git cannot tell. */
export async function isIgnored(path: string): Promise<boolean> {
  const spellings = new Set([path, await realpath(path)]);
  return (await Promise.all([...spellings].map(isIgnoredByName))).includes(true);
}

/** `ignored` has the ignored files and folders in a folder, without the folders' contents, and `files` the rest. */
export async function listByGit(folder: string): Promise<{ files: string[]; ignored: string[] }> {
  const git = (await repositoryOf(folder))?.git;
  const list = async (...options: string[]): Promise<string[]> => {
    const names = (await git?.fields(['ls-files', '-z', '--others', '--exclude-standard', ...options])) ?? [];
    return names.map((name) => join(folder, name.replace(/\/$/, '')));
  };
  const [files, ignored] = await Promise.all([list('--cached'), list('--ignored', '--directory')]);
  return { files, ignored };
}

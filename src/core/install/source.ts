// Where skills are installed from. The forms are those of the `skills` package, so that its instructions work here.
import { isAbsolutePath } from '../paths';

export interface GitSource {
  type: 'github' | 'gitlab' | 'git';
  url: string;
  /** A branch, tag or commit. Without one, the default branch is used. */
  ref?: string;
  /** The folder to look in, with `/`. */
  subpath?: string;
  /** A web link does not show where a branch's name ends, so `ref` may continue into `subpath`. */
  isWebLink?: boolean;
  /** The one skill that was asked for. */
  skill?: string;
}

export interface FolderSource {
  type: 'local';
  path: string;
}

export type Source = GitSource | FolderSource;

const GITHUB = 'github.com';
const URL_FORM =
  /^(?<scheme>https?|ssh|git|file):\/\/(?<user>[^/]*@)?(?<host>[^/?]*)(?<path>[^?]*)(?:\?(?<query>.*))?$/i;
const SCP_FORM = /^(?:\w[\w.-]*@\w[\w.-]*|\w[\w-]*\.[\w.-]+):(?![:-]|\/\/)./;
const SHORTHAND = /^(?<owner>\w[\w.-]*)\/(?<repo>[\w.-]+?)(?:\.git)?(?:@(?<skill>.+)|\/(?<subpath>.*))?$/;
/** The rest of a link to a folder or file, on GitHub, GitLab, Gitea and Bitbucket. */
const WEB_LINK =
  /^(?<repo>\/.+?\/.+?)\/(?:(?<gitlab>-\/)?(?:tree|blob)|src(?:\/(?:branch|tag|commit))?)\/(?<ref>[^/]+)(?<subpath>.*)$/;

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** Whether the text can only mean a repository. `owner/repo` may also be a relative path. */
export function isGitUrl(text: string): boolean {
  return URL_FORM.test(text) || SCP_FORM.test(text) || /^git(?:hub|lab):/.test(text);
}

export function isFolderPath(text: string): boolean {
  return /^(?:\.{1,2}|~)(?:[\\/]|$)/.test(text) || isAbsolutePath(text);
}

/** The folder that a path in a repository names. The path of a `SKILL.md` means its folder. */
export function folderInRepository(path: string): string {
  const segments = path.split(/[\\/]/).filter((segment) => segment !== '' && segment !== '.');
  if (segments.includes('..')) throw new Error(`The path ${path} leaves the repository.`);
  return (segments.at(-1)?.toLowerCase() === 'skill.md' ? segments.slice(0, -1) : segments).join('/');
}

/** Git would take some other texts for an option, or for a rule that writes refs. */
export function checkRef(ref: string): string {
  if (/^[-+]|[\s\p{Cc}:~^?*[\\]|\.\./u.test(ref)) throw new Error(`"${ref}" is not a branch, tag or commit.`);
  return ref;
}

function parseUrl(text: string): GitSource | undefined {
  const { scheme = '', user = '', host = '', path = '', query = '' } = URL_FORM.exec(text)?.groups ?? {};
  if (!scheme || user.startsWith('-') || host.startsWith('-') || (scheme === 'file') !== (host === ''))
    return undefined;
  if (user.includes(':'))
    throw new Error(
      "The URL contains a password, which would be saved with it. Leave that to git's credential helper.",
    );
  if (!/^http/i.test(scheme)) return path.startsWith('//') ? undefined : { type: 'git', url: text };

  const origin = `${scheme}://${user}${host}`;
  if (path.includes('/_git/')) {
    const parameter = (name: string): string => decode(new RegExp(`(?:^|&)${name}=([^&]*)`).exec(query)?.[1] ?? '');
    return { type: 'git', url: origin + path, ref: parameter('version').slice(2), subpath: parameter('path') };
  }
  const link = path.endsWith('.git') ? undefined : WEB_LINK.exec(path)?.groups;
  const place = link && { ref: decode(link.ref ?? ''), subpath: decode(link.subpath ?? ''), isWebLink: true };
  const repo = (link?.repo ?? path).replace(/(?:\.git)?\/*$/, '');
  if (host.toLowerCase().replace(/^www\./, '') === GITHUB) {
    const [, owner, name] = repo.split('/');
    return name ? { type: 'github', url: `https://${GITHUB}/${owner}/${name}.git`, ...place } : undefined;
  }
  if (host === 'gitlab.com' || link?.gitlab) return { type: 'gitlab', url: `${origin}${repo}.git`, ...place };
  return { type: 'git', url: link ? `${origin}${repo}.git` : origin + path, ...place };
}

function parseRepository(text: string, githubHost: string): GitSource | undefined {
  if (text.startsWith('gitlab:')) return parseUrl(`https://gitlab.com/${text.slice('gitlab:'.length)}`);
  const { owner, repo, skill, subpath } = SHORTHAND.exec(text.replace(/^github:/, ''))?.groups ?? {};
  if (owner) {
    const type = githubHost === GITHUB ? 'github' : 'git';
    // The name of a GitHub account has no dot, so this is a URL without its scheme.
    if (owner.includes('.')) return parseUrl(`https://${text}`);
    return { type, url: `https://${githubHost}/${owner}/${repo}.git`, skill, subpath };
  }
  return SCP_FORM.test(text) ? { type: 'git', url: text } : parseUrl(text);
}

/** Reads `owner/repo`, a git URL or a link into a repository, each with an optional `#ref`. */
export function parseGitSource(input: string, githubHost = GITHUB): GitSource {
  const [, text = '', fragment = '', named] = /^([^#]*)(?:#([^@]*)(?:@(.*))?)?$/s.exec(input.trim()) ?? [];
  const source = /\p{Cc}/u.test(text) ? undefined : parseRepository(text, githubHost);
  if (!source) throw new Error(`"${input}" is not owner/repo, a git URL or a folder. Start a relative path with "./".`);
  const ref = source.ref || decode(fragment);
  return {
    ...source,
    ref: ref ? checkRef(ref) : undefined,
    subpath: folderInRepository(source.subpath ?? '') || undefined,
    skill: named ? decode(named) : source.skill,
  };
}

/** `owner/repo` for GitHub, and otherwise the URL. */
export function repositoryName({ type, url }: GitSource): string {
  return type === 'github' ? url.replace(/^https:\/\/[^/]+\/|\.git$/g, '') : url;
}

export function describeSource(source: Source): string {
  return source.type === 'local' ? source.path : repositoryName(source) + (source.ref ? `#${source.ref}` : '');
}

// Fetches with the user's git and credentials into a bare repository. With no checkout, no hook, filter or submodule runs.
import { withoutEditorVariables } from '../../acp/process/environment';
import { withShellPath } from '../../acp/process/find-command';
import { findGit } from '../../acp/process/find-git';
import { ProcessTree } from '../../acp/process/process-tree';
import { endOf } from '../../core/chat/output';
import { errorMessage } from '../../core/values';
import { Git } from '../review/git';
import type { InstallJob } from './source-tree';

const FETCH_TIMEOUT_MS = 5 * 60_000;
const MAX_ERROR_CHARS = 10_000;
/** Set when Skillet runs in a git hook, where they name the user's own repository. */
const REPOSITORY_VARIABLES = /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|NAMESPACE|SHALLOW_FILE)$/;
const NEEDS_CREDENTIALS = /could not read (?:Username|Password)|Authentication failed|Permission denied|Host key/i;

export class MissingRefError extends Error {}
class CredentialsError extends Error {}

function fetchError(url: string, ref: string, output: string): Error {
  if (/couldn't find remote ref|not our ref/.test(output))
    return new MissingRefError(
      ref === 'HEAD' ? `${url} has no commits.` : `${url} has no branch, tag or commit "${ref}".`,
    );
  const lines = output.split(/[\r\n]+/).filter((line) => line.trim() && !/^(?:warning|hint):/i.test(line));
  const reason = (lines[0] ?? 'git gave no reason').replace(/^(?:fatal|error): |\.$/g, '');
  const message = `${url} could not be fetched: ${reason}.`;
  const advice = `Check the name. If it is private, sign in so that "git ls-remote ${url}" asks no question.`;
  return NEEDS_CREDENTIALS.test(output) ? new CredentialsError(`${message} ${advice}`) : new Error(message);
}

export class BareRepository {
  private constructor(
    readonly git: Git,
    private readonly job: InstallJob,
  ) {}

  /** `folder` exists and is empty. */
  static async create(folder: string, job: InstallJob): Promise<BareRepository> {
    const own = withoutEditorVariables(job.env);
    const inherited = (await findGit(own)) ? own : await withShellPath(own);
    const program = await findGit(inherited);
    if (!program) throw new Error('Git was not found. Install it to get skills from a repository.');
    const env: NodeJS.ProcessEnv = {
      ...Object.fromEntries(Object.entries(inherited).filter(([name]) => !REPOSITORY_VARIABLES.test(name))),
      GIT_DIR: folder,
      GIT_ALLOW_PROTOCOL: 'https:http:ssh:git:file',
      GIT_LITERAL_PATHSPECS: '1',
      // Nobody could answer a prompt.
      GIT_TERMINAL_PROMPT: '0',
      GCM_INTERACTIVE: 'never',
      LC_ALL: 'C',
    };
    const git = new Git(program, folder, [], env);
    await git.run(['init', '--bare', '--quiet', '--template=']);
    const ownSsh = env.GIT_SSH_COMMAND ?? env.GIT_SSH ?? (await git.lineIfAny(['config', 'core.sshCommand']));
    const ssh = ownSsh ? {} : { GIT_SSH_COMMAND: 'ssh -o BatchMode=yes' };
    return new BareRepository(git, { ...job, env: { ...env, ...ssh } });
  }

  /** Resolves to the commit. Canceling ends git and all that it started. */
  async fetch(url: string, ref: string, depth: number): Promise<string> {
    try {
      return await this.fetchFrom(url, ref, depth);
    } catch (error) {
      // `owner/repo` names no protocol, and many users have only an SSH key for GitHub.
      const overSsh = url.replace(/^https:\/\/github\.com\//, 'git@github.com:');
      if (!(error instanceof CredentialsError) || overSsh === url) throw error;
      return this.fetchFrom(overSsh, ref, depth).catch((other: unknown) =>
        Promise.reject(other instanceof MissingRefError ? other : error),
      );
    }
  }

  private async fetchFrom(url: string, ref: string, depth: number): Promise<string> {
    const { env, signal, log } = this.job;
    signal.throwIfAborted();
    const options = ['--quiet', '--no-tags', '--no-recurse-submodules', '--no-auto-gc', `--depth=${depth}`];
    const tree = new ProcessTree(
      this.git.program,
      ['fetch', ...options, '--', url, ref],
      { cwd: this.git.cwd, env },
      log,
    );
    let [output, isLate] = ['', false];
    tree.child.stdin.end();
    tree.child.stdout.resume();
    tree.child.stderr
      .setEncoding('utf8')
      .on('data', (text: string) => (output = endOf(output + text, MAX_ERROR_CHARS)));
    const stop = (): void => void tree.stop();
    const timer = setTimeout(() => {
      isLate = true;
      stop();
    }, FETCH_TIMEOUT_MS);
    signal.addEventListener('abort', stop);
    const { code, error } = await tree.exited;
    clearTimeout(timer);
    signal.removeEventListener('abort', stop);
    await tree.stop();
    signal.throwIfAborted();
    if (isLate) throw new Error(`Fetching ${url} took more than ${FETCH_TIMEOUT_MS / 60_000} minutes.`);
    if (code !== 0) throw fetchError(url, ref, error ? errorMessage(error) : output);
    return this.git.line(['rev-parse', '--verify', 'FETCH_HEAD^{commit}']);
  }
}

import { execFile } from 'node:child_process';
import { getPath } from '../../core/values';

const LIMITS = { timeout: 300_000, maxBuffer: 256 * 1024 * 1024 };

export class WorkspaceTooLargeError extends Error {
  constructor() {
    super('the workspace is too large');
  }
}

export interface RunOptions {
  input?: string | Buffer;
  limits?: typeof LIMITS;
  env?: NodeJS.ProcessEnv;
}

/** Runs git in one folder, with the same options each time. */
export class Git {
  constructor(
    readonly program: string,
    readonly cwd: string,
    private readonly options: readonly string[],
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  /** Rejects with an error whose `code` is git's exit code, and which has its `stdout`. */
  run(args: readonly string[], { input = '', limits = LIMITS, env }: RunOptions = {}): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      const options = {
        cwd: this.cwd,
        env: { ...this.env, ...env, LC_ALL: 'C' },
        encoding: 'buffer',
        windowsHide: true,
        ...limits,
      } as const;
      const { stdin } = execFile(this.program, [...this.options, ...args], options, (error, stdout, stderr) => {
        if (!error) return resolve(stdout);
        const code = getPath(error, 'code');
        if (error.killed || code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') return reject(new WorkspaceTooLargeError());
        const lines = stderr.toString().trim().split('\n');
        const reason = lines.find((line) => /^(?:fatal|error):/.test(line)) ?? (lines.at(-1) || error.message);
        reject(Object.assign(new Error(`git failed: ${reason}`), { code, stdout }));
      });
      // If git exits before it has read its input, the callback above reports why.
      stdin?.on('error', () => undefined).end(input);
    });
  }

  async line(...call: Parameters<Git['run']>): Promise<string> {
    return (await this.run(...call)).toString().replace(/\n$/, '');
  }

  /** For a command that answers "no" with exit code 1. */
  lineIfAny(...call: Parameters<Git['run']>): Promise<string | undefined> {
    return this.line(...call).catch((error: unknown) =>
      getPath(error, 'code') === 1 ? undefined : Promise.reject(error),
    );
  }

  /** For a command that ends each field with a NUL. */
  async fields(...call: Parameters<Git['run']>): Promise<string[]> {
    return (await this.run(...call)).toString().split('\0').slice(0, -1);
  }

  /** Each character of a result is one byte. */
  async blobs(ids: readonly string[]): Promise<string[]> {
    const output =
      ids.length > 0 ? await this.run(['cat-file', '--batch'], { input: ids.join('\n') }) : Buffer.alloc(0);
    let offset = 0;
    return ids.map(() => {
      const start = output.indexOf('\n', offset) + 1;
      const size = Number(output.toString('latin1', offset, start).split(' ')[2]);
      if (Number.isNaN(size)) throw new Error('its snapshot has been pruned');
      offset = start + size + 1;
      return output.toString('latin1', start, start + size);
    });
  }

  /** By name. A moved file has two entries. */
  async differences(from: string, to: string, ...options: string[]): Promise<Map<string, Difference>> {
    const fields = from === to ? [] : await this.fields(['diff-tree', '-r', '-z', ...options, from, to]);
    const found = new Map<string, Difference>();
    for (let offset = 0; offset < fields.length;) {
      const [oldMode = '', newMode = '', oldId = '', newId = '', status = ''] = (fields[offset++] ?? '')
        .slice(1)
        .split(' ');
      const [before, after] = [
        { mode: oldMode, id: oldId },
        { mode: newMode, id: newId },
      ].map((side) => (Number(side.mode) ? side : undefined));
      const movedFrom = status.startsWith('R') ? fields[offset++] : undefined;
      if (movedFrom) found.set(movedFrom, { before });
      found.set(fields[offset++] ?? '', movedFrom ? { after, movedFrom } : { before, after });
    }
    return found;
  }
}

export interface TreeEntry {
  mode: string;
  id: string;
}

export interface Difference {
  before?: TreeEntry;
  after?: TreeEntry;
  movedFrom?: string;
}

export function nulSeparated(items: readonly string[]): string {
  return items.map((item) => `${item}\0`).join('');
}

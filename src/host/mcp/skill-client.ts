// The client side of MCP's Skills extension, for the host and the demo agent. It is a bundle of its own.
import { stripVTControlCharacters } from 'node:util';
import {
  Client,
  SdkError,
  SdkErrorCode,
  StreamableHTTPClientTransport,
  type Transport,
} from '@modelcontextprotocol/client';
import { SkillsClient, SkillVerificationError, type Skill } from '@modelcontextprotocol/client/ext/skills';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { parse } from 'yaml';
import type { NameAndValue } from '../../acp/mcp-servers';
import type { Manifest, McpEntry } from '../../core/skills/mcp-skill';
import { errorMessage, getString } from '../../core/values';
import { MAX_SKILL_BYTES } from './skill-manifest';

/** JSON may need six characters for one byte of a file. */
const MAX_MESSAGE_BYTES = 7 * MAX_SKILL_BYTES;
const MAX_PAGES = 1000;
const TIMEOUT_MS = 30_000;
const MAX_STDERR_CHARS = 300;

export type SkillEndpoint =
  | { command: string; args?: string[]; env?: readonly NameAndValue[]; cwd?: string }
  | { url: string; headers: readonly NameAndValue[] }
  | { transport: Transport };

export interface SkillListing {
  entries: McpEntry[];
  /** Why each of the other entries was left out. */
  invalid: string[];
  /** How long the list stays fresh. */
  ttlMs: number;
}

export interface VerifiedFile {
  bytes: Uint8Array;
  mimeType?: string;
  /** Of the skill's own `SKILL.md`, without the frontmatter. */
  body?: string;
}

function toRecord(pairs: readonly NameAndValue[] = []): Record<string, string> {
  return Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
}

/** One connection. Each method rejects with a reason that completes a sentence about the skill or the server. */
export class SkillClient {
  /** Set once the connection has ended, for whatever reason. */
  isClosed = false;
  private readonly client: Client;
  private readonly skills: SkillsClient;
  private readonly transport: Transport;
  private stderrTail = '';

  constructor(
    endpoint: SkillEndpoint,
    clientInfo: { name: string; version: string },
    private readonly timeoutMs = TIMEOUT_MS,
  ) {
    // A server from before `server/discover` may never answer it, and needs the rest of the time for `initialize`.
    const versionNegotiation = { mode: 'auto', probe: { timeoutMs: timeoutMs / 2 } } as const;
    this.client = new Client(clientInfo, { versionNegotiation, listMaxPages: MAX_PAGES });
    // oxlint-disable-next-line unicorn/prefer-add-event-listener -- The SDK has only this callback.
    this.client.onclose = () => (this.isClosed = true);
    this.skills = new SkillsClient(this.client, {
      skipInvalid: true,
      parseFrontmatter: (yaml) => parse(yaml) as Skill['frontmatter'],
    });
    this.transport = this.createTransport(endpoint);
  }

  /** Resolves to whether the server has the Skills extension. */
  async connect(): Promise<boolean> {
    await this.bounded((options) => this.client.connect(this.transport, options));
    return this.skills.supported;
  }

  async list(): Promise<SkillListing> {
    const { skills, invalid, ttlMs = 0 } = await this.bounded((options) => this.skills.list({}, options));
    return { entries: skills, invalid: invalid.map(({ uri = 'An entry', reason }) => `${uri}: ${reason}`), ttlMs };
  }

  /** Works for a skill that is not listed too. */
  async get(uri: string): Promise<McpEntry> {
    return (await this.bounded((options) => this.skills.get(uri, options))).skill;
  }

  /**
   * Reads a file that the manifest lists, and checks its size and digest, and for `SKILL.md` the frontmatter. Resolves to
   * what was wrong if a check fails.
   */
  read(entry: Manifest, path?: string): Promise<VerifiedFile | { mismatch: string }> {
    return this.bounded((options) =>
      this.skills
        .read(entry as Skill, path, options)
        .catch((error: unknown) =>
          error instanceof SkillVerificationError ? { mismatch: error.message } : Promise.reject(error),
        ),
    );
  }

  async close(): Promise<void> {
    this.isClosed = true;
    // The client has the transport only once the version is negotiated.
    await Promise.all([this.transport.close(), this.client.close()]);
  }

  private createTransport(endpoint: SkillEndpoint): Transport {
    if ('transport' in endpoint) return endpoint.transport;
    if ('url' in endpoint)
      return new StreamableHTTPClientTransport(new URL(endpoint.url), {
        requestInit: { headers: toRecord(endpoint.headers) },
      });
    const { command, args, env, cwd } = endpoint;
    const options = { command, args, env: toRecord(env), cwd, maxBufferSize: MAX_MESSAGE_BYTES };
    const transport = new StdioClientTransport({ ...options, stderr: 'pipe' });
    transport.stderr?.on('data', (chunk: Buffer) => {
      // Whole lines, since a secret that is cut in two could not be masked.
      const lines = (this.stderrTail + chunk.toString()).split('\n');
      while (lines.join('\n').length > MAX_STDERR_CHARS) lines.shift();
      this.stderrTail = lines.join('\n');
    });
    return transport;
  }

  /** The limit covers all the pages of a list together. */
  private async bounded<Result>(
    request: (options: { signal: AbortSignal; timeout: number }) => Promise<Result>,
  ): Promise<Result> {
    const signal = AbortSignal.timeout(this.timeoutMs);
    try {
      return await request({ signal, timeout: this.timeoutMs });
    } catch (error) {
      const code = error instanceof SdkError ? error.code : undefined;
      if (signal.aborted || code === SdkErrorCode.RequestTimeout)
        throw new Error(`the server did not answer within ${this.timeoutMs / 1000} seconds`, { cause: error });
      throw new Error(code === SdkErrorCode.ConnectionClosed ? this.describeExit() : withCause(error), {
        cause: error,
      });
    }
  }

  private describeExit(): string {
    const output = stripVTControlCharacters(this.stderrTail).replace(/\s+/g, ' ').trim();
    return `the server closed the connection${output && `, after it wrote "${output}"`}`;
  }
}

/** A failed `fetch` says only "fetch failed", and has the reason further down. */
function withCause(error: unknown): string {
  let root = error;
  while (root instanceof Error && root.cause) root = root.cause;
  const [message, detail] = [errorMessage(error), getString(root, 'message') || getString(root, 'code')];
  return detail && !message.includes(detail) ? `${message} (${detail})` : message;
}

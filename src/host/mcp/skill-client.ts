// The client side of MCP's Skills extension, for the host and the demo agent. It is a bundle of its own.
import {
  Client,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  StreamableHTTPClientTransport,
  type Transport,
} from '@modelcontextprotocol/client';
import { SkillsClient, SkillVerificationError, type Skill } from '@modelcontextprotocol/client/ext/skills';
import { getDefaultEnvironment } from '@modelcontextprotocol/client/stdio';
import { parse } from 'yaml';
import type { NameAndValue } from '../../acp/mcp-servers';
import type { Log } from '../../core/log';
import type { Manifest, McpEntry } from '../../core/skills/mcp-skill';
import { errorMessage, getString } from '../../core/values';
import { ProcessTransport } from './process-transport';

const MAX_PAGES = 1000;
const TIMEOUT_MS = 30_000;

export type SkillEndpoint =
  | { command: string; args?: string[]; env?: readonly NameAndValue[]; cwd: string }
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

export interface SkillClientOptions {
  /** What the server is told about us. */
  info: { name: string; version: string };
  /** Gets what a stdio server writes to stderr. */
  log: Log;
  timeoutMs?: number;
}

/** One connection. Each method rejects with a reason that completes a sentence about the skill or the server. */
export class SkillClient {
  /** Set after a failure that only a new connection can fix. */
  private hasFailed = false;
  private isConnected = false;
  private isClosed = false;
  private link: { client: Client; skills: SkillsClient; transport: Transport };
  private readonly timeoutMs: number;

  constructor(
    private readonly endpoint: SkillEndpoint,
    private readonly options: SkillClientOptions,
  ) {
    this.timeoutMs = options.timeoutMs ?? TIMEOUT_MS;
    this.link = this.createLink('auto');
  }

  get isBroken(): boolean {
    return this.isConnected && (this.hasFailed || this.exitReason !== undefined);
  }

  /** Resolves to whether the server has the Skills extension. */
  async connect(): Promise<boolean> {
    await this.bounded(async (options) => {
      try {
        await this.link.client.connect(this.link.transport, options);
      } catch (error) {
        // Some older servers exit on any request that comes before `initialize`.
        if (this.exitReason === undefined || this.isClosed || options.signal.aborted) throw error;
        this.link = this.createLink('legacy');
        await this.link.client.connect(this.link.transport, options);
      }
    });
    this.isConnected = true;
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
    await Promise.all([this.link.transport.close(), this.link.client.close()]);
  }

  private get skills(): SkillsClient {
    return this.link.skills;
  }

  private get exitReason(): string | undefined {
    return this.link.transport instanceof ProcessTransport ? this.link.transport.exitReason : undefined;
  }

  private createLink(mode: 'auto' | 'legacy'): SkillClient['link'] {
    // A server from before `server/discover` may never answer it, and needs the rest of the time for `initialize`.
    const versionNegotiation = { mode, probe: { timeoutMs: this.timeoutMs / 2 } };
    const client = new Client(this.options.info, { versionNegotiation, listMaxPages: MAX_PAGES });
    const skills = new SkillsClient(client, {
      skipInvalid: true,
      parseFrontmatter: (yaml) => parse(yaml) as Skill['frontmatter'],
    });
    return { client, skills, transport: this.createTransport() };
  }

  private createTransport(): Transport {
    const { endpoint } = this;
    if ('transport' in endpoint) return endpoint.transport;
    if ('url' in endpoint)
      return new StreamableHTTPClientTransport(new URL(endpoint.url), {
        requestInit: { headers: toRecord(endpoint.headers) },
      });
    const { command, args = [], cwd } = endpoint;
    const env = { ...getDefaultEnvironment(), ...toRecord(endpoint.env) };
    return new ProcessTransport({ command, args, cwd, env }, this.options.log);
  }

  /** The limit covers all the pages of a list together. */
  private async bounded<Result>(
    request: (options: { signal: AbortSignal; timeout: number }) => Promise<Result>,
  ): Promise<Result> {
    const signal = AbortSignal.timeout(this.timeoutMs);
    try {
      return await request({ signal, timeout: this.timeoutMs });
    } catch (error) {
      const isLate = signal.aborted || (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout);
      // A server that was restarted answers its old session with an HTTP error.
      if (isLate || error instanceof SdkHttpError) this.hasFailed = true;
      const reason = isLate
        ? `the server did not answer within ${this.timeoutMs / 1000} seconds`
        : (this.exitReason ?? describeError(error));
      throw new Error(reason, { cause: error });
    }
  }
}

function describeError(error: unknown): string {
  if (error instanceof SdkHttpError) {
    const advice = error.status === 401 || error.status === 403 ? '. Check the credentials in its "headers"' : '';
    return `the server answered with HTTP ${error.status}${advice}`;
  }
  // A failed `fetch` has the reason further down.
  let root = error;
  while (root instanceof Error && root.cause) root = root.cause;
  const [message, detail] = [errorMessage(error), getString(root, 'message') || getString(root, 'code')];
  return detail && !message.includes(detail) ? `${message} (${detail})` : message;
}

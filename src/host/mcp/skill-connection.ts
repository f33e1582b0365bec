import { existsSync } from 'node:fs';
import { ProtocolLog } from '../../acp/transport/protocol-log';
import { oneLine } from '../../core/chat/text';
import { logError, type Log } from '../../core/log';
import type { Manifest, McpEntry, McpSkillVersion } from '../../core/skills/mcp-skill';
import { errorMessage } from '../../core/values';
import { inheritedEnvironment } from '../agents/endpoint';
import type { EditorPort } from '../editor-port';
import { resolveServer, type Definition } from './configured-servers';
import type { SkillApprovals } from './skill-approvals';
import type { SkillClient, SkillEndpoint, VerifiedFile } from './skill-client';
import { loadableManifest, manifestDigest, sha256 } from './skill-manifest';

const MAX_REASON_CHARS = 400;

export interface ConnectionDependencies {
  editor: EditorPort;
  home: string;
  version: string;
  approvals: SkillApprovals;
  log: Log;
}

/** The server now has another version of the skill than the one that was being read. */
export class SkillChanged extends Error {}

/** A server in a workspace's file is that workspace's own, even if another has the same text. */
export function serverIdOf(name: string, { raw, root, isFromFile }: Definition): string {
  return sha256([name, raw, isFromFile && root]);
}

/** One server's skills. It connects on first use, and again after a failure. */
export class SkillConnection {
  readonly id: string;
  entries: readonly McpEntry[] = [];
  /** Why the last list failed. */
  error?: string;
  /** Why entries of the last list were left out. */
  invalid: readonly string[] = [];
  private freshUntil = 0;
  private lastRead?: { key: string; file: VerifiedFile };
  private listing?: Promise<void>;
  private connected?: Promise<SkillClient>;
  private client?: SkillClient;
  /** Settles when every earlier connection has ended. */
  private disconnected?: Promise<unknown>;
  private hasConnected = false;
  private isClosed = false;
  private readonly log: ProtocolLog;

  constructor(
    readonly name: string,
    private readonly definition: Definition,
    private readonly dependencies: ConnectionDependencies,
  ) {
    this.id = serverIdOf(name, definition);
    this.log = new ProtocolLog(`MCP server ${name}`, dependencies.log);
  }

  /** A server that has never answered is not tried again by itself, since that may ask the user for an input. */
  get isStale(): boolean {
    return (this.hasConnected || this.error === undefined) && Date.now() >= this.freshUntil;
  }

  /** Updates `entries` or `error`. It fetches no file. */
  list(): Promise<void> {
    return (this.listing ??= this.readList().finally(() => (this.listing = undefined)));
  }

  /** The skill as it is now, whether or not it is listed. It fetches no file. */
  async get(uri: string): Promise<McpSkillVersion> {
    return { server: this.name, serverId: this.id, entry: loadableManifest(await this.refreshEntry(uri)) };
  }

  /**
   * Resolves only to content that matches the manifest. If the server refuses or a check fails, the entry is refreshed. With `isContinued`, the
   * last file is not fetched again, since an agent reads a long one in pages.
   */
  async read(entry: Manifest, path?: string, isContinued = false): Promise<VerifiedFile> {
    const key = JSON.stringify([entry.uri, manifestDigest(entry), path]);
    if (isContinued && this.lastRead?.key === key) return this.lastRead.file;
    const result = await this.use((client) => client.read(entry, path)).catch((error: unknown) => ({ error }));
    if ('bytes' in result) return (this.lastRead = { key, file: result }).file;
    // Asking a server that hangs again would double the wait.
    if ('error' in result && this.client?.isBroken !== false) throw result.error;
    const current = await this.refreshEntry(entry.uri).catch(logError(this.log.info, `Refreshing ${entry.uri}`));
    if (current && manifestDigest(current) !== manifestDigest(entry))
      throw new SkillChanged('it has changed on the server, and needs a new approval');
    throw 'error' in result ? result.error : new Error(`it failed verification, because ${result.mismatch}`);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.disconnect();
    await this.disconnected;
  }

  private disconnect(): void {
    const closed = this.client?.close().catch(logError(this.log.info, 'Closing the connection'));
    this.disconnected = Promise.all([this.disconnected, closed]);
    this.client = this.connected = undefined;
  }

  private async readList(): Promise<void> {
    try {
      const { entries, invalid, ttlMs } = await this.use((client) => client.list());
      await this.dependencies.approvals.revokeChanged(this.id, entries);
      [this.entries, this.invalid, this.error, this.freshUntil] = [entries, invalid, undefined, Date.now() + ttlMs];
      for (const reason of invalid) this.log.info(`A skill is not offered. ${reason}`);
    } catch (error) {
      [this.entries, this.invalid, this.error, this.freshUntil] = [[], [], errorMessage(error), 0];
      this.log.info(`Listing its skills failed: ${this.error}`);
    }
  }

  private async refreshEntry(uri: string): Promise<McpEntry> {
    const entry = await this.use((client) => client.get(uri));
    await this.dependencies.approvals.revokeChanged(this.id, [entry]);
    this.entries = this.entries.map((listed) => (listed.uri === entry.uri ? entry : listed));
    return entry;
  }

  /** A reason may quote the server's output or URL, so secrets are masked in it. */
  private async use<Result>(request: (client: SkillClient) => Promise<Result>): Promise<Result> {
    if (this.client?.isBroken) this.disconnect();
    try {
      return await request(await (this.connected ??= this.connect()));
    } catch (error) {
      throw new Error(oneLine(this.log.mask(errorMessage(error)), MAX_REASON_CHARS).replace(/\.$/, ''), {
        cause: error,
      });
    }
  }

  private async connect(): Promise<SkillClient> {
    let client: SkillClient | undefined;
    try {
      const [endpoint, { SkillClient }] = await Promise.all([this.endpoint(), import('./skill-client')]);
      if (this.isClosed) throw new Error('Skillet no longer uses this server');
      const info = { name: 'skillet', version: this.dependencies.version };
      client = this.client = new SkillClient(endpoint, { info, log: this.log.info });
      if (!(await client.connect())) throw new Error("the server does not support MCP's Skills extension");
      this.hasConnected = true;
      return client;
    } catch (error) {
      if (this.client === client) this.disconnect();
      throw error;
    }
  }

  private async endpoint(): Promise<SkillEndpoint> {
    const { definition } = this;
    const { editor, home } = this.dependencies;
    const addSecrets = (secrets: string[]): void => this.log.addSecrets(secrets);
    const server = await resolveServer(this.name, definition, { editor, home, roots: [definition.root], addSecrets });
    if (server.type === 'sse') throw new Error('Skillet reads skills only from stdio and http servers');
    if (server.type !== 'stdio') return server;
    const inherited = Object.entries(inheritedEnvironment()).map(([name, value = '']) => ({ name, value }));
    const { cwd = definition.root } = server;
    if (!existsSync(cwd)) throw new Error(`its folder ${cwd} does not exist`);
    return { ...server, cwd, env: [...inherited, ...server.env] };
  }
}

import { stat } from 'node:fs/promises';
import { basename, isAbsolute, resolve } from 'node:path';
import {
  ClientError,
  type ClientFiles,
  type IncomingRequest,
  type ReadFileRequest,
  type WriteFileRequest,
} from '../../acp/agent';
import type { AgentProfile } from '../../core/agents/profile';
import { MAX_ATTACHMENT_BYTES } from '../../core/chat/view';
import { toLocalPath } from '../../core/paths';
import type { ChatRoots } from '../../core/skills/disk-skill';
import { errorMessage } from '../../core/values';
import type { EditorPort } from '../editor-port';
import { ignoreMissing } from '../fs/missing';
import { resolveRealPath } from '../fs/real-path';
import type { Review } from '../review/review';
import type { AuditEvent } from './audit-log';
import type { ChatModel } from './model';
import type { PendingRequests } from './pending-requests';

const MAX_REMEMBERED_FILES = 50;

export interface FileDependencies {
  profile: AgentProfile;
  /** Access to anything outside them needs the user's consent. */
  roots: ChatRoots;
  documents: Pick<EditorPort, 'readText' | 'writeText'>;
  requests: Pick<PendingRequests, 'askConsent'>;
  review: Pick<Review, 'recordWrite'>;
  audit(event: AuditEvent): void;
}

/** `fs/read_text_file` and `fs/write_text_file`, through the editor. */
export class EditorFiles implements ClientFiles {
  /** What the agent last saw of its latest files, so that a write can be merged with edits made since. */
  private readonly seen = new Map<string, string>();

  constructor(
    private readonly model: ChatModel,
    private readonly dependencies: FileDependencies,
  ) {}

  async read({ path: agentPath, line, limit }: ReadFileRequest, request: IncomingRequest): Promise<string> {
    const { profile, documents } = this.dependencies;
    const path = await this.authorize(agentPath, 'read', request);
    const stats = await stat(path).catch(ignoreMissing).catch(rethrow);
    if (!stats && profile.files.readsBeforeCreating) return '';
    if (!stats) throw new ClientError('resourceNotFound', agentPath);
    if (!stats.isFile()) throw new ClientError('invalidParams', `${agentPath} is not a file`);
    if (stats.size > MAX_ATTACHMENT_BYTES) {
      throw new ClientError('invalidParams', `${agentPath} is larger than ${MAX_ATTACHMENT_BYTES / 2 ** 20} MiB`);
    }
    const text = await documents.readText(path).catch(rethrow);
    this.remember(path, text);
    const first = Math.max(1, line ?? 1) - 1;
    if (first === 0 && typeof limit !== 'number') return text;
    return text
      .split(/(?<=\n)/)
      .slice(first, typeof limit === 'number' ? first + limit : undefined)
      .join('');
  }

  async write({ path: agentPath, content }: WriteFileRequest, request: IncomingRequest): Promise<void> {
    const { documents, review } = this.dependencies;
    const path = await this.authorize(agentPath, 'edit', request);
    try {
      const base = this.seen.get(path);
      await review.recordWrite(path, base, content, () => documents.writeText(path, content, base));
    } catch (error) {
      this.model.notify({
        severity: 'warning',
        title: `${basename(path)} was not written.`,
        description: errorMessage(error),
      });
      rethrow(error);
    }
    this.remember(path, content);
    this.dependencies.audit({ event: 'write', path, by: 'editor' });
  }

  /** Between turns the user may rewrite or revert a file, and the agent knows that. */
  forgetReads(): void {
    this.seen.clear();
  }

  private remember(path: string, text: string): void {
    this.seen.delete(path);
    this.seen.set(path, text);
    for (const oldest of [...this.seen.keys()].slice(0, -MAX_REMEMBERED_FILES)) this.seen.delete(oldest);
  }

  /** The local path to use, once it is known to be inside the session's roots or the user has agreed. */
  private async authorize(agentPath: string, access: 'read' | 'edit', request: IncomingRequest): Promise<string> {
    const { roots, requests } = this.dependencies;
    const local = toLocalPath(agentPath, this.model.fields.filesystem) ?? '';
    if (!isAbsolute(local)) throw new ClientError('invalidParams', `${agentPath} is not an absolute path`);
    const { destination, isInside } = await resolveRealPath(local, [roots.cwd, ...roots.additionalRoots]).catch(
      rethrow,
    );
    if (isInside) return resolve(local);
    if (await requests.askConsent(access, destination, request)) return destination;
    throw new ClientError(
      'invalidParams',
      `the user did not allow access to ${agentPath}, which is outside the workspace`,
    );
  }
}

function rethrow(error: unknown): never {
  throw new ClientError('internalError', errorMessage(error));
}

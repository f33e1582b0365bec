import * as z from 'zod';
import { Emitter } from '../../core/emitter';
import type { McpEntry, McpSkillVersion } from '../../core/skills/mcp-skill';
import { inMemory } from '../agents/saved-config-values';
import { manifestDigest } from './skill-manifest';

const KEY = 'mcpSkillApprovals';
const FORMAT = 1;

const approvalSchema = z.object({
  server: z.string(),
  serverId: z.string(),
  uri: z.string(),
  name: z.string(),
  /** The digest of the approved manifest. It is removed when the skill changes. */
  manifest: z.string().optional(),
});
const storedSchema = z.object({ format: z.literal(FORMAT), approvals: z.array(approvalSchema) });
export type Approval = z.infer<typeof approvalSchema>;

function isSame(a: Pick<Approval, 'serverId' | 'uri'>, serverId: string, uri: string): boolean {
  return a.serverId === serverId && a.uri === uri;
}

/** The skills that the user lets Skillet load until they change. */
export class SkillApprovals {
  readonly granted = new Emitter();

  constructor(private readonly memento = inMemory()) {}

  get all(): Approval[] {
    return this.stored.filter(({ manifest }) => manifest !== undefined);
  }

  statusOf({ serverId, entry }: McpSkillVersion): 'approved' | 'changed' | 'new' {
    const approval = this.stored.find((known) => isSame(known, serverId, entry.uri));
    return !approval ? 'new' : approval.manifest === manifestDigest(entry) ? 'approved' : 'changed';
  }

  async approve({ server, serverId, entry }: McpSkillVersion): Promise<void> {
    const { uri, frontmatter } = entry;
    const others = this.stored.filter((known) => !isSame(known, serverId, uri));
    await this.save([...others, { server, serverId, uri, name: frontmatter.name, manifest: manifestDigest(entry) }]);
    this.granted.emit();
  }

  /** Call it with every entry that a server sends. An approval stays revoked if the change is later undone. */
  async revokeChanged(serverId: string, entries: readonly McpEntry[]): Promise<void> {
    const { stored } = this;
    const changed = stored.filter(
      (known) =>
        known.manifest &&
        entries.some((entry) => isSame(known, serverId, entry.uri) && manifestDigest(entry) !== known.manifest),
    );
    if (changed.length > 0)
      await this.save(stored.map((known) => (changed.includes(known) ? { ...known, manifest: undefined } : known)));
  }

  async forget(approvals: readonly Approval[]): Promise<void> {
    await this.save(
      this.stored.filter((known) => !approvals.some(({ serverId, uri }) => isSame(known, serverId, uri))),
    );
  }

  private get stored(): Approval[] {
    return storedSchema.safeParse(this.memento.get(KEY)).data?.approvals ?? [];
  }

  private save(approvals: Approval[]): PromiseLike<void> {
    return this.memento.update(KEY, { format: FORMAT, approvals });
  }
}

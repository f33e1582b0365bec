import { textPart, type Draft, type SkillChip } from '../../core/chat/draft';
import { handoverRow, missedRows, pendingHandover } from '../../core/chat/handover';
import { handoverText, type Changes } from '../../core/chat/handover-text';
import type { HandoverRow } from '../../core/chat/state';
import type { ChangedFile } from '../../core/review/summary';
import { EMPTY_CATALOG, withSkillsOf } from '../../core/skills/catalog';
import { isMcpChip, skillId, type McpChip } from '../../core/skills/mcp-skill';
import { planRoutes } from '../../core/skills/routes';
import type { Review } from '../review/review';
import { readSkillFile } from '../skills/read-skill';
import type { ChatModel } from './model';

/** Each costs the agent its whole body. */
const MAX_SKILLS = 5;
/** Listing a turn's files reads them. Pending changes are listed whatever their age. */
const MAX_TURNS = 30;
const SKILLS_LEAD = '\n\nSkills in use so far, for the work that remains: ';

export interface PreparedHandover {
  /** The divider, with what goes and what does not. */
  row: HandoverRow;
  text: string;
  /** Follows the user's message. */
  skills: Draft;
}

interface NextMessage {
  id: string;
  draft: Draft;
  /** Resolves to whether a skill from an MCP server was approved and verified. */
  loadEarlier(chip: McpChip): Promise<boolean>;
}

/** Gathers what goes to an agent that takes over the chat. It never asks the agent that had it before. */
export class Handover {
  constructor(
    private readonly model: ChatModel,
    private readonly review: Pick<Review, 'settled' | 'filesOfTurn' | 'undoneFiles'>,
    readonly mask: (text: string) => string,
  ) {}

  /** Undefined if none is pending. It covers the rows before `message`, or all of them. */
  async prepare(message?: NextMessage): Promise<PreparedHandover | undefined> {
    const row = pendingHandover(this.model);
    if (!row) return undefined;
    const { text, included, leftOut } = handoverText(this.model, row, await this.changes(row), message?.id);
    const own = message?.draft ?? [];
    const chips: SkillChip[] = [];
    const unsentSkills: string[] = [];
    for (const chip of row.skills.toReversed()) {
      if (own.some((part) => part.type === 'skill' && skillId(part) === skillId(chip))) continue;
      const fits = chips.length < MAX_SKILLS && (await this.canSend([...own, ...chips, chip]));
      const isSent = fits && (!message || !isMcpChip(chip) || (await message.loadEarlier(chip)));
      if (isSent) chips.push(chip);
      else unsentSkills.push(skillId(chip));
    }
    return {
      row: { ...row, unsentSkills, included, leftOut },
      text: this.mask(text),
      skills: chips.flatMap((chip, index) => [textPart(index > 0 ? ' ' : SKILLS_LEAD), chip]),
    };
  }

  /** Updates what the divider says. */
  async refresh(): Promise<void> {
    const before = pendingHandover(this.model);
    const prepared = await this.prepare();
    if (prepared && pendingHandover(this.model) === before) this.model.commit({ op: 'row', row: prepared.row });
  }

  markSent({ row, text }: PreparedHandover): void {
    this.model.commit({ op: 'row', row: { ...row, sentText: text } });
  }

  leaveOutSkill(id: string): Promise<void> {
    const row = pendingHandover(this.model);
    if (row)
      this.model.commit({ op: 'row', row: { ...row, skills: row.skills.filter((chip) => skillId(chip) !== id) } });
    return this.refresh();
  }

  /** Call it when a session has opened. One that is new needs the whole conversation, and not only what was missed. */
  followSession(): void {
    const row = pendingHandover(this.model);
    if (row?.sinceId && this.model.fields.needsTranscript)
      this.model.commit({ op: 'row', row: handoverRow(this.model, { ...row, sinceId: undefined }, row.id) });
  }

  /** A skill that was used earlier must not hold back the message. Until the agent has started, it is assumed to go. */
  private async canSend(draft: Draft): Promise<boolean> {
    const { catalog, filesystem } = this.model.fields;
    if (catalog === EMPTY_CATALOG) return true;
    const { chips } = planRoutes(draft, withSkillsOf(draft, catalog, filesystem));
    const { route, skill } = chips.at(-1) ?? {};
    if (chips.some((chip) => chip.route === 'none')) return false;
    if (route !== 'instructions' || skill?.mcp) return true;
    return readSkillFile(skill?.localPath ?? '').then(Boolean, () => false);
  }

  private async changes({ sinceId }: HandoverRow): Promise<Changes> {
    await this.review.settled;
    const { files: pending, turns = [] } = this.model.fields.review;
    const missed = new Set(missedRows(this.model, sinceId).map(({ id }) => id));
    const files = new Map<string, ChangedFile>();
    for (const { turnId } of turns.filter(({ rowId }) => missed.has(rowId)).slice(-MAX_TURNS))
      for (const file of await this.review.filesOfTurn(turnId)) files.set(file.path, file);
    const undone = this.review.undoneFiles();
    for (const { path, isWhole } of undone) if (isWhole) files.delete(path);
    // A pending change sums up all of its turns.
    for (const file of pending) if (file.isByAgent && (!sinceId || files.has(file.path))) files.set(file.path, file);
    return { files: [...files.values()], undone: undone.map(({ path }) => path) };
  }
}

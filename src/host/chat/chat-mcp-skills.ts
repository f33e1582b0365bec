import { abortable } from '../../acp/abortable';
import type { Draft } from '../../core/chat/draft';
import type { ReadonlyChatState } from '../../core/chat/patches';
import { oneLine, userDraft } from '../../core/chat/text';
import { revealHidden } from '../../core/install/hidden-text';
import {
  isMcpChip,
  mcpChip,
  skillId,
  supportingFiles,
  type McpChip,
  type McpSkillVersion,
} from '../../core/skills/mcp-skill';
import { errorMessage } from '../../core/values';
import { SkillChanged, type SkillConnection } from '../mcp/skill-connection';
import type { SkillConnections } from '../mcp/skill-connections';
import {
  describeFileAccess,
  type SkillFile,
  type SkillFileAccess,
  type SkillFileRequest,
} from '../mcp/skill-file-access';
import { APPROVAL_OPTIONS, approvalTitle, describeSize, manifestDigest } from '../mcp/skill-manifest';
import { serverRoots } from './mcp-skill-list';
import type { ChatModel } from './model';
import type { PendingRequests } from './pending-requests';

const MAX_DESCRIPTION_CHARS = 300;
const CROSS_SERVER_OPTIONS = [
  { optionId: 'allow', name: 'Allow Once', kind: 'allow_once' },
  { optionId: 'reject', name: 'Reject', kind: 'reject_once' },
];
const LIST = new Intl.ListFormat('en');

/** The message is complete, for the user. */
export class SkillNotLoaded extends Error {
  constructor({ name, mcp }: McpChip, cause: unknown) {
    super(`The skill ${name} from the MCP server ${mcp.server} was not loaded: ${errorMessage(cause)}.`, { cause });
  }
}

function idOf(version: McpSkillVersion): string {
  return skillId(mcpChip(version));
}

/** The skills that a chat keeps if it is rewound to before this row. */
export function mcpSkillsBefore(chat: ReadonlyChatState, index: number): McpSkillVersion[] | undefined {
  const parts = chat.rows.slice(0, index).flatMap((row) => (row.kind === 'user' ? userDraft(row, chat) : []));
  const sent = new Set(parts.filter(isMcpChip).map(skillId));
  return chat.fields.mcpSkills?.filter((version) => sent.has(idOf(version)));
}

/** Loads a chat's skills from MCP servers, with the user's approval, and reads their files through the manifests. */
export class ChatMcpSkills {
  /** The versions that the user is being asked about, by `skillId`. */
  private readonly inQuestion = new Map<string, McpSkillVersion>();
  /** By message and manifest. A steer that misses its turn is prepared again, and must not ask again. */
  private readonly approvedOnce = new Set<string>();

  constructor(
    private readonly model: ChatModel,
    private readonly connections: SkillConnections,
    private readonly requests: PendingRequests,
    private readonly fileAccess: () => SkillFileAccess,
  ) {}

  /**
   * The instructions of the draft's skills from MCP servers, by `skillId`. No file is fetched until all are approved.
   * Rejects with `SkillNotLoaded`.
   */
  async load(draft: Draft, messageId: string, signal: AbortSignal): Promise<Map<string, string>> {
    const step = <Result>(chip: McpChip, task: Promise<Result>): Promise<Result> =>
      abortable(
        task.catch((error: unknown) => Promise.reject(new SkillNotLoaded(chip, error))),
        signal,
      );
    const chips = new Map(draft.filter(isMcpChip).map((chip) => [skillId(chip), chip]));
    const skills = await Promise.all(
      [...chips.values()].map(async (chip) => ({ chip, version: await step(chip, this.entryToSend(chip)) })),
    );
    for (const { chip, version } of skills) await step(chip, this.approve(version, messageId, signal));
    const bodies = await Promise.all(
      skills.map(async ({ chip, version }) => [skillId(chip), await step(chip, this.instructions(version))] as const),
    );
    for (const { version } of skills) this.retain(version);
    return new Map(bodies);
  }

  /** Ends the agent's access to the files of a skill that was sent earlier. */
  release(chip: McpChip): void {
    this.model.set({ mcpSkills: this.retained.filter((known) => idOf(known) !== skillId(chip)) });
  }

  /** A chip for a skill that its server may not list. It fetches no file. */
  async chipFor(server: string, uri: string): Promise<McpChip> {
    return mcpChip(await (await this.connection(server)).get(uri));
  }

  /** The verified text of `SKILL.md` with its hidden characters made visible, for the user. That approves nothing. */
  async preview(chip: McpChip): Promise<{ text: string; hasChangedSinceSent: boolean }> {
    // What is shown during a question must be what the answer approves.
    const version = this.inQuestion.get(skillId(chip)) ?? (await this.currentEntry(chip));
    const { bytes } = await (await this.connectionOf(version)).read(version.entry);
    const sent = this.retained.find((known) => idOf(known) === skillId(chip));
    const hasChangedSinceSent = sent !== undefined && manifestDigest(sent.entry) !== manifestDigest(version.entry);
    return { text: revealHidden(new TextDecoder().decode(bytes)), hasChangedSinceSent };
  }

  /** For the agent. It reaches only the files of a manifest that was approved and sent in this chat. */
  async readFile({ server, skill, path, offset = 0 }: SkillFileRequest, signal: AbortSignal): Promise<SkillFile> {
    const version = this.retained.find((known) => known.server === server && known.entry.uri === skill);
    if (!version) throw new Error(`The user has sent no skill ${skill} from the MCP server ${server} in this chat.`);
    const [files, relative] = [supportingFiles(version.entry), path.replace(/^\.(?:\/|$)/, '')];
    const folder = relative.replace(/(?<=[^/])$/, '/');
    const children = [...files.keys()].filter((known) => known.startsWith(folder));
    if (folder === '' || children.length > 0) return { bytes: Buffer.from(children.join('\n')) };
    try {
      const connection = await this.connectionOf(version);
      await this.confirmServer(version, path, signal);
      const { bytes, mimeType } = await connection.read(version.entry, files.get(relative) ?? path, offset > 0);
      return { bytes: Buffer.from(bytes), mimeType };
    } catch (error) {
      if (!(error instanceof SkillChanged))
        throw new Error(`${path} was not read: ${errorMessage(error)}.`, { cause: error });
      const title = `The skill ${version.entry.frontmatter.name} has changed on the MCP server ${server}.`;
      const description = 'The agent was refused one of its files. Send its chip again to approve the new version.';
      this.model.notifyOnce({ severity: 'warning', title, description });
      throw new Error(`${path} was not read. ${title} Ask the user to send the skill again.`, { cause: error });
    }
  }

  private get retained(): readonly McpSkillVersion[] {
    return this.model.fields.mcpSkills ?? [];
  }

  private connection(server: string): Promise<SkillConnection> {
    return this.connections.find(server, serverRoots(this.model.fields));
  }

  private async connectionOf({ server, serverId }: McpSkillVersion): Promise<SkillConnection> {
    const connection = await this.connection(server);
    if (connection.id !== serverId) throw new SkillChanged("the server's settings have changed");
    return connection;
  }

  private async currentEntry({ mcp }: McpChip): Promise<McpSkillVersion> {
    return (await this.connection(mcp.server)).get(mcp.uri);
  }

  private async entryToSend(chip: McpChip): Promise<McpSkillVersion> {
    if (!this.model.fields.catalog.instructionsAllowed) throw new Error('sending skills as instructions is turned off');
    return this.currentEntry(chip);
  }

  private async approve(version: McpSkillVersion, messageId: string, signal: AbortSignal): Promise<void> {
    const { approvals } = this.connections;
    const onceKey = `${messageId} ${version.serverId} ${manifestDigest(version.entry)}`;
    const isApproved = (): boolean => approvals.statusOf(version) === 'approved';
    if (isApproved() || this.approvedOnce.has(onceKey)) return;
    // The chats of a comparison all ask at once, and one lasting approval answers them all.
    const answeredElsewhere = new AbortController();
    const stopListening = approvals.granted.on(() => isApproved() && answeredElsewhere.abort());
    this.inQuestion.set(idOf(version), version);
    const choice = await this.requests.askAboutSkill(
      {
        title: approvalTitle(version.server, version.entry),
        skill: { chip: mcpChip(version), facts: this.factsAbout(version) },
        options: APPROVAL_OPTIONS,
      },
      AbortSignal.any([signal, answeredElsewhere.signal]),
    );
    stopListening();
    this.inQuestion.delete(idOf(version));
    if (choice === 'always') await approvals.approve(version);
    else if (choice === 'once') this.approvedOnce.add(onceKey);
    else if (!answeredElsewhere.signal.aborted)
      throw new Error(choice ? 'you did not approve it' : 'it was not approved');
  }

  private factsAbout(version: McpSkillVersion): string[] {
    const { frontmatter } = version.entry;
    const hasNamesake = this.model.fields.catalog.skills.some(
      (skill) => skill.name === frontmatter.name && skillId(skill) !== idOf(version),
    );
    const ignored = ['allowed-tools', 'hooks'].filter((field) => field in frontmatter);
    const warnings = [
      'It can tell the agent to run commands.',
      this.connections.approvals.statusOf(version) === 'changed' && 'It has changed since you approved it.',
      hasNamesake && 'Another skill has the same name.',
      this.unreachableFiles(version),
    ];
    const details = [describeSize(version.entry), ignored.length > 0 && `Skillet ignores its ${LIST.format(ignored)}.`];
    const description = `Description: ${oneLine(revealHidden(frontmatter.description), MAX_DESCRIPTION_CHARS)}`;
    // The server's words come last, so that they cannot push ours out of sight.
    return [warnings, details, [description]].map((sentences) => sentences.filter(Boolean).join(' '));
  }

  private unreachableFiles({ entry }: McpSkillVersion): string | undefined {
    const fileAccess = this.fileAccess();
    return fileAccess.via === 'none' && supportingFiles(entry).size > 0
      ? `The agent gets only its SKILL.md and cannot read its other files, because ${fileAccess.reason}.`
      : undefined;
  }

  /** Without the frontmatter, so that no agent acts on `allowed-tools` or hooks in it. */
  private async instructions(version: McpSkillVersion): Promise<string> {
    const { body } = await (await this.connectionOf(version)).read(version.entry);
    return [describeFileAccess(version, this.fileAccess()), body?.trim()].filter(Boolean).join('\n\n');
  }

  private retain(version: McpSkillVersion): void {
    const mcpSkills = [...this.retained.filter((known) => idOf(known) !== idOf(version)), version];
    if (JSON.stringify(mcpSkills) !== JSON.stringify(this.retained)) this.model.set({ mcpSkills });
    const description = this.unreachableFiles(version);
    const title = `The files of the skill ${version.entry.frontmatter.name} are not available.`;
    if (description) this.model.notifyOnce({ severity: 'warning', title, description }, 'chat');
  }

  /** With skills from several servers in the model's context, any of them may be behind a read. */
  private async confirmServer(version: McpSkillVersion, path: string, signal: AbortSignal): Promise<void> {
    const others = new Set(this.retained.map(({ server }) => server).filter((server) => server !== version.server));
    if (others.size === 0) return;
    const facts = [`This chat also has a skill from ${LIST.format(others)}, which may have asked for this file.`];
    const title = `Let the agent read ${oneLine(path, 100)} from the MCP server ${version.server}?`;
    const question = { title, skill: { chip: mcpChip(version), facts }, options: CROSS_SERVER_OPTIONS };
    if ((await this.requests.askAboutSkill(question, signal)) !== 'allow') throw new Error('the user did not allow it');
  }
}

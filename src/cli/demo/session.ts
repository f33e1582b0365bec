import { randomUUID } from 'node:crypto';
import { RequestError, type AgentContext } from '@agentclientprotocol/sdk/experimental/v2/unstable';
import PQueue from 'p-queue';
import { readGradingPrompt } from '../../core/evals/grading';
import { logError } from '../../core/log';
import { known, type acp, type Block } from '../../core/protocol';
import { oneLine } from '../../core/chat/text';
import type { SkillFolder } from '../../core/skills/disk-skill';
import { errorMessage } from '../../core/values';
import { SkillFolders } from '../../host/skills/skill-folders';
import { printError } from '../terminal';
import type { SessionStore, SessionRecord } from './session-store';
import { McpSkills } from './mcp-skills';
import {
  runTour,
  localSkill,
  describePrompt,
  sendJson,
  servedSkill,
  TOUR,
  type DemoSkill,
  type TurnContext,
} from './replies';
import { gradeBySearch, matchingSkill } from './word-matching';

const SUPPORTED_BLOCKS = new Set(['text', 'image', 'resource', 'resource_link', 'skill']);

export class DemoSession {
  private readonly folders = new SkillFolders(printError);
  private readonly mcp = new McpSkills();
  private readonly turns = new PQueue({ concurrency: 1 });
  private abortController = new AbortController();

  constructor(
    readonly record: SessionRecord,
    private readonly store: SessionStore,
    private readonly client: AgentContext,
    private readonly clientSupportsSkills: boolean,
  ) {}

  async watchSkills(folders: SkillFolder[]): Promise<void> {
    await this.folders.follow(folders);
    this.folders.changed.on(() => void this.sendCommands().then(() => this.refreshMcpSkills()));
  }

  /** A slow server must not delay the session, so its skills come in a later list. */
  connectMcpServers(servers: readonly acp.McpServer[]): void {
    const { sessionId, cwd } = this.record;
    void this.mcp.connect(servers, this.client, sessionId, cwd).then(() => this.refreshMcpSkills());
  }

  /** A client that did not ask for `skill` entries gets its skills as plain commands. */
  commands(): acp.AvailableCommand[] {
    const skills = [...this.skills()].map(([name, { description, path }]): acp.AvailableCommand =>
      this.clientSupportsSkills ? { type: 'skill', name, description, path } : { type: 'command', name, description },
    );
    return [...skills, TOUR];
  }

  async prompt({ prompt, idempotencyKey }: acp.PromptRequest): Promise<string> {
    if (idempotencyKey === '' || (idempotencyKey?.length ?? 0) > 255) {
      throw RequestError.invalidParams(undefined, 'idempotencyKey must have 1 to 255 characters');
    }
    const earlier = this.record.keys.find(([key]) => key === idempotencyKey);
    if (earlier) return earlier[1];
    const blocks = prompt.map(known);
    const command = blocks[0]?.type === 'text' ? /^\/(\S+)/.exec(blocks[0].text)?.[1] : undefined;
    const invoked = this.invokedSkills(blocks, command);

    const messageId = randomUUID();
    if (idempotencyKey) this.record.keys.push([idempotencyKey, messageId]);
    this.record.title ??= oneLine(
      blocks.map((block) => ('text' in block ? block.text : 'name' in block ? block.name : '')).join(''),
      80,
    );
    await this.sendAndRecord({ sessionUpdate: 'user_message', messageId, content: prompt });
    const turn = this.createTurnContext(this.abortController.signal);
    void this.turns.add(() =>
      this.runTurn(turn, () => (command === TOUR.name ? runTour(turn) : this.reply(turn, blocks, invoked))),
    );
    return messageId;
  }

  cancel(): void {
    this.abortController.abort();
    this.abortController = new AbortController();
  }

  async replay(): Promise<void> {
    const asText = (block: Block): Block => (block.type === 'skill' ? { type: 'text', text: `/${block.name}` } : block);
    for (const update of this.record.history.map(known)) {
      const hidesSkills = update.sessionUpdate === 'user_message' && !this.clientSupportsSkills;
      await this.send(hidesSkills ? { ...update, content: update.content?.map(known).map(asText) } : update);
    }
    await this.send({ sessionUpdate: 'replay_complete' });
  }

  async close(): Promise<void> {
    this.cancel();
    this.folders.dispose();
    await Promise.all([this.turns.onIdle(), this.mcp.close()]);
  }

  private reply(turn: TurnContext, blocks: Block[], invoked: DemoSkill[]): Promise<void> {
    if (invoked.length > 0) return describePrompt(turn, blocks, invoked);
    const text = blocks.map((block) => (block.type === 'text' ? block.text : '')).join('');
    const grading = readGradingPrompt(text);
    if (grading) return sendJson(turn, gradeBySearch(grading));
    // A skill that came as instructions is already chosen, and its text is not the user's request.
    const chosen = matchingSkill(
      text.replace(/<(skill|attachment)\b[^]*/, ''),
      this.folders.skills.filter(({ error, internal, isUserOnly }) => !error && !internal && !isUserOnly),
    );
    return describePrompt(turn, blocks, chosen ? [localSkill(chosen)] : []);
  }

  private sendCommands(): Promise<void> {
    return this.send({ sessionUpdate: 'available_commands_update', availableCommands: this.commands() });
  }

  private async refreshMcpSkills(): Promise<void> {
    if (await this.mcp.refresh()) await this.sendCommands();
  }

  /** The skills that the user can invoke. If two have the same name, the first folder wins. */
  private skills(): Map<string, DemoSkill> {
    const skills = new Map<string, DemoSkill>();
    for (const skill of this.folders.skills) {
      const isUsable = skill.userInvocable && !skill.error && !skill.internal && skill.name !== TOUR.name;
      if (isUsable && !skills.has(skill.name)) skills.set(skill.name, localSkill(skill));
    }
    // An MCP skill is prefixed with its server's name, and never replaces another skill.
    for (const served of this.mcp.listed.filter(({ entry }) => entry.frontmatter['user-invocable'] !== false)) {
      const wanted = `${served.server.replace(/\s+/g, '-')}:${served.entry.frontmatter.name}`;
      let name = wanted;
      for (let count = 2; skills.has(name); count++) name = `${wanted}:${count}`;
      skills.set(name, servedSkill(served, this.mcp));
    }
    return skills;
  }

  private invokedSkills(blocks: Block[], command: string | undefined): DemoSkill[] {
    const skills = this.skills();
    const byCommand = this.clientSupportsSkills ? undefined : skills.get(command ?? '');
    const byBlock = blocks.flatMap((block) => {
      if (!SUPPORTED_BLOCKS.has(block.type))
        throw RequestError.invalidParams(undefined, `the demo does not support ${block.type} blocks`);
      if (block.type !== 'skill') return [];
      const skill = this.clientSupportsSkills ? skills.get(block.name) : undefined;
      if (!skill) throw RequestError.invalidParams(undefined, `there is no skill entry named "${block.name}"`);
      return [skill];
    });
    return [...new Set(byCommand ? [byCommand, ...byBlock] : byBlock)];
  }

  private createTurnContext(signal: AbortSignal): TurnContext {
    const { sessionId, cwd } = this.record;
    return {
      cwd,
      signal,
      sendUpdate: (update) => this.sendAndRecord(update),
      requestPermission: async (request) => {
        await this.send({ sessionUpdate: 'state_update', state: 'requires_action' });
        const options = { cancellationSignal: signal, stopWaitingOnCancel: true };
        const { outcome } = await this.client.request('session/request_permission', { ...request, sessionId }, options);
        await this.send({ sessionUpdate: 'state_update', state: 'running' });
        return outcome;
      },
    };
  }

  private async runTurn({ signal }: TurnContext, reply: () => Promise<void>): Promise<void> {
    await this.send({ sessionUpdate: 'state_update', state: 'running' });
    const result = await reply().then(
      () => ({ stopReason: 'end_turn' as const }),
      (error: unknown) => ({ stopReason: 'error' as const, error: { code: -32603, message: errorMessage(error) } }),
    );
    this.record.updatedAt = new Date().toISOString();
    await this.store
      .write(this.record)
      .catch((error: unknown) => printError(`The session was not saved: ${errorMessage(error)}`));
    await this.send({
      sessionUpdate: 'state_update',
      state: 'idle',
      ...(signal.aborted ? { stopReason: 'cancelled' as const } : result),
    });
    void this.refreshMcpSkills();
  }

  private sendAndRecord(update: acp.SessionUpdate): Promise<void> {
    this.record.history.push(update);
    return this.send(update);
  }

  private send(update: acp.SessionUpdate): Promise<void> {
    return this.client
      .notify('session/update', { sessionId: this.record.sessionId, update })
      .catch(logError(printError, 'Sending an update'));
  }
}

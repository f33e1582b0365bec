import { randomUUID } from 'node:crypto';
import type { IncomingRequest, QuestionClient } from '../../acp/agent';
import type { AgentProfile } from '../../core/agents/profile';
import { parseLink } from '../../core/links';
import { known, type acp } from '../../core/protocol';
import { checkForm, isSupportedForm } from '../../core/chat/form';
import { toPermissionRequest } from '../../core/chat/permission';
import { answeredQuestion, shownForm } from '../../core/chat/questions';
import { subagentRowId, type Decision, type PendingRequest, type PermissionRequest } from '../../core/chat/state';
import { isBackgroundWork, isStopping } from '../../core/chat/work';
import { getString } from '../../core/values';
import type { Answer } from '../../core/chat/view';
import type { AuditEvent } from './audit-log';
import type { ChatModel } from './model';
import type { ToolCallRows } from './tool-call-rows';

/** A permission's options, or a form's fields. */
const MAX_CHOICES = 100;
const CANCEL: Answer = { action: 'cancel' };

const DECISIONS = new Map<string, Decision>([
  ['allow_once', 'allowed'],
  ['allow_always', 'allowed'],
  ['reject_once', 'rejected'],
  ['reject_always', 'rejected'],
]);

type RowIds = readonly (string | undefined)[];

function isValidAnswer(answer: Answer, request: PendingRequest): boolean {
  if (answer.action === 'cancel') return true;
  if (request.kind === 'permission') {
    return answer.action === 'choose' && request.options.some(({ optionId }) => optionId === answer.optionId);
  }
  if (answer.action !== 'accept' || request.kind === 'link') return answer.action !== 'choose';
  return checkForm(request.form, answer.values ?? {}).size === 0;
}

/** What the agent is waiting for the user to answer. Each request gets exactly one answer. */
export class PendingRequests implements QuestionClient {
  /** `rowIds` are the tool call and the subagent that a request belongs to. */
  private readonly waiting = new Map<string, { settle: (answer: Answer) => void; rowIds: RowIds }>();
  private readonly linkRequests = new Map<string, string>();

  constructor(
    private readonly model: ChatModel,
    private readonly audit: (event: AuditEvent) => void,
  ) {}

  /** Returns the request, if it was open and this is a valid answer to it. */
  answer(id: string, answer: Answer): PendingRequest | undefined {
    const request = this.model.fields.requests.find((open) => open.id === id);
    if (!request || !isValidAnswer(answer, request)) return undefined;
    this.waiting.get(id)?.settle(answer);
    return request;
  }

  cancelAll(): void {
    for (const { settle } of this.waiting.values()) settle(CANCEL);
  }

  /** Stop does not cancel background work, so that work still needs its answers. */
  cancelForeground(): void {
    for (const { settle, rowIds } of this.waiting.values()) if (!this.isBackground(rowIds)) settle(CANCEL);
  }

  async askPermission(
    params: acp.RequestPermissionRequest,
    incoming: IncomingRequest,
    toolCalls: ToolCallRows,
    parent?: string,
  ): Promise<acp.RequestPermissionOutcome> {
    const request = toPermissionRequest(this.idOf(incoming), params, this.model, toolCalls.rules, parent);
    // Some agents describe a tool call only here.
    if (request.tool) toolCalls.put({ ...request.tool, parent });
    const option = await this.choose(request, incoming, [request.tool?.id, parent]);
    const decision = option && DECISIONS.get(option.kind);
    if (request.tool && decision) toolCalls.decide(request.tool.id, decision);
    return option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' };
  }

  /** Our own question, before we do something for the agent. */
  async askConsent(fileAccess: 'read' | 'edit', path: string, incoming: IncomingRequest): Promise<boolean> {
    const title = `${fileAccess === 'read' ? 'Read' : 'Write'} a file outside the workspace?`;
    const options = [
      { optionId: 'allow', name: 'Allow Once', kind: 'allow_once' },
      { optionId: 'reject', name: 'Reject', kind: 'reject_once' },
    ];
    const option = await this.choose(
      { kind: 'permission', id: this.idOf(incoming), title, command: path, fileAccess, options },
      incoming,
    );
    return option?.optionId === 'allow';
  }

  /** Our own question about a skill. Resolves to the chosen option's id. */
  async askAboutSkill(
    question: Pick<PermissionRequest, 'title' | 'skill' | 'options'>,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    const incoming = { id: `skill:${randomUUID()}`, signal };
    return (await this.choose({ kind: 'permission', id: this.idOf(incoming), ...question }, incoming))?.optionId;
  }

  async askQuestion(
    params: acp.CreateElicitationRequest,
    incoming: IncomingRequest,
    subagent?: string,
    rules?: AgentProfile['tools'],
  ): Promise<acp.CreateElicitationResponse> {
    const question = known(params);
    const base = { id: this.idOf(incoming), message: question.message };
    const parent = subagent === undefined ? undefined : subagentRowId(subagent);
    const toolCallId = getString(params, 'toolCallId');
    const rowIds = [toolCallId && this.model.rowId('tool', toolCallId, parent), parent];
    let answer: Answer;
    if (question.mode === 'form' && isSupportedForm(question.requestedSchema)) {
      const request = { kind: 'question', ...base, ...shownForm(question.requestedSchema, rules) } as const;
      // Outside a session, a question is part of a sign-in and may ask for a key.
      const staysInTranscript = getString(params, 'sessionId') !== undefined;
      answer = await this.ask(request, incoming, rowIds, (given) => {
        if (!staysInTranscript) return;
        const id = this.model.newRowId('question');
        this.model.commit({ op: 'row', row: { kind: 'question', id, parent, ...answeredQuestion(request, given) } });
      });
    } else if (question.mode === 'url' && parseLink(question.url)?.kind === 'web') {
      this.linkRequests.set(question.elicitationId, base.id);
      answer = await this.ask({ kind: 'link', ...base, url: question.url }, incoming, rowIds);
      this.linkRequests.delete(question.elicitationId);
    } else {
      this.model.notify({
        severity: 'warning',
        title: 'The agent asked a kind of question that Skillet cannot show.',
        description: base.message,
      });
      answer = { action: 'decline' };
    }
    if (answer.action === 'accept')
      return { action: 'accept', ...(question.mode === 'form' && { content: answer.values ?? {} }) };
    return answer.action === 'decline' ? { action: 'decline' } : { action: 'cancel' };
  }

  /** The user has finished at the link's page, so the link need not be offered any more. */
  completeQuestion(elicitationId: string): void {
    this.waiting.get(this.linkRequests.get(elicitationId) ?? '')?.settle(CANCEL);
  }

  /** A restarted agent counts its requests from the start again, and a late click must not answer one of those. */
  private idOf(incoming: IncomingRequest): string {
    return `${this.model.fields.epoch}/${incoming.id}`;
  }

  private async choose(
    request: PermissionRequest,
    incoming: IncomingRequest,
    rowIds: RowIds = [],
  ): Promise<PermissionRequest['options'][number] | undefined> {
    const answer = await this.ask(request, incoming, rowIds);
    const option = request.options.find(({ optionId }) => answer.action === 'choose' && optionId === answer.optionId);
    const { title, command, tool } = request;
    const paths = tool?.locations.length ? tool.locations.map(({ path }) => path) : undefined;
    this.audit({
      event: 'permission',
      title,
      command,
      paths,
      answer: option ? `${option.kind}: ${option.name}` : 'cancelled',
    });
    return option;
  }

  private isBackground(rowIds: RowIds): boolean {
    return rowIds.some((id) => isBackgroundWork(this.model, id));
  }

  private ask(
    request: PendingRequest,
    { signal }: IncomingRequest,
    rowIds: RowIds,
    onSettled?: (answer: Answer) => void,
  ): Promise<Answer> {
    const choices =
      request.kind === 'link'
        ? []
        : request.kind === 'permission'
          ? request.options
          : Object.keys(request.form.properties);
    if (choices.length > MAX_CHOICES) {
      this.model.notifyOnce({
        severity: 'warning',
        title: `A request with more than ${MAX_CHOICES} options or fields was canceled.`,
      });
      return Promise.resolve(CANCEL);
    }
    const isStopped = isStopping(this.model) && !this.isBackground(rowIds);
    if (signal.aborted || isStopped || this.waiting.has(request.id)) return Promise.resolve(CANCEL);
    return new Promise((resolve) => {
      const withdraw = (): void => settle(CANCEL);
      const settle = (answer: Answer): void => {
        this.waiting.delete(request.id);
        signal.removeEventListener('abort', withdraw);
        this.model.set({ requests: this.model.fields.requests.filter((open) => open !== request) });
        onSettled?.(answer);
        resolve(answer);
      };
      signal.addEventListener('abort', withdraw);
      this.waiting.set(request.id, { settle, rowIds });
      this.model.set({ requests: [...this.model.fields.requests, request] });
    });
  }
}

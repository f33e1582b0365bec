// What the agent is waiting for. A request never takes focus, so typing cannot answer one by accident.
import { html, nothing, type TemplateResult } from 'lit';
import type { ChatState } from '../../src/core/chat/patches';
import { takesReason } from '../../src/core/chat/permission';
import type { LinkRequest, PendingRequest, PermissionRequest } from '../../src/core/chat/state';
import { oneLine } from '../../src/core/chat/text';
import { readableText } from '../../src/core/chat/readable-text';
import { displayPath } from '../../src/core/chat/tool-summary';
import { chipButton } from '../chips';
import { button, icon, iconButton, link } from '../controls';
import { renderMarkdown } from '../markdown/render';
import { answer, optionButtons, reasonBox } from './answers';
import { onApprovalKey } from './request-keys';
import { actionHandler } from './click-handlers';
import './question-form';
import './show-all';
import { pathLink, plainText } from '../transcript/content';
import { renderDiff } from '../transcript/diff';

export function requestName(request: PendingRequest): string {
  if (request.kind !== 'permission') return `${request.kind === 'link' ? 'Link' : 'Question'}: ${request.message}`;
  const { title, command } = request;
  return `Permission: ${command && !title.includes(command) ? `${title} ${command}` : title}`;
}

/** A plan has an editor tab, and the transcript shows it too. */
function planSummary(plan: string): TemplateResult {
  const heading = /^#* *(.*)/.exec(plan.trimStart())?.[1] ?? '';
  return html`<div class="plan-summary">
    <span>Plan: ${oneLine(heading, 100)}</span>
    ${link('Open Plan', 'Read the plan in an editor tab, and comment on it', actionHandler({ type: 'openPlan' }))}
  </div>`;
}

/** What is being asked for, in full: the command, the diff, or else the tool's arguments. */
function subject({ id, command, folder, tool, plan, skill }: PermissionRequest, chat: ChatState): unknown[] {
  if (skill) {
    const [warning, ...details] = skill.facts;
    return [
      html`<p class="skill-warning">${warning}</p>`,
      html`<p>Read ${chipButton(skill.chip, 'Open a read-only copy', undefined, ', open a read-only copy')}</p>`,
      details.map((fact) => html`<p class="muted">${fact}</p>`),
    ];
  }
  if (plan) return [planSummary(plan)];
  const content = tool?.content ?? [];
  const diffs = content.flatMap((item, index) =>
    item.type === 'diff' ? [renderDiff(item, chat, { source: id, index, isCompact: true })] : [],
  );
  const texts = content.flatMap((item) =>
    item.type === 'text' && item.text !== tool?.description ? [renderMarkdown(item.text)] : [],
  );
  const input = readableText(tool?.rawInput);
  if (diffs.length > 0) return [command === undefined ? nothing : plainText(command), diffs, texts];
  if (command !== undefined) {
    // Other tools have a `command` argument too, which says little without the rest.
    const hasMore = tool?.toolKind !== 'execute' && Object.keys(tool?.rawInput ?? {}).length > 1;
    return [plainText(hasMore ? input : command), folder && html`<p class="muted">In ${folder}</p>`, texts];
  }
  const locations = tool?.locations.map(
    ({ path, line }) => html`<div class="location">${pathLink(chat, path, line)}</div>`,
  );
  return [locations, texts.length > 0 ? texts : input && plainText(input)];
}

function renderPermission(request: PermissionRequest, chat: ChatState): TemplateResult {
  const { title, command, description, options, tool } = request;
  const [location] = tool?.locations ?? [];
  const heading = title === command ? 'Run this command?' : title === location?.path ? displayPath(chat, title) : title;
  const chatId = chat.fields.id;
  return html`<div
    class="card request"
    role="group"
    tabindex="-1"
    aria-label=${requestName(request)}
    @keydown=${onApprovalKey}
  >
    <div class="request-body">
      <div class="request-title">
        ${icon('shield')}<span>${heading}</span>
        ${options.some(({ kind }) => kind.startsWith('reject')) ? nothing : iconButton('close', 'Dismiss', () => answer(chatId, request, { action: 'cancel' }))}
      </div>
      ${subject(request, chat)} ${description ? renderMarkdown(description) : nothing}
    </div>
    <skillet-show-all></skillet-show-all>
    <div class="buttons">${optionButtons(chatId, request)}</div>
    ${takesReason(request) ? reasonBox(chatId, request) : nothing}
  </div>`;
}

function renderLink(request: LinkRequest, chatId: string): TemplateResult {
  return html`<div
    class="card request"
    role="group"
    tabindex="-1"
    aria-label=${requestName(request)}
    @keydown=${onApprovalKey}
  >
    <div class="request-body">
      <div class="request-title">${icon('link-external')}<span>${request.message}</span></div>
      ${plainText(request.url)}
    </div>
    <skillet-show-all></skillet-show-all>
    <div class="buttons">
      ${button('Open Link', () => answer(chatId, request, { action: 'accept' }), 'primary', '1')}
      ${button('Decline', () => answer(chatId, request, { action: 'decline' }), 'secondary', '2')}
    </div>
    ${reasonBox(chatId, request)}
  </div>`;
}

export function renderRequest(request: PendingRequest, chat: ChatState): TemplateResult {
  if (request.kind === 'question')
    return html`<skillet-question .chatId=${chat.fields.id} .request=${request}></skillet-question>`;
  return request.kind === 'link' ? renderLink(request, chat.fields.id) : renderPermission(request, chat);
}

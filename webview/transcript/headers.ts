// The one line that stands for a collapsible row, or for a run of them.
import { html, nothing, type TemplateResult } from 'lit';
import { countExplored, explorationOf } from '../../src/core/chat/exploration';
import { commandOf } from '../../src/core/chat/command';
import { shownSkill, type PlanRow, type Row, type SubagentRow, type ToolRow } from '../../src/core/chat/state';
import { oneLine } from '../../src/core/chat/text';
import { summarizeTool, summaryText, toolStatus, type ToolSummary } from '../../src/core/chat/tool-summary';
import { isInProgress } from '../../src/core/chat/work';
import { pluralize } from '../../src/core/values';
import { icon, iconButton, lineCounts, spinner } from '../controls';
import { act } from '../host';
import type { IconName } from '../icon-names';
import type { Folds } from './folds';
import { describeStatus } from './status';

const MAX_LABEL_CHARS = 200;
const TOOL_ICONS: Record<string, IconName> = {
  read: 'book',
  edit: 'edit',
  delete: 'trash',
  move: 'arrow-right',
  search: 'search',
  execute: 'terminal',
  think: 'lightbulb',
  fetch: 'globe',
  switch_mode: 'arrow-swap',
};

export interface Header extends Omit<ToolSummary, 'status'> {
  icon: IconName;
  status?: string;
  tooltip?: string;
  /** The row that its Cancel button stops. */
  cancels?: string;
}

function toolHeader(row: ToolRow, { chat }: Folds): Header {
  const summary = summarizeTool(row, chat);
  const iconName = TOOL_ICONS[summary.counts ? 'edit' : (explorationOf(row, chat) ?? row.toolKind)] ?? 'tools';
  return { ...summary, icon: iconName, tooltip: (row.toolKind === 'execute' && commandOf(row, chat)) || row.title };
}

function subagentHeader(row: SubagentRow, { outline }: Folds): Header {
  const steps = outline.childrenOf(row.id).filter(({ kind }) => kind === 'tool' || kind === 'subagent').length;
  const facts = ['subagent', ...(steps > 0 ? [pluralize(steps, 'step')] : [])];
  return { icon: 'type-hierarchy-sub', label: row.title, facts, status: row.status };
}

export function todoProgress({ entries }: PlanRow): string {
  return `${entries.filter(({ status }) => status === 'completed').length} of ${entries.length}`;
}

function planHeader(row: PlanRow): Header {
  if (row.markdown === undefined) return { icon: 'checklist', label: 'Todos', facts: [`${todoProgress(row)} done`] };
  return { icon: 'notebook', label: 'Plan', facts: [], status: row.decision === 'allowed' ? 'approved' : row.decision };
}

function ownHeader(row: Row, folds: Folds): Header | undefined {
  switch (row.kind) {
    case 'tool':
      return shownSkill(row) ? undefined : toolHeader(row, folds);
    case 'subagent':
      return subagentHeader(row, folds);
    case 'plan':
      return planHeader(row);
    case 'thought':
      return row.isBetweenAgents
        ? { icon: 'comment-discussion', label: 'Message between agents', facts: [] }
        : { icon: 'lightbulb', label: 'Thought', facts: [] };
    case 'compaction': {
      const label = row.status === 'completed' ? 'Compacted the context' : 'Compacting the context';
      return { icon: 'fold', label, facts: [], status: row.status };
    }
    default:
      return undefined;
  }
}

/** Undefined for a row that cannot be collapsed. */
export function headerOf(row: Row, folds: Folds): Header | undefined {
  const header = ownHeader(row, folds);
  // Agents may send statuses of their own. Such work may still be running, so it can still be canceled.
  const cancels =
    'canCancel' in row && 'status' in row && row.canCancel && isInProgress(row.status) ? row.id : undefined;
  return header && { ...header, label: oneLine(header.label, MAX_LABEL_CHARS), cancels };
}

/** What a run or a subagent is doing now: its latest unfinished step, or else its last one. */
export function currentStep(steps: readonly Row[], folds: Folds): string | undefined {
  const step = steps.findLast((row) => 'status' in row && isInProgress(row.status)) ?? steps.at(-1);
  if (step?.kind === 'thought') return 'Thinking';
  if (step?.kind === 'agent') return 'Writing';
  return step && headerOf(step, folds)?.label;
}

export function runHeader(run: readonly Row[], folds: Folds): Header {
  const { chat, outline } = folds;
  const statuses = run.flatMap((step) => (step.kind === 'tool' ? [toolStatus(step, chat)] : []));
  const last = run.at(-1) as Row;
  // Between two steps nothing is in progress, and the line must not flicker.
  const mayContinue = !last.parent && chat.fields.turn !== 'idle' && outline.isLast(last);
  const isRunning = mayContinue || statuses.some(isInProgress);
  const status = statuses.includes('requires_action') ? 'requires_action' : isRunning ? 'running' : undefined;
  const explored = countExplored(run, chat);
  if (!explored) return { icon: 'lightbulb', label: isRunning ? 'Thinking' : 'Thought', facts: [], status };
  if (isRunning)
    return { icon: 'search', label: `Exploring ${explored} · ${currentStep(run, folds)}`, facts: [], status };
  const failures = statuses.filter((other) => other === 'failed').length;
  return { icon: 'search', label: `Explored ${explored}`, facts: failures > 0 ? [`${failures} failed`] : [] };
}

export function statusIcon(name: IconName): TemplateResult {
  return name === 'loading' ? spinner() : icon(name);
}

function badgeOf({ status, facts }: Header): string | undefined {
  const display = status === undefined ? undefined : describeStatus(status);
  // An exit code already says that a command failed.
  return display?.isUsual || (status === 'failed' && facts.length > 0) ? undefined : display?.label;
}

/** All that a header shows. */
export function headerText(header: Header): string {
  return [summaryText(header), badgeOf(header)].filter(Boolean).join(' ');
}

export function renderHeader(header: Header, section: number, isOpen: boolean, toggle: () => void): TemplateResult {
  const { label, counts, facts, cancels } = header;
  const status = header.status === undefined ? undefined : describeStatus(header.status);
  const badge = badgeOf(header);
  return html`<div class="collapsible-bar">
    <button
      type="button"
      class="collapsible-header status-${status?.kind ?? 'none'}"
      aria-expanded=${isOpen}
      title=${oneLine(header.tooltip || summaryText(header), 500)}
      @click=${toggle}
    >
      <span class="collapsible-icon">${statusIcon(status?.icon ?? header.icon)}</span>
      ${icon(isOpen ? 'chevron-down' : 'chevron-right', 'collapsible-chevron')}
      <span class="collapsible-text" data-section=${section}>
        <span class="collapsible-title">${label}</span>
        ${counts ? lineCounts(counts, { omitsZero: true }) : nothing}
        ${facts.length > 0 ? html`<span class="collapsible-facts">· ${facts.join(' · ')}</span>` : nothing}
        ${badge ? html`<span class="collapsible-status">${badge}</span>` : nothing}
      </span>
      ${status && !badge ? html`<span class="screen-reader-only">${status.label}</span>` : nothing}
    </button>
    ${cancels ? iconButton('stop-circle', `Cancel ${oneLine(label, 60)}`, () => act({ type: 'cancelWork', rowId: cancels })) : nothing}
  </div>`;
}

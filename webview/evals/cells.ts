// The parts of the table: a cell's summary, and the runs that it expands to.
import { html, nothing, type TemplateResult } from 'lit';
import { describeCheck } from '../../src/core/compare/check';
import { FIGURE_KEYS, FIGURES, formatChange, formatFigure, OUTCOME_NAMES } from '../../src/core/evals/describe';
import type { ShownCell } from '../../src/core/evals/earlier-results';
import type { Comparison, Grade, Outcome, Test } from '../../src/core/evals/results';
import { leadingRun, type CellView, type RunView } from '../../src/core/evals/results-view';
import { pluralize } from '../../src/core/values';
import { icon, iconButton, link, spinner } from '../controls';
import type { IconName } from '../icon-names';
import { act } from './host';

export interface Place {
  row: number;
  column: number;
}

const ICONS: Record<Outcome, IconName> = {
  passed: 'pass',
  failed: 'error',
  error: 'warning',
  notGraded: 'question',
  notObserved: 'eye-closed',
  stopped: 'debug-stop',
};

function outcomeIcon(outcome: Outcome): TemplateResult {
  return icon(ICONS[outcome], `outcome-${outcome}`);
}

export function formatTime(time: string): string {
  return new Date(time).toLocaleString(undefined, {
    month: 'short',
    day: 'numeric',
    hour: 'numeric',
    minute: '2-digit',
  });
}

/** Each figure with the skill, and its change from the baseline. */
export function renderFigures({ withSkill, withoutSkill, change }: Comparison): unknown {
  if (FIGURE_KEYS.every((key) => withSkill[key] === undefined)) return nothing;
  return html`<dl class="figures">
    ${FIGURE_KEYS.map((key) => {
      const difference = change[key];
      const trend = key === 'passRate' && difference ? (difference > 0 ? 'better' : 'worse') : '';
      return html`<dt>${FIGURES[key].name}</dt>
        <dd>${formatFigure(key, withSkill[key])}</dd>
        <dd class="change ${trend}" title="Without the skill: ${formatFigure(key, withoutSkill[key])}">
          ${difference === undefined ? nothing : formatChange(key, difference)}
        </dd>`;
    })}
  </dl>`;
}

export function renderCell(
  cell: ShownCell,
  place: Place,
  view: { isOpen: boolean; isRunning: boolean; toggle: () => void },
): TemplateResult {
  const { outcome, triggers, runs, earlierAt } = cell;
  const own = runs.filter(({ hasSkill }) => hasSkill);
  const ungraded = own.flatMap(({ grades }) => grades).find(({ passed }) => passed === undefined);
  const reason = cell.reason ?? (outcome === 'notGraded' ? ungraded?.evidence : undefined);
  // By default every request is rejected, which is the usual reason why a first case fails.
  const rejected = outcome === 'failed' && !triggers ? own.flatMap((result) => result.rejected).length : 0;
  const run = leadingRun(cell);
  const isGraded = runs.some(({ grades }) => grades.some(({ passed }) => passed !== undefined));
  const pending = view.isRunning && !cell.isLeftOut ? (cell.hasStarted ? 'Running' : 'Waiting') : 'Not run';
  return html`<div class="cell-top">
      <button type="button" class="collapsible-header" aria-expanded=${view.isOpen} @click=${view.toggle}>
        ${outcome ? outcomeIcon(outcome) : pending === 'Running' ? spinner() : icon('history', 'muted')}
        <span>${outcome ? OUTCOME_NAMES[outcome] : pending}</span>
        ${icon(view.isOpen ? 'chevron-down' : 'chevron-right', 'muted')}
      </button>
      ${run >= 0 ? iconButton('comment-discussion', 'Open Transcript', () => act({ type: 'openTranscript', ...place, run })) : nothing}
      ${run >= 0 && !triggers ? iconButton('diff-multiple', 'Open Diff', () => act({ type: 'openDiff', ...place, run })) : nothing}
    </div>
    ${earlierAt ? html`<p class="cell-note">${icon('history')} from ${formatTime(earlierAt)}</p>` : nothing}
    ${triggers?.observed ? html`<p class="cell-note">triggered ${triggers.count} of ${triggers.observed}</p>` : nothing}
    ${renderFigures(cell)} ${isGraded ? html`<p class="cell-note">${icon('sparkle')} model-graded</p>` : nothing}
    ${rejected > 0 ? html`<p class="cell-note">${icon('shield')} ${pluralize(rejected, 'request')} rejected</p>` : nothing}
    ${reason ? html`<p class="cell-note reason" title=${reason}>${reason}</p>` : nothing}`;
}

function renderVerdict(outcome: Outcome, content: unknown): TemplateResult {
  return html`<li>
    <span role="img" aria-label=${OUTCOME_NAMES[outcome]} title=${OUTCOME_NAMES[outcome]}>${outcomeIcon(outcome)}</span>
    <div>${content}</div>
  </li>`;
}

function renderGrade({ text, passed, evidence }: Grade): TemplateResult {
  return renderVerdict(
    passed === undefined ? 'notGraded' : passed ? 'passed' : 'failed',
    html`<p dir="auto">
        ${text} <span class="muted mark">${passed === undefined ? 'not graded' : 'model-graded'}</span>
      </p>
      <p class="evidence muted" dir="auto">${evidence}</p>`,
  );
}

function renderRun(test: Test, run: RunView, target: Place & { run: number }): TemplateResult {
  const { title, summary, model, reason, check, grades, rejected, files } = run;
  const changed = files?.changes.length ?? 0;
  return html`<section class="run" aria-label=${title}>
    <p class="run-title">
      <strong>${title}</strong>
      <span class="muted">${summary}${model ? ` · ${model}` : ''}</span>
      ${files ? link('Transcript', `Open the transcript of ${title.toLowerCase()}`, () => act({ type: 'openTranscript', ...target })) : nothing}
      ${changed > 0 ? link(`Diff of ${pluralize(changed, 'file')}`, 'Show what this run changed', () => act({ type: 'openDiff', ...target })) : nothing}
    </p>
    ${reason ? html`<p>${reason}</p>` : nothing}
    <ul>
      ${
        check && test.kind === 'case'
          ? renderVerdict(
              check.outcome === 'passed' ? 'passed' : 'failed',
              html`<p><code>${test.check}</code> <span class="muted">${describeCheck(check)}</span></p>
                ${check.output.trim() ? html`<pre tabindex="0">${check.output.trim()}</pre>` : nothing}`,
            )
          : nothing
      }
      ${grades.map(renderGrade)}
      ${rejected.map(
        ({ kind, title: request }) =>
          html`<li class="muted">
            ${icon('shield')}
            <div>Rejected a request of kind ${kind}: ${request}</div>
          </li>`,
      )}
    </ul>
  </section>`;
}

export function renderRuns(test: Test, { runs }: CellView, place: Place): unknown {
  if (runs.length === 0) return html`<p class="muted">No run has ended yet.</p>`;
  return runs.map((run, index) => renderRun(test, run, { ...place, run: index }));
}

import { html, nothing, type TemplateResult } from 'lit';
import { customElement, state } from 'lit/decorators.js';
import type { Test } from '../../src/core/evals/results';
import type { ResultsView } from '../../src/core/evals/results-view';
import { button, icon, link, spinner } from '../controls';
import { PageElement } from '../element';
import { formatTime, renderCell, renderFigures, renderRuns, type Place } from './cells';
import { act, onResults } from './host';

function status({ progress, summary }: ResultsView): string {
  if (!progress) return summary;
  return progress.isStopping ? 'Stopping…' : `${progress.ended} of ${progress.planned} runs done`;
}

/** The root element of the tab with a skill's test results. */
@customElement('skillet-test-results')
export class ResultsPage extends PageElement {
  @state() private view?: ResultsView;
  /** The cell whose runs are shown. */
  @state() private open?: Place;

  override connectedCallback(): void {
    super.connectedCallback();
    onResults((view) => {
      if (view.startedAt !== this.view?.startedAt) this.open = undefined;
      this.view = view;
    });
  }

  protected override render(): unknown {
    const { view } = this;
    if (!view) return nothing;
    const { skill, progress, report, error, grader, startedAt } = view;
    return html`<main class="results">
      <header>
        <div>
          <h1>${skill.name}</h1>
          <p>
            ${progress ? spinner() : nothing} <span role="status">${status(view)}</span>
            <span class="muted">· ${formatTime(startedAt)}</span>
          </p>
        </div>
        ${report ? link('HTML Report', report, () => act({ type: 'openReport' })) : nothing}
        ${button(progress ? 'Stop' : 'Run All', () => act({ type: progress ? 'stop' : 'runAgain' }))}
      </header>
      ${error ? html`<p class="failure" role="alert">${icon('error', 'outcome-failed')} ${error}</p>` : nothing}
      ${this.renderTable(view, 'case', 'Cases', `Each figure is with the skill, followed by the change from the runs without it.${grader ? ` Grader: ${grader}.` : ''}`)}
      ${this.renderTable(view, 'query', 'Trigger queries', 'Whether the agent chose the skill by itself.')}
    </main>`;
  }

  private renderTable(view: ResultsView, kind: Test['kind'], title: string, help: string): unknown {
    const rows = view.rows.flatMap((row, index) => (row.test.kind === kind ? this.renderRow(view, row, index) : []));
    if (rows.length === 0) return nothing;
    const totals = html`<tfoot>
      <tr>
        <th scope="row">All cases</th>
        ${view.totals.map((total) => html`<td>${renderFigures(total)}</td>`)}
      </tr>
    </tfoot>`;
    return html`<h2>${title}</h2>
      <p class="muted">${help}</p>
      <div class="table-scroller">
        <table aria-label=${title}>
          <thead>
            <tr>
              <th scope="col">${kind === 'case' ? 'Case' : 'Query'}</th>
              ${view.agents.map((agent) => html`<th scope="col">${agent}</th>`)}
            </tr>
          </thead>
          <tbody>
            ${rows}
          </tbody>
          ${kind === 'case' && rows.length > 1 ? totals : nothing}
        </table>
      </div>`;
  }

  private renderRow(view: ResultsView, { test, cells }: ResultsView['rows'][number], row: number): TemplateResult {
    const open = this.open?.row === row ? this.open : undefined;
    const openCell = open && cells[open.column];
    const text = test.kind === 'case' ? test.prompt : test.query;
    const note = test.kind === 'case' ? `case ${test.id}` : `should ${test.shouldTrigger ? '' : 'not '}trigger`;
    return html`<tr>
        <th scope="row">
          <p class="test-text" dir="auto" title=${text}>${(test.kind === 'case' && test.name) || text}</p>
          <p class="muted">${note}</p>
        </th>
        ${cells.map((cell, column) => {
          const [isOpen, isRunning] = [open?.column === column, view.progress !== undefined];
          const toggle = (): void => void (this.open = isOpen ? undefined : { row, column });
          return html`<td class=${isOpen ? 'open' : ''}>
            ${renderCell(cell, { row, column }, { isOpen, isRunning, toggle })}
          </td>`;
        })}
      </tr>
      ${
        openCell
          ? html`<tr class="cell-runs">
              <td colspan=${cells.length + 1}>
                <div role="group" aria-label="Runs on ${view.agents[open.column]}">
                  ${renderRuns(test, openCell, open)}
                </div>
              </td>
            </tr>`
          : nothing
      }`;
  }
}

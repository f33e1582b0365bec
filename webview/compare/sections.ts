// The parts of a candidate's column that hold its results.
import { html, nothing, type TemplateResult } from 'lit';
import { guard } from 'lit/directives/guard.js';
import { describeCheck, type CheckState } from '../../src/core/compare/check';
import type { CandidateSummary, FileSummary } from '../../src/core/compare/summary';
import { baseName } from '../../src/core/paths';
import { pluralize } from '../../src/core/values';
import { chipButton } from '../chips';
import { icon, lineCounts, link, spinner } from '../controls';
import { actOnComparison } from '../host';
import { renderMarkdown } from '../markdown/render';
import { renderTail } from '../transcript/output';
import type { IconName } from '../icon-names';

const CHECK_ICONS: Record<Exclude<CheckState['outcome'], 'running'>, [name: IconName, className: string]> = {
  passed: ['pass', 'is-good'],
  failed: ['error', 'is-bad'],
  timedOut: ['watch', 'is-bad'],
  error: ['error', 'is-bad'],
  stopped: ['circle-slash', ''],
};
const FILE_ICONS: Record<string, IconName> = { added: 'diff-added', deleted: 'diff-removed', renamed: 'diff-renamed' };

function section(title: string, content: unknown): TemplateResult {
  return html`<div class="candidate-section" role="group" aria-label=${title}>
    <h3>${title}</h3>
    ${content}
  </div>`;
}

function none(text: string): TemplateResult {
  return html`<p class="muted">${text}</p>`;
}

export function checkSection({ id, check, fields }: CandidateSummary): TemplateResult {
  if (!check) return section('Check', none(fields.turn === 'idle' ? 'Not run' : 'Runs when the turn ends'));
  const output = check.outcome === 'running' ? '' : check.output;
  const open = (): void => actOnComparison({ type: 'openCheckOutput', candidateId: id });
  return section(
    'Check',
    html`<p class="candidate-line">
        ${check.outcome === 'running' ? spinner() : icon(...CHECK_ICONS[check.outcome])}
        <span>${describeCheck(check)} ${output ? link('Output', 'Open the output in an editor', open) : nothing}</span>
      </p>
      ${check.outcome === 'passed' ? nothing : guard([output], () => renderTail(output))}`,
  );
}

/** The list is one stop for the Tab key. */
function onFilesKey(event: KeyboardEvent): void {
  const rows = [...(event.currentTarget as Element).querySelectorAll('button')];
  const index = rows.indexOf(event.target as HTMLButtonElement);
  const target = { ArrowUp: index - 1, ArrowDown: index + 1, Home: 0, End: rows.length - 1 }[event.key];
  if (target === undefined) return;
  event.preventDefault();
  rows[target]?.focus();
}

function fileRow(candidateId: string, file: FileSummary, index: number): TemplateResult {
  const { path, kind } = file;
  const name = baseName(path);
  return html`<li>
    <button
      type="button"
      class="collapsible-header"
      title=${path}
      tabindex=${index === 0 ? 0 : -1}
      @click=${() => actOnComparison({ type: 'openChanges', candidateId, path })}
    >
      ${icon(FILE_ICONS[kind] ?? 'diff-modified')}
      <span class="panel-text">${name} <span class="muted">${path.slice(0, -name.length - 1)}</span></span>
      <span class="screen-reader-only">${kind}</span>
      ${lineCounts(file, { omitsZero: true })}
    </button>
  </li>`;
}

export function changesSection({ id, changes }: CandidateSummary): TemplateResult {
  const title = 'Changed files';
  if (!changes || 'error' in changes) return section(title, none(changes?.error ?? 'None'));
  const { count, files } = changes;
  if (count === 0) return section(title, none('None'));
  const openAll = (): void => actOnComparison({ type: 'openChanges', candidateId: id });
  return section(
    title,
    html`<p class="candidate-line">
        ${link(pluralize(count, 'file'), 'Open all changes', openAll)} ${lineCounts(changes)}
      </p>
      <ul class="candidate-files" @keydown=${onFilesKey}>
        ${files.map((file, index) => fileRow(id, file, index))}
        ${count > files.length ? html`<li class="muted">and ${count - files.length} more</li>` : nothing}
      </ul>`,
  );
}

export function skillsSection({ skills }: CandidateSummary): TemplateResult {
  const chips = skills.map((chip) => chipButton(chip, chip.path ?? chip.name));
  return section('Skills used', chips.length > 0 ? html`<p class="candidate-skills">${chips}</p>` : none('None'));
}

export function replySection({ id, reply, fields }: CandidateSummary): TemplateResult {
  if (fields.turn !== 'idle') return section('Reply', none('Not yet'));
  if (!reply) return section('Reply', none('None'));
  const openChat = (): void => actOnComparison({ type: 'openChat', candidateId: id });
  return section('Reply', [
    guard([reply.text], () => renderMarkdown(reply.text)),
    reply.isTruncated ? html`<p>${link('Read the rest in the chat', 'Open Chat', openChat)}</p>` : nothing,
  ]);
}

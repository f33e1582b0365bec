// The changed files, above the composer.
import { html, nothing, type TemplateResult } from 'lit';
import { customElement, property, state } from 'lit/decorators.js';
import { baseName, folderOf, segmentsBelow, shortPath, type PathContext } from '../../src/core/paths';
import type { ReviewAction } from '../../src/core/chat/view';
import { totalLines, type ChangedFile, type ReviewSummary } from '../../src/core/review/summary';
import { pluralize } from '../../src/core/values';
import { icon, iconButton, lineCounts, link, onFirstClick } from '../controls';
import { PageElement } from '../element';
import { act } from '../host';

/** Review All shows the rest. */
const MAX_FILES_SHOWN = 100;
const ICONS = {
  added: 'diff-added',
  deleted: 'diff-removed',
  modified: 'diff-modified',
  renamed: 'diff-renamed',
} as const;

function reviewHandler(action: Extract<ReviewAction, { type: 'review' }>['action'], id?: string): () => void {
  return () => act({ type: 'review', action, id });
}

function counts(files: readonly ChangedFile[]): unknown {
  const [only] = files.length === 1 ? files : [];
  const lines = totalLines(files);
  if (only?.modes && lines.added + lines.removed === 0)
    return html`<span class="counts muted">mode ${only.modes.join(' → ')}</span>`;
  return files.some((file) => file.lines) ? lineCounts(lines) : html`<span class="counts muted">binary</span>`;
}

function undoneNote({ kind, count }: NonNullable<ReviewSummary['undone']>): TemplateResult {
  const [text, label] =
    kind === 'rewind'
      ? ['Files were rewound', 'Undo Rewind']
      : [`Undid changes in ${pluralize(count, 'file')}`, 'Redo'];
  return html`<div class="panel panel-item">
    ${icon('history')}<span class="panel-text">${text}</span>
    <span class="panel-link"
      >${link(label, `Restore the files to how they were before the ${kind}`, reviewHandler('redo'))}</span
    >
  </div>`;
}

@customElement('skillet-review')
export class ReviewPanel extends PageElement {
  @property({ attribute: false }) review!: ReviewSummary;
  @property({ attribute: false }) pathContext!: PathContext;
  /** For a chat in a worktree, the workspace folder that its changes are applied to. */
  @property({ attribute: false }) source?: string;
  @property({ attribute: false }) isFolded = false;
  /** Whether the user wants the list, with and without a request open. */
  @state() private choices = { folded: false, usual: true };

  private get isOpen(): boolean {
    return this.choices[this.isFolded ? 'folded' : 'usual'];
  }

  protected override willUpdate(changed: Map<PropertyKey, unknown>): void {
    if (changed.has('isFolded')) this.choices = { ...this.choices, folded: false };
  }

  protected override render(): unknown {
    const { files, undone } = this.review;
    return [undone ? undoneNote(undone) : nothing, files.length > 0 ? this.changedFiles() : nothing];
  }

  private changedFiles(): TemplateResult {
    const { files, caveat } = this.review;
    const [own, others] = [files.filter(({ isByAgent }) => isByAgent), files.filter(({ isByAgent }) => !isByAgent)];
    const list = (name: string, members: ChangedFile[]): unknown =>
      members.length === 0
        ? nothing
        : html`<ul aria-label=${name}>
              ${members.slice(0, MAX_FILES_SHOWN).map((file) => this.row(file))}
            </ul>
            ${members.length > MAX_FILES_SHOWN ? html`<p>${link(`${members.length - MAX_FILES_SHOWN} more`, 'Review all', reviewHandler('open'))}</p>` : nothing}`;
    const unknownTooltip = "These changed during a turn, but may not be the agent's work. Undo All skips them.";
    const body = html`<div class="panel-list">
      ${caveat ? html`<p class="review-note muted">${caveat}</p>` : nothing} ${list('Changed by the agent', own)}
      ${others.length > 0 ? html`<p class="review-note muted" title=${unknownTooltip}>Unknown author</p>` : nothing}
      ${list('Unknown author', others)}
    </div>`;
    return html`<section class="panel panel-with-list review" aria-label="Changed files">
      <div class="panel-item">
        <button
          type="button"
          class="panel-toggle"
          aria-expanded=${this.isOpen}
          @click=${() => (this.choices = { ...this.choices, [this.isFolded ? 'folded' : 'usual']: !this.isOpen })}
        >
          ${icon(this.isOpen ? 'chevron-down' : 'chevron-right')}<span>${pluralize(new Set(files.map(({ path }) => path)).size, 'file')}</span>${counts(files)}
        </button>
        ${iconButton('diff-multiple', 'Review all', reviewHandler('open'))}
        ${own.some(({ obstacle }) => !obstacle) ? iconButton('git-commit', 'Stage for commit', reviewHandler('commit')) : nothing}
        ${iconButton('check-all', 'Keep all', reviewHandler('keep'))}
        ${own.some(({ obstacle }) => !obstacle) ? iconButton('discard', 'Undo all', reviewHandler('undo')) : nothing}
      </div>
      ${this.isOpen ? body : nothing}
    </section>`;
  }

  private row(file: ChangedFile): TemplateResult {
    const { id, kind, movedFrom, hasConflict, obstacle } = file;
    const applied = this.source ? segmentsBelow(this.source, file.path) : undefined;
    const path = applied ? ['workspace', ...applied].join('/') : shortPath(file.path, this.pathContext);
    const name = movedFrom ? `${shortPath(movedFrom, this.pathContext)} → ${path}` : path;
    const warning = obstacle
      ? `Cannot be undone: ${obstacle}`
      : hasConflict && 'Conflict: the same lines were edited by someone else';
    return html`<li class="panel-item">
      <button type="button" class="panel-toggle" title=${name} @click=${reviewHandler('open', id)}>
        <span role="img" aria-label=${kind}>${icon(ICONS[kind])}</span>
        <span
          >${baseName(path)}
          <span class="muted">${movedFrom ? `from ${baseName(movedFrom)}` : folderOf(path)}</span></span
        >
        ${warning ? html`<span class="review-warning" role="img" aria-label=${warning} title=${warning}>${icon('warning')}</span>` : nothing}
        ${counts([file])}
      </button>
      ${iconButton('check', `Keep ${path}`, onFirstClick(reviewHandler('keep', id)))}
      ${obstacle ? nothing : iconButton('discard', `Undo ${path}`, onFirstClick(reviewHandler('undo', id)))}
    </li>`;
  }
}

import { html, nothing, type TemplateResult } from 'lit';
import { customElement, property } from 'lit/decorators.js';
import { diffLines, type DiffLine } from '../../src/core/chat/diff-lines';
import type { ChatState } from '../../src/core/chat/patches';
import type { DiffContent } from '../../src/core/chat/state';
import { baseName } from '../../src/core/paths';
import { pluralize } from '../../src/core/values';
import { icon, iconButton, lineCounts, link } from '../controls';
import { PageElement } from '../element';
import { act } from '../host';
import { highlighted } from '../markdown/highlighter';
import type { IconName } from '../icon-names';
import { MAX_INLINE, pathLink } from './content';
import { colorLines } from './diff-colors';

const SIGNS = { added: '+', removed: '-', same: ' ', gap: '⋯', file: '' };
/** How many lines stay above a match that Find shows. */
const CONTEXT_LINES = 20;
const OPERATION_ICONS: Record<string, IconName> = {
  add: 'diff-added',
  delete: 'diff-removed',
  move: 'diff-renamed',
  copy: 'copy',
};

@customElement('skillet-diff-lines')
export class DiffLines extends PageElement {
  @property({ attribute: false }) lines: readonly DiffLine[] = [];
  @property({ attribute: false }) path = '';

  protected override render(): unknown {
    const isHuge = this.lines.reduce((size, { text }) => size + text.length, 0) > 2 * MAX_INLINE.characters;
    const runs = colorLines(this.lines, this.path, (code, path) =>
      isHuge ? undefined : highlighted(code, baseName(path).replace(/.*\./, ''), () => this.requestUpdate()),
    );
    // prettier-ignore
    return this.lines.map(({ kind }, index) => html`<span class="diff-line diff-${kind}"><span class="diff-sign" data-no-find>${SIGNS[kind]}</span>${runs[index]?.map(({ text, className }) => (className ? html`<span class=${className}>${text}</span>` : text))}</span>`);
  }
}

/** The first line to show, and its offset in the diff's text. */
function startOf(
  lines: readonly DiffLine[],
  { revealed = 0, isCompact }: DiffOptions,
): { first: number; from: number } {
  if (isCompact)
    return {
      first: Math.max(
        0,
        lines.findIndex(({ kind }) => kind !== 'same'),
      ),
      from: 0,
    };
  let end = 0;
  const index = lines.findIndex(({ text }) => (end += text.length + 1) > revealed);
  const first = index < MAX_INLINE.diffLines ? 0 : index - CONTEXT_LINES;
  return { first, from: lines.slice(0, first).reduce((size, { text }) => size + text.length + 1, 0) };
}

export interface DiffOptions {
  /** The tool call's row or the permission request, and the diff's index in its content. */
  source: string;
  index: number;
  section?: number;
  revealed?: number;
  /** It starts at the first change, since a card has room for only a few lines. */
  isCompact?: boolean;
}

export function renderDiff(diff: DiffContent, chat: ChatState, options: DiffOptions): TemplateResult {
  const { lines, counts } = diffLines(diff);
  const open = (): void => act({ type: 'openDiff', source: options.source, index: options.index });
  const { first, from } = startOf(lines, options);
  const shown = lines.slice(first, first + MAX_INLINE.diffLines);
  const omitted = lines.length - shown.length - (options.isCompact ? first : 0);
  const path = lines.slice(0, first).findLast(({ kind }) => kind === 'file')?.text ?? diff.changes[0]?.path ?? '';
  const files = diff.changes.slice(0, MAX_INLINE.items).map(
    (change) =>
      html`<div class="diff-path">
        <span role="img" aria-label=${change.operation} title=${change.operation}
          >${icon(OPERATION_ICONS[change.operation] ?? 'diff-modified')}</span
        >
        <span
          >${change.oldPath ? html`${pathLink(chat, change.oldPath)} → ` : nothing}${pathLink(chat, change.path ?? '')}</span
        >
      </div>`,
  );
  // prettier-ignore
  const body = html`<pre tabindex="0" data-section=${options.section ?? nothing} data-from=${from}><skillet-diff-lines .lines=${shown} .path=${path}></skillet-diff-lines></pre>`;
  return html`<div class="diff">
    <div class="diff-bar">
      <div class="diff-paths">${files}</div>
      ${lines.length > 0 ? lineCounts(counts) : nothing}
      ${diff.patch || diff.texts ? iconButton('diff', 'Open Diff', open) : nothing}
    </div>
    ${lines.length > 0 ? body : nothing}
    ${omitted > 0 ? html`<p class="muted">${link(pluralize(omitted, 'more line'), 'Open Diff', open)}</p>` : nothing}
  </div>`;
}

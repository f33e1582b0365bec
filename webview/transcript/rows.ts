import { html, nothing, type TemplateResult } from 'lit';
import { guard } from 'lit/directives/guard.js';
import { repeat } from 'lit/directives/repeat.js';
import { authorFinder } from '../../src/core/chat/authors';
import { shownSkill, type ChatFields, type Row, type SubagentRow, type ToolRow } from '../../src/core/chat/state';
import { isInProgress, terminalsOf } from '../../src/core/chat/work';
import { link } from '../controls';
import { renderPiece } from '../markdown/render';
import { renderContent } from './content';
import { runId, type Folds } from './folds';
import { currentStep, headerOf, renderHeader, runHeader, type Header } from './headers';
import { renderHandover } from './handover';
import type { MessagePart } from './parts';
import { renderNotice, renderQuestion, renderUsedSkill, renderUser } from './plain-rows';
import { renderTodos } from './todos';
import { detailsId, renderFailure, renderToolBody } from './tool-body';
import { renderTurnEnd } from './turn-end';

const NESTED_PAGE_SIZE = 100;

function renderMessagePart(row: Row, part: MessagePart, isPlain: boolean): unknown {
  if ('content' in part) return guard([part.content], () => renderContent(part.content, row.id));
  const { piece, pieces } = part;
  const continues = piece.code && pieces.at(part.index + 1)?.code === piece.code;
  return guard([piece, continues, piece.text.includes('[') && pieces.definitions.length, piece.code && isPlain], () =>
    renderPiece(piece, part.index, pieces, isPlain),
  );
}

/** Renders the rows of one chat. */
export class RowRenderer {
  /** Code blocks have no colors and no buttons. */
  isPlain = false;
  /** How many of each subagent's latest rows are shown. */
  private readonly nestedRowLimits = new Map<string, number>();

  private authors?: { fields: ChatFields; find: (row: Row) => string };

  constructor(private readonly folds: Folds) {}

  render(row: Row, positions: readonly number[]): TemplateResult {
    return html`<div
      class="row row-${row.kind}"
      data-row=${row.id}
      role=${row.kind === 'user' || row.kind === 'agent' ? 'article' : nothing}
      aria-label=${this.authorOf(row) ?? nothing}
    >
      ${repeat(
        positions,
        (position) => this.folds.sectionAt(row, position),
        (position) => this.part(row, position),
      )}
    </div>`;
  }

  private authorOf(row: Row): string | undefined {
    const [{ kind, parent }, { chat }] = [row, this.folds];
    if (kind === 'user') return parent ? 'Prompt' : 'You';
    if (kind !== 'agent') return undefined;
    if (this.authors?.fields !== chat.fields) this.authors = { fields: chat.fields, find: authorFinder(chat) };
    return parent ? 'Subagent' : this.authors.find(row);
  }

  private part(row: Row, position: number): unknown {
    const { folds } = this;
    const part = folds.partAt(row, position);
    if (!part) return nothing;
    const isText = !('run' in part) && !('own' in part);
    const isStep = !('run' in part) && folds.outline.runOf(row) !== undefined;
    return html`<div
      class="part ${isStep ? 'step' : ''} ${isText ? 'text' : ''}"
      data-position="${row.id} ${position}"
      data-section=${isText ? folds.sectionAt(row, position) : nothing}
    >
      ${'run' in part ? this.run(part.run) : 'own' in part ? this.own(row) : renderMessagePart(row, part, this.isPlain)}
    </div>`;
  }

  private run(run: readonly Row[]): TemplateResult {
    const { folds } = this;
    const isOpen = folds.isRunOpen(run);
    return renderHeader(runHeader(run, folds), -1, isOpen, () => folds.set(runId(run), !isOpen));
  }

  private own(row: Row): unknown {
    const { folds } = this;
    const { chat } = folds;
    const header = headerOf(row, folds);
    if (header) {
      const isOpen = folds.isOpen(row.id);
      const toggle = (): void => {
        // Otherwise, collapsing a run's first step could collapse the run.
        const run = folds.outline.runOf(row);
        if (run) folds.set(runId(run), true);
        folds.set(row.id, !isOpen);
      };
      return [renderHeader(header, 0, isOpen, toggle), this.body(row, header, isOpen)];
    }
    if (row.kind === 'user') return guard([row, chat.fields.catalog], () => renderUser(row, chat));
    if (row.kind === 'notice') return renderNotice(row, chat);
    if (row.kind === 'handover') return renderHandover(row, chat);
    if (row.kind === 'question') return renderQuestion(row);
    if (row.kind === 'turn')
      return guard([row, chat.fields.review, chat.reservedCount], () => renderTurnEnd(row, chat));
    const skill = row.kind === 'tool' && shownSkill(row);
    return skill ? renderUsedSkill(row, skill, chat) : nothing;
  }

  /** What shows below a header, other than Markdown. */
  private body(row: Row, header: Header, isOpen: boolean): unknown {
    if (row.kind === 'tool') return this.toolBody(row, header, isOpen);
    if (row.kind === 'subagent') return isOpen ? this.subagentBody(row) : this.subagentStep(row);
    if (!isOpen) return nothing;
    if (row.kind === 'plan' && row.markdown === undefined)
      return html`<div class="collapsible-body">${renderTodos(row)}</div>`;
    if (row.kind !== 'compaction' || (!row.error && row.content.length > 0)) return nothing;
    return html`<p class="collapsible-body muted">${row.error ?? 'The agent gave no summary.'}</p>`;
  }

  private toolBody(row: ToolRow, { status }: Header, isOpen: boolean): unknown {
    const { folds } = this;
    if (!isOpen && status !== 'failed') return nothing;
    const revealed = folds.revealed?.rowId === row.id && folds.revealed;
    return guard([row, isOpen, folds.isOpen(detailsId(row)), revealed, ...terminalsOf(row, folds.chat)], () =>
      isOpen ? renderToolBody(row, folds) : renderFailure(row, folds),
    );
  }

  private subagentStep(row: SubagentRow): unknown {
    const step = isInProgress(row.status) && currentStep(this.folds.outline.childrenOf(row.id), this.folds);
    return step ? html`<div class="current-step muted">${step}</div>` : nothing;
  }

  private subagentBody(row: SubagentRow): TemplateResult {
    const { folds } = this;
    const all = folds.outline.childrenOf(row.id).filter((child) => folds.partCount(child) > 0);
    const limit = this.nestedRowLimits.get(row.id) ?? NESTED_PAGE_SIZE;
    const revealed = all.findIndex((child) => this.holdsRevealed(child));
    const first = Math.max(0, Math.min(all.length - limit, revealed < 0 ? Infinity : revealed));
    const showEarlier = (): void => {
      this.nestedRowLimits.set(row.id, all.length - first + NESTED_PAGE_SIZE);
      folds.set(row.id, true);
    };
    return html`<div class="collapsible-body" role="group" aria-label="Subagent ${row.title}">
      ${row.description ? html`<p class="muted" data-section="1">${row.description}</p>` : nothing}
      ${first > 0 ? html`<p>${link('Show earlier steps', `${first} more`, showEarlier)}</p>` : nothing}
      ${repeat(
        all.slice(first),
        ({ id }) => id,
        (child) =>
          this.render(
            child,
            Array.from({ length: folds.partCount(child) }, (_, index) => index),
          ),
      )}
    </div>`;
  }

  private holdsRevealed(row: Row): boolean {
    const rowId = this.folds.revealed?.rowId;
    return row.id === rowId || (row.kind === 'subagent' && this.folds.chat.row(rowId ?? '')?.parent === row.id);
  }
}

// Markdown tokens become templates, never HTML text, so nothing that an agent writes can become markup.
import { decodeHTMLStrict } from 'entities/decode';
import { html, nothing, type TemplateResult } from 'lit';
import type { Token, Tokens } from 'marked';
import { icon } from '../controls';
import type { IconName } from '../icon-names';
import './code-block';
import { checkedLinkTo, linkFiles, linkTo } from './file-links';
import { alertOf, languageOf, lexPiece, type AlertKind, type ReplyToken } from './lex';
import './math';
import { MarkdownPieces, type Piece } from './pieces';

export { linkTo };

/** A plan, a summary or a request's text is rendered all at once, so it has a limit. */
const MAX_STATIC_TEXT_CHARS = 100_000;
/** A cell with more text gets a minimum width, so that it does not wrap after each word. */
const SHORT_CELL_CHARS = 20;

const ALERTS: Record<AlertKind, { title: string; icon: IconName }> = {
  note: { title: 'Note', icon: 'info' },
  tip: { title: 'Tip', icon: 'light-bulb' },
  important: { title: 'Important', icon: 'report' },
  warning: { title: 'Warning', icon: 'warning' },
  caution: { title: 'Caution', icon: 'error' },
};

/** What a token is inside of. A `container` is a quote or a list item. */
type Parent = 'root' | 'container' | 'link';

function renderAll(tokens: readonly Token[], parent: Parent): unknown[] {
  return tokens.map((token) => renderToken(token as ReplyToken, parent));
}

/** Agents mean a line break when they write one. */
function renderText(text: string, parent: Parent): unknown {
  const renderLine = (line: string): unknown => (parent === 'link' ? line : linkFiles(line));
  if (!text.includes('\n')) return renderLine(text);
  return text.split('\n').map((line, index) => (index === 0 ? renderLine(line) : html`<br />${renderLine(line)}`));
}

function renderTable({ header, rows }: Tokens.Table): TemplateResult {
  const classOf = ({ align, text }: Tokens.TableCell): string =>
    `align-${align ?? 'start'}${text.length > SHORT_CELL_CHARS ? ' long-cell' : ''}`;
  return html`<div class="table" role="group" aria-label="Table" tabindex="0" dir="auto">
    <table>
      <thead>
        <tr>
          ${header.map((cell) => html`<th class=${classOf(cell)}>${renderAll(cell.tokens, 'container')}</th>`)}
        </tr>
      </thead>
      <tbody>
        ${rows.map(
          (row) =>
            html`<tr>
              ${row.map((cell) => html`<td class=${classOf(cell)}>${renderAll(cell.tokens, 'container')}</td>`)}
            </tr>`,
        )}
      </tbody>
    </table>
  </div>`;
}

function renderQuote(quote: Tokens.Blockquote): TemplateResult {
  const alert = alertOf(quote);
  if (!alert) return html`<blockquote dir="auto">${renderAll(quote.tokens, 'container')}</blockquote>`;
  const { title, icon: name } = ALERTS[alert.kind];
  return html`<blockquote class="alert alert-${alert.kind}" role="note" dir="auto">
    <div class="alert-title" data-no-find>${icon(name)}<bdi>${title}</bdi></div>
    ${renderAll(alert.tokens, 'container')}
  </blockquote>`;
}

function renderMath(tex: string, source: string, isDisplay: boolean): TemplateResult {
  return html`<skillet-math
    class=${isDisplay ? 'math-display' : nothing}
    tabindex=${isDisplay ? 0 : nothing}
    data-no-find
    .tex=${tex}
    .source=${source}
    .isDisplay=${isDisplay}
  ></skillet-math>`;
}

/** `isWhole` is false for a piece of a long block, and until the closing fence has arrived. */
function renderCode(code: string, language: string, isWhole: boolean, isPlain = false): TemplateResult {
  return isWhole && language.toLowerCase() === 'math'
    ? renderMath(code, code, true)
    : html`<skillet-code .code=${code} .language=${language} .isWhole=${isWhole} .isPlain=${isPlain}></skillet-code>`;
}

function renderToken(token: ReplyToken, parent: Parent): unknown {
  // `dir="auto"` skips the elements that have a `dir`, so a container would find no text to take its direction from.
  const dir = parent === 'root' ? 'auto' : nothing;
  switch (token.type) {
    case 'paragraph':
      return html`<p dir=${dir}>${renderAll(token.tokens, parent)}</p>`;
    case 'heading':
      return html`<div role="heading" aria-level=${token.depth} class="heading heading-${token.depth}" dir=${dir}>
        ${renderAll(token.tokens, parent)}
      </div>`;
    case 'code':
      return renderCode(token.text, languageOf(token), /\n *(?:`{3,}|~{3,})$/.test(token.raw.trimEnd()));
    case 'math':
      return renderMath(token.tex, token.raw.trim(), token.isDisplay);
    case 'blockquote':
      return renderQuote(token);
    case 'list': {
      const items = token.items.map(
        (item) =>
          html`<li class=${item.task ? 'task' : nothing} dir="auto">${renderAll(item.tokens, 'container')}</li>`,
      );
      return token.ordered
        ? html`<ol start=${token.start}>
            ${items}
          </ol>`
        : html`<ul>
            ${items}
          </ul>`;
    }
    case 'checkbox':
      return html`<span role="img" aria-label=${token.checked ? 'Done' : 'To do'}
        >${icon(token.checked ? 'pass-filled' : 'circle-large')}</span
      > `;
    case 'table':
      return renderTable(token);
    case 'hr':
      return html`<hr />`;
    case 'br':
      return html`<br />`;
    case 'strong':
      return html`<strong>${renderAll(token.tokens, parent)}</strong>`;
    case 'em':
      return html`<em>${renderAll(token.tokens, parent)}</em>`;
    case 'del':
      return html`<del>${renderAll(token.tokens, parent)}</del>`;
    case 'codespan':
      return html`<code>${parent === 'link' ? token.text : linkFiles(token.text, { isCodeSpan: true })}</code>`;
    case 'link':
      return checkedLinkTo(decodeHTMLStrict(token.href), renderAll(token.tokens, 'link'));
    case 'image': {
      // Loading it would tell its server that the reply was read, and could leak data in the URL.
      const label = html`${icon('file-media')} ${token.text || token.href}`;
      return parent === 'link' ? label : checkedLinkTo(token.href, label);
    }
    case 'text':
      return token.tokens ? renderAll(token.tokens, parent) : renderText(decodeHTMLStrict(token.raw), parent);
    case 'escape':
      return token.text;
    case 'html':
      return token.block ? html`<p class="verbatim">${token.raw.trimEnd()}</p>` : token.raw;
    case 'space':
    case 'def':
      return nothing;
    default:
      return token.raw;
  }
}

export function renderPiece(piece: Piece, index: number, pieces: MarkdownPieces, isPlain = false): TemplateResult {
  const { code: block, text } = piece;
  if (!block) return html`<div class="markdown">${renderAll(lexPiece(piece, pieces.definitions), 'root')}</div>`;
  const code = text.replace(/\n$/, '');
  const [isContinued, continues] = [index > block.first, pieces.at(index + 1)?.code === block];
  if (!isContinued && !continues) return renderCode(code, block.language, !piece.isInOpenFence, isPlain);
  return html`<skillet-code
    class="${isContinued ? 'code-continued' : ''} ${continues ? 'code-continues' : ''}"
    .code=${code}
    .language=${block.language}
    .isPlain=${isPlain}
    .getFullCode=${() => pieces.codeOf(block)}
  ></skillet-code>`;
}

/** For a short text that does not stream. */
export function renderMarkdown(text: string): TemplateResult {
  const pieces = new MarkdownPieces().append(text.slice(0, MAX_STATIC_TEXT_CHARS));
  return html`<div class="markdown">
    ${Array.from({ length: pieces.count }, (_, index) => renderPiece(pieces.at(index) as Piece, index, pieces))}
    ${text.length > MAX_STATIC_TEXT_CHARS ? html`<p class="muted">The rest is too long to show.</p>` : nothing}
  </div>`;
}

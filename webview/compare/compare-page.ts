import { html, nothing, type TemplateResult } from 'lit';
import { customElement, query, state } from 'lit/decorators.js';
import { repeat } from 'lit/directives/repeat.js';
import type { Draft } from '../../src/core/chat/draft';
import type { HostMessage } from '../../src/core/chat/view';
import { describeChange } from '../../src/core/compare/announcement';
import { isBusy, type CandidateSummary } from '../../src/core/compare/summary';
import type { COMPARISON_ACTIONS, ComparisonOverview } from '../../src/core/compare/view';
import { renderDraft } from '../chips';
import { EMPTY_CATALOG } from '../../src/core/skills/catalog';
import { button, icon, isComposing, link } from '../controls';
import { PageElement } from '../element';
import { actOnComparison, listen, requestSnapshot, setActionTarget } from '../host';
import './candidate-column';

const MAX_ANNOUNCEMENTS = 8;

function handler(type: (typeof COMPARISON_ACTIONS)[number]): () => void {
  return () => actOnComparison({ type });
}

/** The root element of a comparison's editor tab. */
@customElement('skillet-compare')
export class ComparePage extends PageElement {
  @state() private overview?: ComparisonOverview;
  @state() private summaries = new Map<string, CandidateSummary>();
  @state() private announcements: { text: string }[] = [];
  @query('textarea') private readonly box?: HTMLTextAreaElement | null;

  override connectedCallback(): void {
    super.connectedCallback();
    listen((message) => this.receive(message));
    window.addEventListener('focus', () => setTimeout(() => this.focusByDefault()));
    requestSnapshot();
  }

  protected override render(): unknown {
    const { overview } = this;
    if (!overview) return nothing;
    const candidates = overview.candidateIds.flatMap((id) => this.summaries.get(id) ?? []);
    const targetFirst = { handleEvent: () => setActionTarget(candidates[0]?.chatId ?? ''), capture: true };
    return html`<main>
      <div class="compare-top">
        <h1 class="screen-reader-only">Compare Agents</h1>
        <div class="compare-messages" role="group" aria-label="Messages" tabindex="0" @click=${targetFirst}>
          ${overview.messages.map((message, index) => this.renderMessage(message, index))}
        </div>
        ${this.renderToolbar(overview, candidates)}
      </div>
      <div class="compare-scroller">
        <div class="compare-columns">
          ${repeat(
            candidates,
            ({ id }) => id,
            (summary) =>
              html`<skillet-candidate
                .summary=${summary}
                .hasCheck=${overview.checkCommand !== ''}
              ></skillet-candidate>`,
          )}
        </div>
      </div>
      <div class="compare-follow-up">
        <textarea
          rows="1"
          aria-label="Follow-up"
          placeholder="Send a follow-up to all"
          @input=${() => actOnComparison({ type: 'followUpDraft', text: this.box?.value ?? '' })}
          @keydown=${(event: KeyboardEvent) => this.onKey(event)}
        ></textarea>
        ${candidates.some(isBusy) ? button('Stop', handler('stop')) : nothing}
        ${button('Send to All', () => this.send())}
      </div>
      <div class="screen-reader-only" aria-live="polite">
        ${repeat(
          this.announcements,
          (announcement) => announcement,
          ({ text }) => html`<p>${text}</p>`,
        )}
      </div>
    </main>`;
  }

  protected override updated(changed: Map<PropertyKey, unknown>): void {
    const before = changed.get('overview') as ComparisonOverview | undefined;
    if (before && before.messages.length !== this.overview?.messages.length)
      this.querySelector('.compare-messages > :last-child')?.scrollIntoView({ block: 'nearest' });
    if (document.hasFocus()) this.focusByDefault();
  }

  private renderMessage(message: Draft, index: number): TemplateResult {
    // A skill opens as the file that it was picked from.
    const parts = message.map((part) => (part.type === 'skill' ? { ...part, path: part.localPath } : part));
    // prettier-ignore
    return html`<p dir="auto">${index > 0 ? icon('reply', 'muted') : nothing}${renderDraft(parts, EMPTY_CATALOG)}</p>`;
  }

  private renderToolbar({ checkCommand }: ComparisonOverview, candidates: CandidateSummary[]): TemplateResult {
    const hasApplied = candidates.some(({ isApplied }) => isApplied);
    return html`<div class="compare-toolbar">
      <p class="compare-check">
        ${
          checkCommand
            ? html`<span class="muted">Check:</span>
                <code class="panel-text" title=${checkCommand}>${checkCommand}</code>
                ${link('Edit…', 'Change the check command', handler('editCheck'))}
                ${link('Run Again', 'Run the check in each worktree', handler('runChecks'))}`
            : link('Add a Check…', 'Run a command such as npm test in each worktree', handler('editCheck'))
        }
      </p>
      ${candidates.length > 1 ? button('Diff Two…', handler('diff')) : nothing}
      ${button(hasApplied ? 'Discard the Rest' : 'Discard All', handler('discardAll'))}
    </div>`;
  }

  private receive(message: HostMessage): void {
    if (message.type === 'comparison') this.overview = message.overview;
    if (message.type === 'focus') window.focus();
    if (message.type === 'followUpDraft')
      void this.updateComplete.then(() => this.box && (this.box.value ||= message.text));
    if (message.type !== 'candidate') return;
    const { summary } = message;
    const text = describeChange(this.summaries.get(summary.id), summary);
    if (text) this.announcements = [...this.announcements, { text }].slice(-MAX_ANNOUNCEMENTS);
    this.summaries = new Map(this.summaries).set(summary.id, summary);
  }

  /** Not while the user selects text, which also leaves the focus on the body. */
  private focusByDefault(): void {
    if (document.activeElement === document.body && !this.matches(':active') && getSelection()?.isCollapsed !== false)
      this.box?.focus();
  }

  private onKey(event: KeyboardEvent): void {
    if (event.key !== 'Enter' || event.shiftKey || isComposing(event)) return;
    event.preventDefault();
    this.send();
  }

  private send(): void {
    const { box } = this;
    if (box?.value.trim()) {
      actOnComparison({ type: 'sendFollowUp', text: box.value });
      box.value = '';
    }
    box?.focus();
  }
}

import { html, nothing, type TemplateResult } from 'lit';
import { customElement, property } from 'lit/decorators.js';
import { keyed } from 'lit/directives/keyed.js';
import { formatCost, formatDuration, formatTokens } from '../../src/core/chat/figures';
import { ChatState } from '../../src/core/chat/patches';
import { initialFields } from '../../src/core/chat/state';
import { STATUS_NAMES, type CandidateStatus, type CandidateSummary } from '../../src/core/compare/summary';
import type { CANDIDATE_ACTIONS } from '../../src/core/compare/view';
import { pluralize } from '../../src/core/values';
import { button, icon, iconButton, link, spinner } from '../controls';
import { PageElement } from '../element';
import { actOnComparison, setActionTarget } from '../host';
import { actionHandler } from '../panels/click-handlers';
import { errorCard } from '../panels/error-card';
import { renderRequest } from '../panels/requests';
import type { IconName } from '../icon-names';
import { changesSection, checkSection, replySection, skillsSection } from './sections';

/** The others have a spinner. A turn has none, since its clock runs, and four would repaint the window without pause. */
const STATUS_ICONS: Partial<Record<CandidateStatus, [name: IconName, className: string]>> = {
  working: ['play-circle', 'is-active'],
  waiting: ['bell-dot', 'is-active'],
  finished: ['check', 'is-good'],
  stopped: ['circle-slash', ''],
  interrupted: ['warning', 'is-warning'],
  failed: ['error', 'is-bad'],
  signedOut: ['key', 'is-bad'],
};

/** One agent's column. Its parts are rows of the page's grid, so that they line up with those of the others. */
@customElement('skillet-candidate')
export class CandidateColumn extends PageElement {
  @property({ attribute: false }) summary!: CandidateSummary;
  @property({ attribute: false }) hasCheck = false;

  private clock?: number;
  /** The host's clock may differ from the page's, so a running turn is timed from when the page heard of it. */
  private receivedAt = 0;

  constructor() {
    super();
    for (const type of ['click', 'keydown'])
      this.addEventListener(type, () => setActionTarget(this.summary.chatId), { capture: true });
  }

  override connectedCallback(): void {
    super.connectedCallback();
    this.clock = window.setInterval(() => this.summary.runningMs !== undefined && this.requestUpdate(), 1000);
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    clearInterval(this.clock);
  }

  protected override willUpdate(changed: Map<PropertyKey, unknown>): void {
    if (changed.has('summary')) this.receivedAt = performance.now();
  }

  protected override update(changed: Map<PropertyKey, unknown>): void {
    const hadFocus = this.contains(document.activeElement);
    super.update(changed);
    // An answered request takes its buttons with it, and the keyboard must not start again at the top of the page.
    if (hadFocus && !this.contains(document.activeElement)) this.querySelector('section')?.focus();
  }

  protected override render(): TemplateResult {
    const { summary } = this;
    return html`<section class="candidate" aria-label=${summary.name} tabindex="-1">
      ${this.renderTitle()} ${this.renderState()} ${this.hasCheck ? checkSection(summary) : html`<div></div>`}
      ${changesSection(summary)} ${skillsSection(summary)} ${replySection(summary)}
    </section>`;
  }

  private handler(type: (typeof CANDIDATE_ACTIONS)[number]): () => void {
    return () => actOnComparison({ type, candidateId: this.summary.id });
  }

  private renderTitle(): TemplateResult {
    const { name, branch } = this.summary;
    return html`<div class="candidate-title">
      <h2 class="panel-text" title="${name}, on the branch ${branch}">${name}</h2>
      ${iconButton('comment-discussion', 'Open Chat', this.handler('openChat'))}
      ${iconButton('trash', 'Discard', this.handler('discard'))}
    </div>`;
  }

  private renderState(): TemplateResult {
    const { activity, model, status, isApplied, changes, fields, canSendAgain } = this.summary;
    const statusIcon = STATUS_ICONS[status];
    const canApply = fields.turn === 'idle' && changes && 'count' in changes && changes.count > 0;
    return html`<div class="candidate-state">
      <p class="candidate-line">
        ${statusIcon ? icon(...statusIcon) : spinner()}
        <span class="candidate-status">${STATUS_NAMES[status]}</span>
        ${model ? html`<span class="muted panel-text" title=${model}>· ${model}</span>` : nothing}
      </p>
      ${this.renderFigures()}
      <div class="candidate-actions">
        ${status === 'working' ? html`<p class="muted panel-text">${activity}</p>` : nothing}
        ${canApply ? button(isApplied ? 'Apply Again' : 'Apply', this.handler('apply'), isApplied ? 'secondary' : 'primary') : nothing}
        ${canSendAgain ? button('Send Again', this.handler('sendAgain')) : nothing}
        ${isApplied ? html`<p class="candidate-line">${icon('git-merge', 'is-good')} Applied</p>` : nothing}
      </div>
      ${this.renderCards()}
    </div>`;
  }

  private renderFigures(): TemplateResult {
    const { durationMs, runningMs, tokens, cost } = this.summary;
    const time = durationMs + (runningMs === undefined ? 0 : runningMs + performance.now() - this.receivedAt);
    const figure = (name: string, value: string | undefined): TemplateResult =>
      html`<div>
        <dt class="muted">${name}</dt>
        <dd>${value ?? html`<span role="img" aria-label="Not reported" title="Not reported">–</span>`}</dd>
      </div>`;
    return html`<dl class="candidate-figures">
      ${figure('Time', time > 0 ? formatDuration(time) : undefined)}
      ${figure('Tokens', tokens === undefined ? undefined : formatTokens(tokens))}
      ${figure('Cost', cost && formatCost(cost))}
    </dl>`;
  }

  private renderCards(): unknown[] {
    const { chatId, fields, notices, queuedCount } = this.summary;
    const chat = new ChatState({ fields: { ...initialFields(chatId, fields), ...fields }, rows: [] });
    const [request, ...later] = fields.requests;
    const resume = link('Resume', 'Send the queued messages', actionHandler({ type: 'resumeQueue' }));
    return [
      errorCard(chat.fields),
      request ? keyed(request.id, renderRequest(request, chat)) : nothing,
      later.length > 0 ? html`<p class="muted">${pluralize(later.length, 'more request')}</p>` : nothing,
      notices.map(
        ({ severity, title, description }) =>
          html`<p class="candidate-line">
            ${icon(severity, severity === 'error' ? 'is-bad' : 'is-warning')}
            <span class="candidate-notice">${title} <span class="muted">${description}</span></span>
          </p>`,
      ),
      queuedCount > 0
        ? html`<p class="muted">
            ${pluralize(queuedCount, 'queued message')} ${fields.turn === 'idle' ? resume : nothing}
          </p>`
        : nothing,
    ];
  }
}

import { html, nothing, type TemplateResult } from 'lit';
import { customElement, property, state } from 'lit/decorators.js';
import { isShellLanguage } from '../../src/core/chat/terminal-text';
import { iconButton } from '../controls';
import '../copy-button';
import { PageElement } from '../element';
import { act } from '../host';
import { DiagramController, MIN_SCALE } from './diagram';
import { highlighted } from './highlighter';
import { isDrawn } from './lex';

@customElement('skillet-code')
export class CodeBlock extends PageElement {
  @property({ attribute: false }) code = '';
  @property({ attribute: false }) language = '';
  /** Whether `code` is all of the block, and its closing fence has arrived. */
  @property({ attribute: false }) isWhole = false;
  /** Only the text, in a box of the same size. A block never goes back to that, which would clear a selection in it. */
  @property({ attribute: false }) isPlain = false;
  /** Returns the whole block's code, if this element shows only one piece of it. */
  getFullCode?: () => string;
  @state() private showsSource = false;
  private showsAll = false;
  private readonly diagram = new DiagramController(this, () =>
    this.isWhole && this.showsAll && this.language.toLowerCase() === 'mermaid' ? this.code : undefined,
  );

  protected override willUpdate(): void {
    this.showsAll ||= !this.isPlain;
  }

  protected override render(): TemplateResult {
    if (!this.showsAll)
      return html`<div class="code-bar" data-no-find>${this.language}</div>
        <pre><code>${this.code}</code></pre>`;
    const { drawing } = this.diagram;
    const image = drawing && 'url' in drawing ? drawing : undefined;
    const toggle = (): boolean => (this.showsSource = !this.showsSource);
    return html`
      <div class="code-bar" data-no-find>
        <span class="code-language">${this.language}</span>
        ${image ? iconButton(this.showsSource ? 'type-hierarchy' : 'code', this.showsSource ? 'Show Diagram' : 'Show Source', toggle) : nothing}
        ${isShellLanguage(this.language) ? iconButton('terminal', 'Insert into Terminal', () => this.insertIntoTerminal()) : nothing}
        ${iconButton('insert', 'Insert at Cursor', () => act({ type: 'insertAtCursor', text: this.fullCode }))}
        <skillet-copy .getText=${() => this.fullCode}></skillet-copy>
      </div>
      ${image && !this.showsSource ? this.renderImage(image) : this.renderSource()}
      ${drawing && 'problem' in drawing ? html`<p class="diagram-problem muted" data-no-find>${drawing.problem}</p>` : nothing}
    `;
  }

  private get fullCode(): string {
    return this.getFullCode?.() ?? this.code;
  }

  private renderSource(): TemplateResult {
    const runs = highlighted(this.code, this.language, () => this.requestUpdate());
    const code = runs?.map(({ text, className }) => (className ? html`<span class=${className}>${text}</span>` : text));
    return html`<pre tabindex="0" ?data-no-find=${isDrawn(this.language)}><code>${code ?? this.code}</code></pre>`;
  }

  /** As an image, the SVG can run nothing, load nothing and style nothing else. */
  private renderImage({ url, width, height }: { url: string; width: number; height: number }): TemplateResult {
    const name = `Diagram: ${this.code.trim().replace(/\s+/g, ' ').slice(0, 200)}`;
    return html`<div class="diagram" tabindex="0">
      <img alt=${name} src=${url} width=${width} height=${height} .style=${`min-width: ${width * MIN_SCALE}px`} />
    </div>`;
  }

  private insertIntoTerminal(): void {
    act({ type: 'insertIntoTerminal', text: this.fullCode, language: this.language });
  }
}

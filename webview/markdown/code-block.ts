import { html, type TemplateResult } from 'lit';
import { customElement, property, state } from 'lit/decorators.js';
import { iconButton } from '../controls';
import { PageElement } from '../element';
import { act } from '../host';
import type * as Languages from './languages';

const COPIED_MS = 1500;

let languages: typeof Languages | undefined;

@customElement('skillet-code')
export class CodeBlock extends PageElement {
  @property({ attribute: false }) code = '';
  @property({ attribute: false }) language = '';
  /** Gives all of the code, where this is one piece of it. */
  whole?: () => string;
  @state() private wasCopied = false;

  protected override render(): TemplateResult {
    const wantsColour = this.language !== '';
    if (wantsColour && !languages) void this.loadLanguages();
    const runs = wantsColour ? languages?.highlight(this.code, this.language) : undefined;
    const code = runs?.map(({ text, className }) => (className ? html`<span class=${className}>${text}</span>` : text));
    return html`
      <div class="code-bar">
        <span>${this.language}</span>
        ${iconButton(this.wasCopied ? 'check' : 'copy', this.wasCopied ? 'Copied' : 'Copy', () => this.copy())}
      </div>
      <pre tabindex="0"><code>${code ?? this.code}</code></pre>
    `;
  }

  private async loadLanguages(): Promise<void> {
    languages = await import('./languages');
    this.requestUpdate();
  }

  private copy(): void {
    act({ type: 'copy', text: this.whole?.() ?? this.code });
    this.wasCopied = true;
    setTimeout(() => (this.wasCopied = false), COPIED_MS);
  }
}

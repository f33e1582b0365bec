// Basic controls. Only this file imports the UI toolkit.
import { provideVSCodeDesignSystem, vsCodeButton } from '@vscode/webview-ui-toolkit';
import { html, nothing, type TemplateResult } from 'lit';
import type { LineCounts } from '../src/core/review/summary';
import type { IconName } from './icon-names';

export { isComposing } from './keys';

provideVSCodeDesignSystem().register(vsCodeButton());

/** For a control that another takes the place of, which the second half of a double click would then hit. */
export function onFirstClick(onClick: () => void): (event: Event) => void {
  return (event) => {
    if (!(event instanceof MouseEvent) || event.detail < 2) onClick();
  };
}

export function button(
  label: string,
  onClick: () => void,
  appearance: 'primary' | 'secondary' = 'secondary',
  shortcut?: string,
): TemplateResult {
  return html`<vscode-button
    appearance=${appearance}
    aria-keyshortcuts=${shortcut ?? nothing}
    @click=${onFirstClick(onClick)}
    >${label}</vscode-button
  >`;
}

export function icon(name: IconName, className = ''): TemplateResult {
  return html`<span class="codicon codicon-${name} ${className}" aria-hidden="true"></span>`;
}

export function spinner(): TemplateResult {
  return icon('loading', 'codicon-modifier-spin');
}

export function iconButton(
  name: IconName,
  label: string,
  onClick: (event: Event) => void,
  className = '',
): TemplateResult {
  return html`<button
    type="button"
    class="icon-button ${className}"
    aria-label=${label}
    title=${label}
    @click=${onClick}
  >
    ${icon(name)}
  </button>`;
}

/** It has no `href`, because VS Code would open that itself, bypassing the host's checks. */
export function link(content: unknown, title: string, open: () => void): TemplateResult {
  return html`<a
    role="link"
    tabindex="0"
    title=${title}
    @click=${open}
    @keydown=${(event: KeyboardEvent) => event.key === 'Enter' && open()}
    >${content}</a
  >`;
}

export function lineCounts({ added, removed }: LineCounts, { omitsZero = false } = {}): TemplateResult {
  const side = (name: string, sign: string, count: number): unknown =>
    count === 0 && omitsZero ? '' : html`<span class="count-${name}">${sign}${count}</span>`;
  return html`<span class="counts">${side('added', '+', added)} ${side('removed', '−', removed)}</span>`;
}

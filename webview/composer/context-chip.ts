// The chip for the active file or selection, above the text in the message box.
import { html, nothing } from 'lit';
import type { Attachment, Draft } from '../../src/core/chat/draft';
import { contextFile, isContextUseful, isLeftOut, wasContextSent } from '../../src/core/chat/editor-context';
import type { ChatState } from '../../src/core/chat/patches';
import { chipDisplay } from '../chips';
import { icon } from '../controls';
import { act } from '../host';

const HINTS = {
  included: 'Goes with the message. Click to leave it out.',
  sent: 'The agent already has it, so it is not sent again.',
  leftOut: 'Left out. Click to send it with the message.',
};

function statusOf(context: Attachment, draft: Draft, chat: ChatState): keyof typeof HINTS | undefined {
  if (!isContextUseful(context, draft, chat)) return undefined;
  if (isLeftOut(context, chat.fields)) return 'leftOut';
  return wasContextSent(context, chat) ? 'sent' : 'included';
}

export function contextChip(context: Attachment | undefined, draft: Draft, chat: ChatState): unknown {
  const status = context && statusOf(context, draft, chat);
  if (!context || !status) return nothing;
  const toggle = (): void => act({ type: 'toggleContext', file: contextFile(context) });
  const display = chipDisplay(context);
  return html`<button
    type="button"
    class="chip context-chip context-${status}"
    aria-label="Editor context: ${display.text}"
    aria-pressed=${status !== 'leftOut'}
    title="${contextFile(context)}
${HINTS[status]}"
    @mousedown=${(event: Event) => event.preventDefault()}
    @click=${toggle}
  >
    ${icon(display.icon)}<span class="chip-text">${display.text}</span>
    ${icon(({ included: 'close', sent: 'check', leftOut: 'add' } as const)[status])}
  </button>`;
}

// The card that says why a chat cannot continue, and offers a fix.
import { html, nothing, type TemplateResult } from 'lit';
import { ref } from 'lit/directives/ref.js';
import type { ChatFields } from '../../src/core/chat/state';
import { button, icon, iconButton, link } from '../controls';
import type { IconName } from '../icon-names';
import { actionHandler, commandHandler } from './click-handlers';
import { continueButtons } from './other-agents';

/** The cause of a crash is at the end of the output. */
function scrollToEnd(element?: Element): void {
  requestAnimationFrame(() => element?.scrollTo({ top: element.scrollHeight }));
}

function card(
  iconName: IconName,
  title: string,
  message: string,
  buttons: TemplateResult[],
  detail?: string,
): TemplateResult {
  return html`<div class="card request error-card" role="alert">
    <div class="request-body">
      <div class="request-title">${icon(iconName)}<span>${title}</span></div>
      <p>${message}</p>
      ${detail ? html`<pre class="output" tabindex="0" ${ref(scrollToEnd)}>${detail}</pre>` : nothing}
    </div>
    <div class="buttons">${buttons}</div>
  </div>`;
}

/** The chat still works, so this is a note that can be closed. */
export function distrustNote({ agentTitle, distrustMessage, connection }: ChatFields): unknown {
  if (!distrustMessage || connection.phase !== 'ready') return nothing;
  return html`<div class="panel distrust" role="status">
    ${icon('shield')}
    <p>
      ${agentTitle} does not trust this folder. <span class="muted">${distrustMessage}</span>
      ${link('Trust Folder…', `Add it to the folders that ${agentTitle} trusts`, actionHandler({ type: 'trustFolder' }))}
    </p>
    ${iconButton('close', 'Dismiss', actionHandler({ type: 'dismissDistrust' }))}
  </div>`;
}

export function errorCard(fields: ChatFields): unknown {
  const { connection, turn, agentId, agentTitle, signInMessage } = fields;
  if (signInMessage) {
    const failure = connection.phase === 'failed' ? connection : undefined;
    const buttons = [
      button('Sign In', commandHandler('signIn'), 'primary'),
      ...(failure ? [button('Retry', actionHandler({ type: 'retry' }))] : []),
      ...continueButtons(fields),
    ];
    return card('key', `Sign in to ${agentTitle}`, signInMessage, buttons, failure?.detail);
  }
  if (connection.phase === 'untrusted') {
    const message = 'Agents can read files and run commands, so none starts until you trust this workspace.';
    return card('shield', 'This workspace is not trusted', message, [
      button('Manage Trust', commandHandler('manageTrust'), 'primary'),
    ]);
  }
  if (connection.phase === 'failed' && connection.isAgentMissing) {
    const message =
      "It was removed, or is not in this window's settings. This chat is kept, and can go on with another agent.";
    return card('info', `${agentTitle} is not available`, message, [
      button('Choose an Agent…', actionHandler({ type: 'pickAgent' }), 'primary'),
      ...continueButtons(fields),
    ]);
  }
  if (connection.phase === 'failed') {
    const buttons = [
      button('Retry', actionHandler({ type: 'retry' }), 'primary'),
      ...continueButtons(fields),
      button('Show Log', commandHandler('showLog')),
      button('Edit Agent…', commandHandler('manageAgents', agentId)),
    ];
    return card('error', connection.title, connection.reason, buttons, connection.detail);
  }
  if (turn !== 'stuck') return nothing;
  const message = `A restart keeps this chat, your draft and your queue. It also interrupts any other chat with ${agentTitle}.`;
  return card('warning', 'The agent is not stopping', message, [
    button('Restart Agent', actionHandler({ type: 'restart' }), 'primary'),
  ]);
}

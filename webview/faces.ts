// How each state of a chat looks, outside the transcript.
import { html, nothing, type TemplateResult } from 'lit';
import { draftText, textPart, type Draft } from '../src/core/draft';
import type { ChatState } from '../src/core/session/patches';
import type { ChatFields } from '../src/core/session/state';
import { oneLine, toDraft } from '../src/core/session/text';
import { chipFor } from '../src/core/skills/catalog';
import type { ChatAction, ChatTab, VIEW_COMMANDS } from '../src/core/view';
import { chipButton, renderDraft } from './chips';
import { button, icon, iconButton, link, spinner } from './controls';
import { act } from './host';

const STARTER_SKILLS = 12;

function doing(action: ChatAction, chatId?: string): () => void {
  return () => act(action, chatId);
}

function running(command: (typeof VIEW_COMMANDS)[number], argument?: string): () => void {
  return doing({ type: 'command', command, argument });
}

function firstRun(found: string[]): TemplateResult {
  return html`<div class="card first-run" role="group" aria-label="Add an agent">
    <p>The demo has no model. For real work, add an agent.</p>
    <div class="buttons">
      ${found.map((title) => button(`Use ${title}`, running('addAgent', title), 'primary'))}
      ${button('Browse the Registry', running('browseRegistry'), found.length > 0 ? 'secondary' : 'primary')}
    </div>
    <p>
      ${link('Import', 'From Zed, JetBrains or ACP Client', running('importAgents'))} ·
      ${link('Other ways', 'A command or an address', running('addAgent'))}
    </p>
  </div>`;
}

export function welcome(
  { connection, agentTitle, catalog }: ChatFields,
  offers: string[] | undefined,
  insert: (draft: Draft) => void,
): TemplateResult {
  if (connection.phase === 'starting' || connection.phase === 'offline') {
    return html`<div class="welcome">
      <p role="status">${spinner()} Starting ${agentTitle}…</p>
      <p class="slow">${link('Show Log', 'See what the agent is doing', running('showLog'))}</p>
    </div>`;
  }
  if (connection.phase !== 'ready') return html`<div class="welcome"></div>`;
  const { skills } = catalog;
  const chips = skills
    .slice(0, STARTER_SKILLS)
    .map((skill) =>
      chipButton(
        chipFor(skill),
        () => insert([chipFor(skill), textPart(' ')]),
        skill.description,
        ', add to the message',
      ),
    );
  const more = skills.length - STARTER_SKILLS;
  return html`<div class="welcome">
    ${icon('sparkle', 'welcome-mark')}
    <h1>Chat with ${agentTitle}</h1>
    <p class="muted">
      ${skills.length > 0 ? 'Start from a skill, or type $ anywhere in a message.' : html`No skills were found. ${link('Write one', 'New Skill', running('newSkill'))}.`}
    </p>
    <div class="starters">${chips}</div>
    ${more > 0 ? html`<p class="muted">and ${more} more</p>` : nothing} ${offers ? firstRun(offers) : nothing}
  </div>`;
}

function trouble(
  iconName: string,
  title: string,
  words: string,
  buttons: TemplateResult[],
  detail?: string,
): TemplateResult {
  return html`<div class="card request trouble" role="alert">
    <div class="request-body">
      <div class="request-title">${icon(iconName)}<span>${title}</span></div>
      <p>${words}</p>
      ${detail ? html`<pre class="output" tabindex="0">${detail}</pre>` : nothing}
    </div>
    <div class="buttons">${buttons}</div>
  </div>`;
}

export function troubleCard({ connection, turn, agentTitle, signInAdvice }: ChatFields): unknown {
  if (signInAdvice) {
    const failure = connection.phase === 'failed' ? connection : undefined;
    const buttons = [
      button('Sign In', running('signIn'), 'primary'),
      ...(failure ? [button('Retry', doing({ type: 'retry' }))] : []),
    ];
    return trouble('key', `Sign in to ${agentTitle}`, signInAdvice, buttons, failure?.detail);
  }
  if (connection.phase === 'untrusted') {
    const words = 'Agents can read files and run commands, so none starts until you trust this workspace.';
    return trouble('shield', 'This workspace is not trusted', words, [
      button('Manage Trust', running('manageTrust'), 'primary'),
    ]);
  }
  if (connection.phase === 'failed') {
    const buttons = [
      button('Retry', doing({ type: 'retry' }), 'primary'),
      button('Show Log', running('showLog')),
      button('Settings', running('openSettings')),
    ];
    return trouble('error', connection.title, connection.reason, buttons, connection.detail);
  }
  if (turn !== 'stuck') return nothing;
  const words = `A restart keeps this chat, your draft and your queue. It also interrupts any other chat with ${agentTitle}.`;
  return trouble('warning', 'The agent is not stopping', words, [
    button('Restart Agent', doing({ type: 'restart' }), 'primary'),
  ]);
}

export function queue(fields: ChatFields): unknown {
  if (fields.queue.length === 0) return nothing;
  const items = fields.queue.map(
    ({ id, draft }) =>
      html`<li class="tray-item">
        ${icon('history')}<span class="tray-text" title=${oneLine(draftText(draft), 500)}>${renderDraft(draft)}</span>
        ${iconButton('arrow-up', 'Send now', doing({ type: 'queued', id, action: 'sendNow' }))}
        ${iconButton('edit', 'Edit', doing({ type: 'queued', id, action: 'edit' }))}
        ${iconButton('close', 'Remove', doing({ type: 'queued', id, action: 'remove' }))}
      </li>`,
  );
  return html`<ul class="tray" aria-label="Queued messages">
    ${items}
  </ul>`;
}

export function backgroundWork(chat: ChatState): unknown {
  if (chat.fields.background.length === 0) return nothing;
  const items = chat.fields.background.map((rowId) => {
    const row = chat.row(rowId);
    const name = oneLine(
      (row?.kind === 'terminal' ? row.command : row && 'title' in row && row.title) || 'Background work',
      200,
    );
    const cancel =
      row &&
      'canCancel' in row &&
      row.canCancel &&
      iconButton('debug-stop', `Cancel ${name}`, doing({ type: 'cancelWork', rowId }));
    return html`<li class="tray-item">
      ${spinner()}<span class="tray-text">${name}</span>
      ${row?.kind === 'terminal' ? iconButton('output', 'Open output', doing({ type: 'openOutput', rowId })) : nothing}
      ${cancel || nothing}
    </li>`;
  });
  return html`<ul class="tray" aria-label="Background work">
    ${items}
  </ul>`;
}

/** A suggestion goes into the composer, where the user sees all of it before sending. */
export function promptSuggestions(fields: ChatFields, insert: (draft: Draft) => void): unknown {
  const drafts = fields.turn === 'idle' ? fields.suggestions.slice(0, 4).map((prompt) => toDraft(prompt, fields)) : [];
  const buttons = drafts.map(
    (draft) =>
      html`<button type="button" class="suggestion" @click=${() => insert(draft)}>
        ${icon('lightbulb')}<span>${oneLine(draftText(draft), 200)}</span>
      </button>`,
  );
  return drafts.length > 0
    ? html`<div class="suggestions" role="group" aria-label="Suggested prompts">${buttons}</div>`
    : nothing;
}

const TAB_STATES: Record<ChatTab['status'], { mark: () => unknown; words: string }> = {
  idle: { mark: () => nothing, words: '' },
  working: { mark: spinner, words: ', working' },
  waiting: { mark: () => icon('bell-dot'), words: ', waiting for you' },
  unread: { mark: () => icon('circle-filled'), words: ', unread' },
  failed: { mark: () => icon('error'), words: ', failed' },
};

export function tabStrip(tabs: readonly ChatTab[], currentId: string): unknown {
  if (tabs.length < 2) return nothing;
  const items = tabs.map(({ id, title, agentTitle, status }) => {
    const name = `${title} (${agentTitle})${TAB_STATES[status].words}`;
    return html`<div class="tab tab-${status} ${id === currentId ? 'tab-current' : ''}">
      <button
        type="button"
        class="tab-title"
        aria-current=${id === currentId}
        aria-label=${name}
        title=${name}
        @click=${doing({ type: 'select' }, id)}
      >
        ${TAB_STATES[status].mark()}<span>${title}</span>
      </button>
      ${iconButton('close', `Close ${title}`, doing({ type: 'close' }, id))}
    </div>`;
  });
  return html`<nav class="tabs" aria-label="Open chats">${items}</nav>`;
}

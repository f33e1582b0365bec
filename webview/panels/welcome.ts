// What an empty chat shows.
import { html, nothing, type TemplateResult } from 'lit';
import { textPart, type Draft } from '../../src/core/chat/draft';
import type { ChatFields } from '../../src/core/chat/state';
import { chipFor } from '../../src/core/skills/catalog';
import { describeSkill } from '../../src/core/skills/describe';
import { chipButton } from '../chips';
import { button, icon, link, spinner } from '../controls';
import { commandHandler } from './click-handlers';

const MAX_STARTER_SKILLS = 12;

function firstRun(found: string[]): TemplateResult {
  return html`<div class="card first-run" role="group" aria-label="Add an agent">
    <p>The demo has no model. For real work, add an agent.</p>
    <div class="buttons">
      ${found.map((title) => button(`Use ${title}`, commandHandler('addAgent', title), 'primary'))}
      ${button('Browse the Registry', commandHandler('browseRegistry'), found.length > 0 ? 'secondary' : 'primary')}
    </div>
    <p>
      ${link('Import', 'From Zed, JetBrains or ACP Client', commandHandler('importAgents'))} ·
      ${link('Add manually', 'A command or a URL', commandHandler('addAgent'))}
    </p>
  </div>`;
}

export function welcome(
  { connection, agentTitle, catalog }: ChatFields,
  detectedAgents: string[] | undefined,
  insert: (draft: Draft) => void,
): TemplateResult {
  if (connection.phase === 'starting' || connection.phase === 'offline') {
    return html`<div class="welcome">
      <p role="status">${spinner()} Starting ${agentTitle}…</p>
      <p class="delayed">${link('Show Log', 'See what the agent is doing', commandHandler('showLog'))}</p>
    </div>`;
  }
  if (connection.phase !== 'ready') return html`<div class="welcome"></div>`;
  const skills = catalog.skills.filter(({ duplicateName }) => !duplicateName);
  const chips = skills
    .slice(0, MAX_STARTER_SKILLS)
    .map((skill) =>
      chipButton(
        chipFor(skill),
        describeSkill(skill),
        () => insert([chipFor(skill), textPart(' ')]),
        ', add to the message',
      ),
    );
  const more = skills.length - MAX_STARTER_SKILLS;
  return html`<div class="welcome">
    ${icon('sparkle', 'welcome-icon')}
    <h1>Chat with ${agentTitle}</h1>
    <p class="muted">
      ${skills.length > 0 ? 'Start from a skill, or type $ anywhere in a message.' : html`No skills were found. ${link('Write one', 'New Skill', commandHandler('newSkill'))} or ${link('install one', 'Install Skill', commandHandler('installSkill'))}.`}
    </p>
    <div class="starter-skills">${chips}</div>
    ${more > 0 ? html`<p class="muted">and ${more} more</p>` : nothing}
    ${detectedAgents ? firstRun(detectedAgents) : nothing}
  </div>`;
}

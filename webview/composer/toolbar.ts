// The toolbar at the bottom of the composer, and the notes above it.
import { html, nothing, type TemplateResult } from 'lit';
import type { Draft } from '../../src/core/chat/draft';
import { formatCost } from '../../src/core/chat/figures';
import { isAtDefault, isModeOrModel, valueName } from '../../src/core/chat/options';
import { baseName } from '../../src/core/paths';
import type { ChatFields, ConfigOption } from '../../src/core/chat/state';
import { findSkill, type Catalog } from '../../src/core/skills/catalog';
import { describeRoute, type ChipRoute } from '../../src/core/skills/routes';
import { groupBy } from '../../src/core/values';
import type { ChatAction } from '../../src/core/chat/view';
import { icon, iconButton } from '../controls';
import { act } from '../host';

const ROUTE_ICONS = { block: 'sparkle', command: 'sparkle', instructions: 'warning', none: 'error' } as const;

/** Says how each skill will be sent to the agent. */
export function routeNotes(routes: readonly ChipRoute[]): unknown {
  return [...groupBy(routes, describeRoute)].map(([routeText, chips]) => {
    const route = chips[0]?.route ?? 'none';
    const names = route === 'none' ? '' : `${[...new Set(chips.map(({ skill }) => skill?.name))].join(', ')}: `;
    return html`<div class="note note-${route}">${icon(ROUTE_ICONS[route])}<span>${names}${routeText}</span></div>`;
  });
}

/** The argument hint of a command or skill, until the user starts typing the argument. */
export function argumentHint(draft: Draft, catalog: Catalog): unknown {
  const [chip, last] = [draft.at(-2), draft.at(-1)];
  const typed = last?.type === 'text' ? last.text : '';
  const command = draft.length === 1 ? catalog.commands.find(({ name }) => typed === `/${name} `) : undefined;
  const skill = chip?.type === 'skill' && typed === ' ' ? findSkill(catalog, chip) : undefined;
  const hint = (command ?? skill)?.hint;
  return hint
    ? html`<div class="note">
        ${icon('info')}<span>${skill ? `${skill.name} ` : typed}<em>${hint}</em></span>
      </div>`
    : nothing;
}

function menuButton(name: string, value: string, action: ChatAction, text = value): TemplateResult {
  return html`<button
    type="button"
    class="menu-button"
    aria-haspopup="true"
    aria-label="${name}: ${value}"
    title="${name}: ${value}"
    @click=${() => act(action)}
  >
    <span>${text}</span>${icon('chevron-down')}
  </button>`;
}

/** "On" says nothing without the option's name. */
function optionButton(option: ConfigOption): TemplateResult {
  const value = valueName(option);
  const text = /^on$/i.test(value) ? option.name : /^(?:off|none)$/i.test(value) ? `${option.name}: ${value}` : value;
  return menuButton(option.name, value, { type: 'pickOption', optionId: option.id }, text);
}

function meter({ usage }: ChatFields): unknown {
  if (!usage || !(usage.size > 0)) return nothing;
  const percent = Math.max(0, Math.min(100, Math.round((100 * usage.used) / usage.size)));
  const { cost } = usage;
  const price = cost && formatCost(cost);
  const label = `${usage.used.toLocaleString()} of ${usage.size.toLocaleString()} tokens${price ? `, ${price}` : ''}`;
  return html`<span
    class="meter ${percent >= 90 ? 'meter-full' : ''}"
    role="meter"
    aria-label="Context"
    aria-valuenow=${percent}
    aria-valuetext=${label}
    title=${label}
  >
    <svg viewBox="0 0 16 16" aria-hidden="true">
      <circle cx="8" cy="8" r="7" />
      <circle cx="8" cy="8" r="2.5" pathLength="100" stroke-dasharray="${percent} 100" />
    </svg>
    <span class="meter-text">${percent}%${price ? ` · ${price}` : ''}</span>
  </span>`;
}

export function renderToolbar(fields: ChatFields, buttons: unknown): TemplateResult {
  const { options } = fields;
  const changed = options.filter((option) => !isModeOrModel(option) && !isAtDefault(option, fields));
  return html`<div class="toolbar">
    <div class="toolbar-menus">
      ${iconButton('add', 'Attach files', () => act({ type: 'attachFiles' }))}
      ${menuButton('Agent', fields.agentTitle, { type: 'pickAgent' })}
      ${fields.pathContext.roots.length > 1 ? menuButton('Folder', baseName(fields.cwd), { type: 'pickFolder' }) : nothing}
      ${[...options.filter(isModeOrModel), ...changed].map(optionButton)}
      ${options.every(isModeOrModel) ? nothing : iconButton('settings', 'More options', () => act({ type: 'pickOption' }))}
    </div>
    ${meter(fields)} ${buttons}
  </div>`;
}

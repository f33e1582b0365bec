import fuzzysort from 'fuzzysort';
import { html, nothing, type TemplateResult } from 'lit';
import { textPart, type Attachment, type Part } from '../../src/core/chat/draft';
import { oneLine } from '../../src/core/chat/text';
import { chipFor, type Catalog } from '../../src/core/skills/catalog';
import { skillId } from '../../src/core/skills/mcp-skill';
import { groupBy } from '../../src/core/values';
import type { Mention } from '../../src/core/chat/view';
import { chipDisplay } from '../chips';
import { icon } from '../controls';
import type { IconName } from '../icon-names';
import type { Trigger } from './trigger';

const MAX_SUGGESTIONS = 50;
const MAX_LOCATION_CHARS = 36;
const MENTION_GROUPS: Partial<Record<Attachment['kind'], string>> = {
  symbol: 'Symbols',
  problems: 'Context',
  terminal: 'Context',
  changes: 'Context',
  editors: 'Context',
  commit: 'Commits',
  chat: 'Chats',
};

export interface Suggestion {
  /** Stays the same when the list is replaced, so that the highlight stays where it is. */
  key: string;
  group: string;
  icon: IconName;
  name: string;
  /** What to write after the name. */
  hint?: string;
  detail?: string;
  description?: string;
  part: Part;
  /** Picking it types this after the `@`, and adds no chip. */
  completion?: string;
}

/** The end of a long path is more informative than its start. */
function shortenLocation(location: string): string {
  return location.length > MAX_LOCATION_CHARS ? `…/${location.split(/[\\/]/).slice(-2).join('/')}` : location;
}

/** Fuzzy on the name. A description counts only if it contains the exact query, or everything would match. */
function matching<Item extends { name: string; description: string }>(items: readonly Item[], query: string): Item[] {
  if (!query) return items.slice(0, MAX_SUGGESTIONS);
  // Among equal matches the catalog's order decides, which has the agent's own copy of a skill first.
  const byName = fuzzysort
    .go(query, items, { key: 'name', limit: MAX_SUGGESTIONS, threshold: 0.1 })
    .toSorted((a, b) => b.score - a.score || items.indexOf(a.obj) - items.indexOf(b.obj))
    .map(({ obj }) => obj);
  const lowered = query.toLowerCase();
  const byDescription =
    query.length < 3 ? [] : items.filter(({ description }) => description.toLowerCase().includes(lowered));
  const exact = items.filter(({ name }) => name === query);
  return [...new Set([...exact, ...byName, ...byDescription])].slice(0, MAX_SUGGESTIONS);
}

export function suggest(
  { character, query, isAtStart }: Trigger,
  catalog: Catalog,
  mentions: readonly Mention[],
): Suggestion[] {
  // `$5` and `$HOME` are a price and a variable, and Enter after one must send the message.
  const isOrdinaryDollar = character === '$' && /^(?:\d|[A-Z][A-Z\d_]+$)/.test(query);
  const candidates = isOrdinaryDollar ? catalog.skills.filter(({ name }) => name.startsWith(query)) : catalog.skills;
  const skills = matching(candidates, query).map((skill): Suggestion => {
    const { name, description, hint, location, path, mcp } = skill;
    return {
      key: `skill ${skillId(skill)} ${path}`,
      group: 'Skills',
      icon: chipDisplay(chipFor(skill)).icon,
      name,
      description,
      hint,
      detail: mcp ? location : shortenLocation(location),
      part: chipFor(skill),
    };
  });
  const commands = matching(character === '/' && isAtStart ? catalog.commands : [], query).map(
    ({ name, description, hint }): Suggestion => ({
      key: `/${name}`,
      group: 'Commands',
      icon: 'terminal',
      name: `/${name}`,
      description,
      detail: hint,
      part: textPart(`/${name}`),
    }),
  );
  const context = (character === '@' ? mentions : []).map(({ attachment, detail, completion }): Suggestion => {
    const group = completion ? 'Context' : (MENTION_GROUPS[attachment.kind] ?? 'Files');
    return {
      key: `${group} ${attachment.label} ${attachment.uri ?? detail}`,
      group,
      icon: chipDisplay(attachment).icon,
      name: attachment.label,
      detail,
      part: attachment,
      completion,
    };
  });
  if (context.some(({ group }) => group === 'Commits' || group === 'Chats')) return context;

  // Enter picks the first suggestion, so the group with the best match goes on top.
  const score = ([best]: Suggestion[]): number => {
    const name = best?.name.replace(/^\//, '').toLowerCase() ?? '';
    return query ? Number(name === query.toLowerCase()) + Number(name.startsWith(query.toLowerCase())) : 0;
  };
  const groups = groupBy(
    query ? [...skills, ...commands, ...context] : [...context, ...skills, ...commands],
    ({ group }) => group,
  );
  return [...groups.values()].sort((a, b) => score(b) - score(a)).flat();
}

/** `/etc` and `$temp` are ordinary words, so Enter takes a skill only if the start of its name was typed. */
export function isLikelyMeant({ part, name }: Suggestion, { query, isAtStart }: Trigger): boolean {
  if (part.type !== 'skill') return true;
  if (query === '') return isAtStart;
  // A plugin's skill is usually called by its own name.
  return [name, name.slice(name.indexOf(':') + 1)].some((form) => form.toLowerCase().startsWith(query.toLowerCase()));
}

export function optionId(index: number): string {
  return `option-${index}`;
}

export function renderPicker(
  suggestions: Suggestion[],
  active: number,
  isBusy: boolean,
  pick: (suggestion: Suggestion) => void,
): TemplateResult {
  const option = ([index, suggestion]: [number, Suggestion]): TemplateResult => html`
    <div
      id=${optionId(index)}
      class="option"
      role="option"
      aria-selected=${index === active}
      @click=${() => pick(suggestion)}
    >
      <div class="option-line">
        ${icon(suggestion.icon)}<span class="option-name">${suggestion.name}</span>
        ${suggestion.hint ? html`<span class="option-hint">${suggestion.hint}</span>` : nothing}
        <span class="option-detail">${suggestion.detail}</span>
      </div>
      ${suggestion.description ? html`<div class="option-description">${oneLine(suggestion.description, 200)}</div>` : nothing}
    </div>
  `;
  const groups = [...groupBy(suggestions.entries(), ([, { group }]) => group)].map(
    ([name, members]) =>
      html`<div role="group" aria-label=${name}>
        <div class="option-group" aria-hidden="true">${name}</div>
        ${members.map(option)}
      </div>`,
  );
  // Focus stays in the composer when an option is clicked.
  return html`<div
    id="picker"
    class="picker"
    role="listbox"
    tabindex="0"
    aria-label="Suggestions"
    aria-busy=${isBusy}
    @mousedown=${(event: Event) => event.preventDefault()}
  >
    ${groups}
  </div>`;
}

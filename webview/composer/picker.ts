import { nothing } from 'lit';
import type { Mention } from '../../src/core/chat/view';
import type { Catalog } from '../../src/core/skills/catalog';
import { act } from '../host';
import type { DraftEditor } from './editor';
import { isLikelyMeant, optionId, renderPicker, suggest, type Suggestion } from './suggestions';

export interface PickerOwner {
  readonly editor?: DraftEditor;
  catalog(): Catalog;
  requestUpdate(): void;
  /** Gets an Enter that waited for suggestions, when there turn out to be none. */
  onEnter(event: KeyboardEvent): void;
}

/** The suggestions for the `$`, `/` or `@` at the cursor, and the keys that choose among them. */
export class Picker {
  private mentions: { query?: string; found: readonly Mention[] } = { found: [] };
  private activeKey?: string;
  private cache: { inputs: unknown[]; suggestions: Suggestion[] } = { inputs: [], suggestions: [] };
  private requestedQuery?: string;
  /** Enter or Tab, pressed before the files for the current query arrived. */
  private pendingKey?: KeyboardEvent;

  constructor(private readonly owner: PickerOwner) {}

  showMentions(query: string, found: readonly Mention[]): void {
    if (query !== this.requestedQuery) return;
    this.mentions = { query, found };
    this.owner.requestUpdate();
    const event = this.pendingKey;
    if (event && !this.onKey(event) && event.key === 'Enter') this.owner.onEnter(event);
  }

  onChange(isEdited: boolean): void {
    const trigger = this.owner.editor?.trigger;
    if (isEdited) this.activeKey = this.pendingKey = undefined;
    const query = trigger?.character === '@' ? trigger.query : undefined;
    if (query !== undefined && query !== this.requestedQuery) act({ type: 'findMentions', query });
    if (query === undefined && this.requestedQuery !== undefined) this.mentions = { found: [] };
    this.requestedQuery = query;
  }

  /** Returns whether it handled the key. */
  onKey(event: KeyboardEvent): boolean {
    const [{ suggestions, active }, { key }] = [this, event];
    const picks = key === 'Enter' || key === 'Tab';
    const current = suggestions[active];
    const isChoiceFinal =
      this.activeKey !== undefined || (current?.part.type === 'skill' && current.name === this.requestedQuery);
    // The listed files are the results of an earlier query, so the pick waits for the current results.
    this.pendingKey = picks && this.isBusy && !isChoiceFinal ? event : undefined;
    if (this.pendingKey) return true;
    const [first] = suggestions;
    if (!first || (key === 'Enter' && !current)) return false;
    if (picks) this.pick(current ?? first);
    else if (key === 'Escape') this.owner.editor?.closePicker();
    else if (key === 'ArrowDown' || key === 'ArrowUp')
      this.activeKey = suggestions.at(
        key === 'ArrowDown' ? (active + 1) % suggestions.length : Math.max(active, 0) - 1,
      )?.key;
    else return false;
    this.owner.requestUpdate();
    return true;
  }

  textboxAttributes(): Record<string, string> {
    const { suggestions, active } = this;
    return {
      ...(suggestions.length > 0 && { 'aria-controls': 'picker' }),
      ...(active >= 0 && { 'aria-activedescendant': optionId(active) }),
    };
  }

  render(): unknown {
    const { suggestions } = this;
    return suggestions.length > 0
      ? renderPicker(suggestions, this.active, this.isBusy, (suggestion) => this.pick(suggestion))
      : nothing;
  }

  private get isBusy(): boolean {
    return this.requestedQuery !== this.mentions.query;
  }

  private get suggestions(): Suggestion[] {
    const [trigger, catalog] = [this.owner.editor?.trigger, this.owner.catalog()];
    const inputs = [trigger, catalog, this.mentions];
    if (inputs.some((input, index) => input !== this.cache.inputs[index]))
      this.cache = { inputs, suggestions: trigger ? suggest(trigger, catalog, this.mentions.found) : [] };
    return this.cache.suggestions;
  }

  /** The suggestion that Enter picks, or -1. */
  private get active(): number {
    const chosen = this.suggestions.findIndex(({ key }) => key === this.activeKey);
    const [[first], trigger] = [this.suggestions, this.owner.editor?.trigger];
    return chosen < 0 && first && trigger && isLikelyMeant(first, trigger) ? 0 : chosen;
  }

  private pick({ part, completion }: Suggestion): void {
    if (completion) this.owner.editor?.replaceQuery(completion);
    else this.owner.editor?.replaceTrigger(part);
  }
}

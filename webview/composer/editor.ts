import { history, redo, undo } from 'prosemirror-history';
import { keydownHandler } from 'prosemirror-keymap';
import { Slice } from 'prosemirror-model';
import { EditorState, NodeSelection, Selection, TextSelection, type Transaction } from 'prosemirror-state';
import { Decoration, DecorationSet, EditorView } from 'prosemirror-view';
import { isBlank, textPart, type Draft, type Part } from '../../src/core/chat/draft';
import { chipFor, typedSkill, type Catalog } from '../../src/core/skills/catalog';
import { describeRoute, type ChipRoute } from '../../src/core/skills/routes';
import { chipDisplay, chipHover, openChip } from '../chips';
import { isComposing } from '../keys';
import { clipboardHandlers, type InsertTarget } from './clipboard';
import { chipOf, distinctLabels, isChip, schema, toDraft, toFragment } from './document';
import { notTyped, triggerOf, triggerPlugin, type Trigger } from './trigger';

export interface EditorOwner extends InsertTarget {
  catalog(): Catalog;
  /** One for each skill chip, or none while the agent's skills are not known. */
  routes(draft: Draft): readonly ChipRoute[];
  textboxAttributes(): Record<string, string>;
  /** Returns whether it handled the key. */
  onKey(event: KeyboardEvent): boolean;
  onChange(isEdited: boolean): void;
}

const historyKeys = keydownHandler({ 'Mod-z': undo, 'Mod-y': redo, 'Mod-Shift-z': redo });

function stateOf(draft: Draft): EditorState {
  const doc = schema.node('doc', null, schema.node('paragraph', null, toFragment(draft)));
  return EditorState.create({
    doc,
    selection: Selection.atEnd(doc),
    plugins: [history(), triggerPlugin, distinctLabels],
  });
}

/** The text box: typing, chips, undo and the clipboard. */
export class DraftEditor {
  readonly view: EditorView;

  constructor(
    parent: Element,
    draft: Draft,
    private readonly owner: EditorOwner,
  ) {
    this.view = new EditorView(parent, {
      state: stateOf(draft),
      attributes: () => owner.textboxAttributes(),
      decorations: (state) => this.routeDecorations(state),
      handleKeyDown: (view, event) => this.onKey(view, event),
      handleTextInput: (_view, _from, _to, text) => /^[\s,.;!?)]$/.test(text) && this.completeTypedSkill(text),
      handleDOMEvents: { ...clipboardHandlers(owner), click: (_view, event) => this.openChipAt(event) },
      dispatchTransaction: (transaction) => {
        this.view.updateState(this.view.state.apply(transaction));
        owner.onChange(transaction.docChanged);
      },
    });
  }

  get draft(): Draft {
    return toDraft(this.view.state.doc.content);
  }

  get trigger(): Trigger | undefined {
    return triggerOf(this.view.state);
  }

  /** Replaces the content and forgets the undo history. */
  reset(draft: Draft): void {
    this.view.updateState(stateOf(draft));
  }

  /** Updates the chips' route decorations and the text box's attributes. */
  refresh(): void {
    if (!this.view.composing) this.view.setProps({});
  }

  replaceAll(draft: Draft): void {
    const { tr, doc } = this.view.state;
    tr.replaceWith(1, doc.content.size - 1, toFragment(draft));
    this.apply(tr.setSelection(Selection.atEnd(tr.doc)));
  }

  /** In place of the last `placeholder` if the text has one, and otherwise at the cursor. */
  insert(draft: Draft, placeholder = ''): void {
    const { tr, doc } = this.view.state;
    let start: number | undefined;
    if (placeholder)
      doc.descendants(({ text }, position) => {
        if (text?.includes(placeholder)) start = position + text.lastIndexOf(placeholder);
      });
    if (start === undefined) this.apply(tr.replaceSelection(new Slice(toFragment(draft), 0, 0)));
    else this.view.dispatch(tr.replaceWith(start, start + placeholder.length, toFragment(draft)));
  }

  /** Inserts text as if it were typed now, so that skills become chips and a trigger at its end opens the picker. */
  type(text: string): void {
    for (const [index, piece] of text.split(/(?<=\$[^\s$]{1,200})([\s,.;!?)])/).entries())
      if (piece !== '' && !(index % 2 === 1 && this.completeTypedSkill(piece)))
        this.view.dispatch(this.view.state.tr.replaceSelection(new Slice(toFragment([textPart(piece)]), 0, 0)));
  }

  /** Inserts text without moving the cursor, and selects its first `selected` characters. */
  insertAfterCursor(text: string, selected: number): void {
    const { tr, selection } = this.view.state;
    tr.insert(selection.head, toFragment([textPart(text)]));
    const restored = TextSelection.create(tr.doc, selection.head, selection.head + selected);
    this.view.dispatch(tr.setSelection(restored).scrollIntoView());
  }

  insertNewLine(): void {
    if (!this.completeTypedSkill('\n')) this.insert([textPart('\n')]);
  }

  insertAtTop(draft: Draft): void {
    if (isBlank(this.draft)) this.replaceAll(draft);
    else this.apply(this.view.state.tr.insert(1, toFragment([...draft, textPart('\n')])));
  }

  removeComment(id: string): void {
    const { tr, doc } = this.view.state;
    doc.descendants((node, position) => {
      const chip = isChip(node) ? chipOf(node) : undefined;
      if (chip?.type !== 'attachment' || chip.comment?.id !== id) return;
      const end = position + 1 + Number(doc.textBetween(position + 1, position + 2) === ' ');
      tr.delete(tr.mapping.map(position), tr.mapping.map(end));
    });
    this.apply(tr);
  }

  closePicker(): void {
    this.apply(this.view.state.tr);
  }

  replaceTrigger(part: Part, suffix = ' '): void {
    const { trigger } = this;
    if (!trigger) return;
    const { tr, doc } = this.view.state;
    const reusesSpace = suffix === ' ' && doc.textBetween(trigger.to, trigger.to + 1) === ' ';
    this.apply(tr.replaceWith(trigger.from, trigger.to + Number(reusesSpace), toFragment([part, textPart(suffix)])));
  }

  /** The picker stays open. */
  replaceQuery(query: string): void {
    const { trigger } = this;
    if (trigger) this.view.dispatch(this.view.state.tr.insertText(query, trigger.from + 1, trigger.to));
  }

  /** Typing a skill's exact name after `$` counts as picking it. */
  completeTypedSkill(suffix: string): boolean {
    const { trigger } = this;
    const skill = trigger?.character === '$' ? typedSkill(this.owner.catalog(), trigger.query) : undefined;
    if (!skill || this.view.composing) return false;
    this.replaceTrigger(chipFor(skill), suffix);
    return true;
  }

  private apply(transaction: Transaction): void {
    this.view.dispatch(notTyped(transaction).scrollIntoView());
  }

  private openChipAt({ target }: Event): boolean {
    const element = (target as Element).closest('.chip');
    const node = element && this.view.state.doc.nodeAt(this.view.posAtDOM(element, 0));
    if (isChip(node)) openChip(chipOf(node));
    return isChip(node);
  }

  private onKey(view: EditorView, event: KeyboardEvent): boolean {
    if (isComposing(event)) return false;
    if ((event.ctrlKey || event.metaKey) && !event.altKey && /^[zy]$/i.test(event.key)) {
      // VS Code would receive the key too, and replay it as the browser's own undo.
      event.stopPropagation();
      historyKeys(view, event);
      return true;
    }
    if ((event.key === 'Enter' || event.key === ' ') && this.openChipAt(event)) return true;
    if (this.owner.onKey(event)) return true;
    const { selection } = view.state;
    if (selection instanceof NodeSelection && (event.key === 'Backspace' || event.key === 'Delete')) {
      this.apply(view.state.tr.deleteSelection());
      return true;
    }
    return false;
  }

  private routeDecorations({ doc }: EditorState): DecorationSet {
    const routes = this.owner.routes(toDraft(doc.content)).values();
    const decorations: Decoration[] = [];
    doc.descendants((node, position) => {
      if (!isChip(node)) return;
      const chip = chipOf(node);
      const route = chip.type === 'skill' ? routes.next().value : undefined;
      const routeText = route && describeRoute(route);
      const title = [chipHover(chip, this.owner.catalog()), routeText].filter(Boolean).join('\n\n');
      const name = [chipDisplay(chip).name, routeText].filter(Boolean).join('. ');
      decorations.push(
        Decoration.node(position, position + 1, {
          class: `route-${route?.route ?? 'unknown'}`,
          title,
          'aria-label': name,
        }),
      );
    });
    return DecorationSet.create(doc, decorations);
  }
}

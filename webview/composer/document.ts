// A draft as a ProseMirror document: one paragraph of text, line breaks and atomic chips.
import { Fragment, Schema, type Node } from 'prosemirror-model';
import { Plugin } from 'prosemirror-state';
import { distinctLabel, joinText, textPart, type Chip, type Draft, type Part } from '../../src/core/chat/draft';
import { chipDisplay } from '../chips';

export const schema = new Schema({
  nodes: {
    doc: { content: 'paragraph' },
    paragraph: { content: 'inline*', toDOM: () => ['p', { dir: 'auto' }, 0] },
    text: { group: 'inline' },
    lineBreak: {
      group: 'inline',
      inline: true,
      selectable: false,
      toDOM: () => ['br'],
      parseDOM: [{ tag: 'br' }],
      leafText: () => '\n',
    },
    chip: {
      group: 'inline',
      inline: true,
      atom: true,
      attrs: { chip: {} },
      leafText: () => '\uFFFC',
      toDOM(node) {
        const chip = chipOf(node);
        const { icon, text, name, server } = chipDisplay(chip);
        return [
          'span',
          { class: `chip chip-${chip.type}`, role: 'button', tabindex: '0', dir: 'auto', 'aria-label': name },
          ['span', { class: `codicon codicon-${icon}`, 'aria-hidden': 'true' }],
          ['span', { class: 'chip-text' }, text],
          ...(server === undefined ? [] : [['span', { class: 'chip-server' }, ` ${server}`]]),
        ];
      },
    },
  },
});

export function isChip(node: Node | null | undefined): node is Node {
  return node?.type === schema.nodes.chip;
}

export function chipOf(node: Node): Chip {
  return node.attrs.chip as Chip;
}

export function toFragment(draft: Draft): Fragment {
  return Fragment.from(
    draft.flatMap((part) => {
      if (part.type !== 'text') return [schema.nodes.chip.create({ chip: part })];
      const pieces = part.text.split(/(\r\n?|\n)/);
      return pieces.flatMap((piece, index) =>
        index % 2 === 1 ? [schema.nodes.lineBreak.create()] : piece ? [schema.text(piece)] : [],
      );
    }),
  );
}

export function toDraft(content: Fragment): Draft {
  const parts: Part[] = [];
  content.descendants((node) => {
    if (node.isInline) parts.push(node.type === schema.nodes.chip ? chipOf(node) : textPart(node.text ?? '\n'));
  });
  return joinText(parts);
}

/** Adds folders to the labels of files that would otherwise look the same. */
export const distinctLabels = new Plugin({
  appendTransaction(transactions, _before, { doc, tr }) {
    const draft = transactions.some(({ docChanged }) => docChanged) ? toDraft(doc.content) : [];
    if (draft.filter(({ type }) => type === 'attachment').length < 2) return undefined;
    doc.descendants((node, position) => {
      const chip = isChip(node) ? chipOf(node) : undefined;
      if (chip?.type !== 'attachment') return;
      const label = distinctLabel(chip, draft);
      if (label !== chip.label) tr.setNodeAttribute(position, 'chip', { ...chip, label });
    });
    return tr.docChanged ? tr : undefined;
  },
});

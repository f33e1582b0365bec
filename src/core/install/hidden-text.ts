// A model reads characters that an editor or a terminal does not show, so a skill can hide instructions in them.

/** The first group is ordinary text: a line break, a tab, or an emoji that is made with a selector or a joiner. */
const HIDDEN =
  /(\r?\n|\t|[#*\d]\uFE0F\u20E3|\p{Extended_Pictographic}(?:\uFE0F|\p{Emoji_Modifier})?(?:\u200D(?=\p{Extended_Pictographic}))?)|([\u{E0020}-\u{E007E}]+)|[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;
/** Tag characters are an invisible copy of ASCII, at this offset. */
const TAG_OFFSET = 0xe0000;

function marker(character: string): string {
  return `<U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}>`;
}

function spellTags(tags: string): string {
  return Array.from(tags, (tag) => String.fromCodePoint((tag.codePointAt(0) ?? 0) - TAG_OFFSET)).join('');
}

/** Replaces each hidden character with its code point, and spells out text that is written in tag characters. */
export function revealHidden(text: string): string {
  return text.replace(
    HIDDEN,
    (match, ordinary?: string, tags?: string) =>
      ordinary ?? (tags ? `<hidden text: ${spellTags(tags)}>` : marker(match)),
  );
}

/** For a name or a value that must not start a line of its own. */
export function revealInLine(text: string): string {
  return revealHidden(text).replace(/[\r\n]/g, marker);
}

export function countHidden(text: string): number {
  let count = 0;
  for (const [, ordinary, tags] of text.matchAll(HIDDEN)) if (!ordinary) count += tags ? tags.length / 2 : 1;
  return count;
}

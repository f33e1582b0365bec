// A model reads characters that an editor or a terminal does not show, so a skill can hide instructions in them.

/** The first group is ordinary text: a line break, a tab, or an emoji that is made with a selector or a joiner. */
const HIDDEN =
  /(\r?\n|\t|[#*\d]\uFE0F\u20E3|\p{Extended_Pictographic}(?:\uFE0F|\p{Emoji_Modifier})?(?:\u200D(?=\p{Extended_Pictographic}))?)|([\u{E0020}-\u{E007E}]+)|[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;
/** Tag characters are an invisible copy of ASCII, at this offset. */
const TAG_OFFSET = 0xe0000;
const EXCERPT_CHARS = { before: 40, after: 400 };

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

/** The lines that have hidden characters, each cut to the part around the first of them. */
export function hiddenExcerpts(text: string, limit: number): { line: number; text: string }[] {
  const excerpts: { line: number; text: string }[] = [];
  for (const [index, line] of text.split(/\r?\n/).entries()) {
    if (excerpts.length === limit) break;
    for (const match of line.matchAll(HIDDEN)) {
      if (match[1]) continue;
      const [start, end] = [Math.max(0, match.index - EXCERPT_CHARS.before), match.index + EXCERPT_CHARS.after];
      excerpts.push({
        line: index + 1,
        text: (start > 0 ? '…' : '') + line.slice(start, end) + (end < line.length ? '…' : ''),
      });
      break;
    }
  }
  return excerpts;
}

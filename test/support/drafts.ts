/** "Use [alpha] now" as a draft. Chips of other kinds are interpolated. */
export function draft(strings: TemplateStringsArray, ...chips): any[] {
  const parts = (text) =>
    text
      .split(/\[([^\]\s[]+)\](?!\])/)
      .flatMap((piece, index) =>
        index % 2 ? [{ type: 'skill', name: piece }] : piece ? [{ type: 'text', text: piece }] : [],
      );
  return strings.flatMap((text, index) => [...parts(text), ...(index < chips.length ? [chips[index]] : [])]);
}

/** The reverse, with attachments as <label>. */
export function shown(parts) {
  return parts
    .map((part) => (part.type === 'text' ? part.text : part.type === 'skill' ? `[${part.name}]` : `<${part.label}>`))
    .join('');
}

export const text = (words) => ({ type: 'text', text: words });
export const skill = (name) => ({ type: 'skill', name });

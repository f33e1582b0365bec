// Tagged sections carry a skill's body or an attachment inside plain text, so that a replay can fold them into chips.
import { folderOf } from '../paths';
import { escapeRegExp } from '../values';

/** WORD JOINER: invisible to people, and enough to stop an agent's parser from acting on what it splits. */
const JOINER = '\u2060';

export interface Section {
  tag: 'skill' | 'attachment';
  name: string;
  location: string;
  body: string;
}

const ESCAPES = new Map(Object.entries({ '&': '&amp;', '"': '&quot;', '<': '&lt;', '\n': '&#10;' }));
const UNESCAPES = new Map([...ESCAPES].map(([character, entity]) => [entity, character]));

function quote(value: string): string {
  return `"${value.replace(/[&"<\n]/g, (character) => ESCAPES.get(character) ?? character)}"`;
}

function unquote(value: string): string {
  return value.replace(/&(?:amp|quot|lt|#10);/g, (entity) => UNESCAPES.get(entity) ?? entity);
}

export function writeSection({ tag, name, location, body }: Section): string {
  const contained = body.replace(new RegExp(`<(?=/${tag}>)`, 'g'), `<${JOINER}`);
  return `<${tag} name=${quote(name)} location=${quote(location)}>\n${contained}\n</${tag}>`;
}

export function skillSection(name: string, path: string, body: string): Section {
  const preface = `The user invoked this skill. Follow it for this message. Its relative paths start from ${folderOf(path)}.`;
  return { tag: 'skill', name, location: path, body: `${preface}\n\n${body}` };
}

/** Takes the sections out of a text. */
export function readSections(text: string): { rest: string; sections: Section[] } {
  const opening = /(?:^|\n\n?)<(skill|attachment) name="([^"\n]*)" location="([^"\n]*)">\n/g;
  const sections: Section[] = [];
  let rest = '';
  let from = 0;
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    const [, tag, name = '', location = ''] = match;
    const closing = `\n</${tag}>`;
    const end = text.indexOf(closing, opening.lastIndex - 1);
    if (end < 0) break;
    const body = text.slice(opening.lastIndex, end);
    sections.push({
      tag: tag === 'skill' ? 'skill' : 'attachment',
      name: unquote(name),
      location: unquote(location),
      body,
    });
    rest += text.slice(from, match.index);
    from = opening.lastIndex = end + closing.length;
  }
  return { rest: rest + text.slice(from), sections };
}

/** Keeps an agent that scans for `$name` from running a skill that the user did not choose. */
export function triggerDefuser(triggers: readonly string[]): (text: string) => string {
  if (triggers.length === 0) return (text) => text;
  const trigger = new RegExp(`\\$(?=(?:${triggers.map(escapeRegExp).join('|')})(?![\\w-]))`, 'g');
  return (text) => text.replace(trigger, `$$${JOINER}`);
}

/** Keeps an agent from running !`shell` spans that it finds in a command's arguments. */
export function defuseShell(text: string): string {
  return text.replaceAll('!`', `!${JOINER}\``);
}

export function removeDefusing(text: string): string {
  return text.replace(/(?<=[$!<])\u2060/g, '');
}

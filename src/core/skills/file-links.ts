import { parseLink } from '../links';
import type { Span } from './problem';

export interface FileLink extends Span {
  path: string;
}

const LINK =
  /\]\([ \t]*(?:<([^<>\n]+)>|((?:[^\s()<>]|\([^\s()]*\))+))|^ {0,3}\[(?!\^)[^\]\n]+\]:[ \t]+([^\s<]+)[ \t]*\r?$/dgm;

/** Examples in code are not links. Spaces take their place, so that offsets stay true. */
function withoutCode(markdown: string): string {
  let fence = '';
  const blank = (code: string): string => code.replace(/./g, ' ');
  // Indented text is code unless it belongs to a list.
  const prose = markdown.replace(
    /<!--[^]*?(?:-->|$(?![^]))|(?<=^(?:[^\s\d*+-].*)?\r?\n\r?\n)(?:(?: {4}|\t).*\r?\n?)+/gm,
    blank,
  );
  return prose.replace(/^.+$/gm, (line) => {
    const [, marks = '', rest = ''] = /^[\s>]*(?:[-*+] +|\d+\. +)?(`{3,}|~{3,})(.*)/.exec(line) ?? [];
    const wasInside = fence !== '';
    if (wasInside ? marks.startsWith(fence) && !rest.trim() : !rest.includes('`')) fence = wasInside ? '' : marks;
    return wasInside || fence ? blank(line) : line.replace(/``.*?``|`[^`]*`/g, blank);
  });
}

/** The links to files in a Markdown text, from an offset on. A placeholder such as `{url}` or `$DIR/x` is none. */
export function fileLinks(text: string, from = 0): FileLink[] {
  return [...withoutCode(text.slice(from)).matchAll(LINK)].flatMap(({ indices, 1: angled, 2: plain, 3: defined }) => {
    const target = angled ?? plain ?? defined ?? '';
    const [start = 0, end = 0] = indices?.[1] ?? indices?.[2] ?? indices?.[3] ?? [];
    const link = /[{}$*]|^\.\.\.$/.test(target) ? undefined : parseLink(target.replace(/\?.*/, ''));
    return link?.kind === 'file' ? [{ path: link.path, start: from + start, end: from + end }] : [];
  });
}

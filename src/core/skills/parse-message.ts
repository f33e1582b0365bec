// The reverse of delivery: converts a user message, as the agent reports it, back to chips and the user's text.
import { joinText, textPart, trimDraft, type TextPart } from '../chat/draft';
import { parseLink } from '../links';
import { baseName, isAbsolutePath, joinPath } from '../paths';
import type { Block } from '../protocol';
import type { Content } from '../chat/state';
import { escapeRegExp } from '../values';
import type { Catalog } from './catalog';
import type { LoadedAttachment, Piece } from './delivery';
import type { SkillSyntax } from '../agents/profile';
import { qualifiedName } from './mcp-skill';
import { readSections, removeEscapes, type Section } from './sections';

type Chip = Exclude<Piece, TextPart>;

function pathOf(uri: string): string | undefined {
  const link = parseLink(uri);
  return link?.kind === 'file' ? link.path : undefined;
}

function labelOf(uri: string): string {
  // Skillet's own URIs end with an encoded label.
  return baseName(pathOf(uri.replace(/^skillet:/, 'file:///')) ?? uri);
}

function attachmentOf(block: Block, uri: string, label = labelOf(uri), text?: string): LoadedAttachment {
  return { type: 'attachment', kind: 'file', label, path: pathOf(uri), text, block };
}

function sectionChip({ tag, name, location: uri, server, body: text }: Section): Chip {
  if (tag === 'skill' && server !== undefined)
    return { type: 'skill', name: name.slice(name.lastIndexOf(':') + 1), mcp: { server, uri } };
  if (tag === 'skill') return { type: 'skill', name, ...(isAbsolutePath(uri) && { path: uri }) };
  if (!text) return attachmentOf({ type: 'resource_link', uri, name }, uri, name);
  const original = removeEscapes(text);
  return attachmentOf({ type: 'resource', resource: { uri, text: original } }, uri, name, original);
}

function toPiece(block: Content): Piece {
  switch (block.type) {
    case 'text':
      return textPart(block.text);
    case 'skill':
      return { type: 'skill', name: block.name };
    case 'resource_link':
      return attachmentOf(block, block.uri, block.name);
    case 'resource':
      return attachmentOf(
        block,
        block.resource.uri,
        undefined,
        'text' in block.resource ? block.resource.text : undefined,
      );
    case 'image':
    case 'audio':
      return { type: 'attachment', kind: block.type, label: block.type, block };
    case 'unknown':
      return textPart(`[${block.name}]`);
  }
}

/** Some agents replay a resource as the text that they converted it to. */
function readResources(text: string, { replay }: SkillSyntax): { rest: string; resources: Section[] } {
  if (!replay?.resources) return { rest: text, resources: [] };
  const content = new RegExp(replay.resources.content, 'g');
  const bodies = new Map([...text.matchAll(content)].map(({ groups }) => [groups?.uri ?? '', groups?.text]));
  // Only a file is mentioned as a link. Any other URI stands bare, so only its content says where it ends.
  const bare = [...bodies.keys()].filter((uri) => uri.startsWith('skillet:')).sort((a, b) => b.length - a.length);
  const mention = new RegExp([replay.resources.mention, ...bare.map(escapeRegExp)].join('|'), 'g');
  const resources: Section[] = [];
  const rest = text.replace(content, '').replace(mention, (matched, linked: string | undefined) => {
    const location = linked ?? matched;
    const name = labelOf(location);
    resources.push({ tag: 'attachment', name, location, body: bodies.get(location) ?? '' });
    return `@${name}`;
  });
  // Content without a matching mention may be the user's own text.
  const isAllMentioned = [...bodies.keys()].every((uri) => resources.some(({ location }) => location === uri));
  return isAllMentioned ? { rest, resources } : { rest: text, resources: [] };
}

/** Replaces the first occurrence of a chip's name in the text with the chip. */
function replaceNameWithChip(parts: Piece[], chip: Chip): boolean {
  const pattern =
    chip.type === 'skill'
      ? new RegExp(`(?<![\\w./@$-]|\\w:)${escapeRegExp(qualifiedName(chip))}(?![\\w/-]|[.:]\\w)`)
      : new RegExp(escapeRegExp(`@${chip.label}`));
  for (const [index, part] of parts.entries()) {
    const match = part.type === 'text' ? pattern.exec(part.text) : null;
    if (!match) continue;
    const [before, after] = [match.input.slice(0, match.index), match.input.slice(match.index + match[0].length)];
    parts.splice(index, 1, textPart(before), chip, textPart(after));
    return true;
  }
  return false;
}

export function parseUserMessage(content: readonly Content[], catalog: Catalog): Piece[] {
  const { syntax } = catalog;
  const { invocation, expansion, injectedText } = syntax.replay ?? {};
  const byInvocation = new Map(catalog.skills.toReversed().map((skill) => [skill.invocation, skill]));
  const leadingChips: Chip[] = [];
  const sectionChips: Chip[] = [];

  const takeLeadingInvocations = (text: string): string => {
    const [matched = '', word = ''] = /^\s*(\S+)\s*/.exec(text) ?? [];
    const name = byInvocation.get(word)?.name ?? (invocation && new RegExp(invocation).exec(word)?.[1]);
    if (!name || syntax.position === 'anywhere') return text;
    leadingChips.push({ type: 'skill', name });
    const rest = text.slice(matched.length);
    return syntax.position === 'start, several' ? takeLeadingInvocations(rest) : rest;
  };

  const parseText = (whole: string, isFirst: boolean): Piece[] => {
    let text = injectedText ? whole.replace(new RegExp(injectedText), '') : whole;
    const [expanded, folder] = (isFirst && expansion && new RegExp(expansion).exec(text)) || [];
    if (expanded && folder) {
      const path = joinPath(folder, 'SKILL.md');
      const name = catalog.skills.find((skill) => skill.path === path)?.name ?? baseName(folder);
      leadingChips.push({ type: 'skill', name, path });
      text = text.slice(expanded.length);
    }
    const { rest: userText, sections } = readSections(isFirst ? takeLeadingInvocations(text) : text);
    const { rest, resources } = readResources(userText, syntax);
    sectionChips.push(...[...sections, ...resources].map(sectionChip));
    if (syntax.position !== 'anywhere' || !syntax.triggerPrefix) return [textPart(rest)];
    const trigger = new RegExp(String.raw`(${escapeRegExp(syntax.triggerPrefix)}[\w-]+(?::[\w-]+)*)`);
    return rest.split(trigger).map((word) => {
      const skill = byInvocation.get(word);
      return skill ? { type: 'skill', name: skill.name } : textPart(word);
    });
  };

  const blocks = joinText(content.map(toPiece));
  const firstText = blocks.findIndex(({ type }) => type === 'text');
  const parts = blocks.flatMap((part, index): Piece[] => {
    if (part.type === 'text') return parseText(part.text, index === firstText);
    if (part.type !== 'skill' || index > 0 || catalog.promptCapabilities.skill !== 'leading') return [part];
    leadingChips.push(part);
    return [];
  });

  const pieces = trimDraft(parts.map((part) => (part.type === 'text' ? textPart(removeEscapes(part.text)) : part)));
  const unplaced = [...leadingChips, ...sectionChips].filter((chip) => !replaceNameWithChip(pieces, chip));
  return trimDraft([...unplaced.flatMap((chip) => [chip, textPart(' ')]), ...pieces]);
}

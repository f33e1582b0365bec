import { joinText, textPart, trimDraft, type Attachment, type SkillChip, type TextPart } from '../chat/draft';
import type { Block } from '../protocol';
import type { Catalog, Skill } from './catalog';
import { qualifiedName, skillId } from './mcp-skill';
import { needsOwnBlock, planRoutes, type ChipRoute } from './routes';
import {
  commandEscaper,
  escapeMentions,
  escapeShell,
  mcpSkillSection,
  skillSection,
  triggerEscaper,
  writeSection,
  type Section,
} from './sections';

/** An attachment with its content read. */
export interface LoadedAttachment extends Attachment {
  block: Block;
  /** Sent instead of an embedded resource if the agent does not support those and can read the file itself. */
  link?: Block;
}

export type Piece = TextPart | SkillChip | LoadedAttachment;
export type Delivery = { blocks: Block[] } | { refusal: string };

/** The skills whose bodies `deliver` needs. */
export function skillsSentAsInstructions(chips: readonly ChipRoute[]): Skill[] {
  return skillsWithRoute('instructions', chips);
}

function skillsWithRoute(route: ChipRoute['route'], chips: readonly ChipRoute[]): Skill[] {
  const skills = chips.flatMap((chip) => (chip.route === route && chip.skill ? [chip.skill] : []));
  return [...new Map(skills.map((skill) => [skill.mcp ? skillId(skill) : skill, skill])).values()];
}

function attachmentSection({ label, block }: LoadedAttachment): Section {
  const source = block.type === 'resource' ? block.resource : block;
  const location = ('uri' in source && source.uri) || '';
  return { tag: 'attachment', name: label, location, body: 'text' in source ? source.text : '' };
}

function mapText(block: Block, change: (text: string) => string): Block {
  if (block.type === 'text') return { ...block, text: change(block.text) };
  if (block.type === 'resource_link') return { ...block, name: change(block.name) };
  if (block.type !== 'resource' || !('text' in block.resource)) return block;
  return { ...block, resource: { ...block.resource, text: change(block.resource.text) } };
}

/** Only a chip, or a command that starts the message, may run anything. */
function escaperFor({ syntax, triggers, commands, skills }: Catalog): (text: string) => string {
  if (!syntax.runsCommandsAnywhere) return triggerEscaper(syntax.triggerPrefix, triggers);
  const names = [...commands, ...skills].map(({ name }) => name);
  return commandEscaper(syntax.commandPrefix, names);
}

/**
 * Converts a message to the blocks that make this agent run every skill and see every attachment, or returns why it
 * cannot be sent.
 * `bodies` holds the instructions of `skillsSentAsInstructions`, by local path or, from an MCP server, by `skillId`.
 * `context` follows the message, and has no say in the routes.
 */
export function deliver(
  message: readonly Piece[],
  catalog: Catalog,
  bodies: ReadonlyMap<string, string>,
  context: readonly (TextPart | LoadedAttachment)[] = [],
): Delivery {
  const own = trimDraft(message);
  const { chips, startsWithCommand, refusal } = planRoutes(own, catalog);
  if (refusal) return { refusal };
  if (own.length === 0) return { refusal: 'The message is empty.' };
  const pieces = [...own, ...context];

  const sections: Section[] = [];
  for (const { name, path = '', localPath = '', mcp } of skillsSentAsInstructions(chips)) {
    const source = mcp ? skillId({ name, mcp }) : localPath;
    const body = bodies.get(source);
    if (body === undefined) return { refusal: `The skill ${name} cannot be sent: ${source} could not be read.` };
    sections.push(mcp ? mcpSkillSection(name, mcp, body) : skillSection(name, path, body));
  }

  const { syntax } = catalog;
  const escapeTriggers = escaperFor(catalog);
  const blockSkills = skillsWithRoute('block', chips);
  const inPlace =
    catalog.promptCapabilities.skill === 'none'
      ? syntax.position === 'anywhere'
      : catalog.promptCapabilities.skill === 'inline';
  const leadingSkills = inPlace ? [] : [...blockSkills, ...skillsWithRoute('command', chips)];
  // Most agents run a command only if there is a single text block, so attachments are written into that block.
  const oneTextBlock = blockSkills.length === 0 && (startsWithCommand || leadingSkills.length > 0);

  const routes = chips.values();
  const media: Block[] = [];
  const inlineBlocks = pieces.map((piece, index): Block => {
    if (piece.type === 'text' && index === 0 && startsWithCommand && syntax.runsCommandsAnywhere)
      return textPart(piece.text.replace(/\s[^]*/, escapeTriggers));
    if (piece.type === 'text') return mapText(piece, escapeTriggers);
    if (piece.type === 'attachment') {
      const isSupported = piece.block.type !== 'resource' || catalog.promptCapabilities.embeddedContext;
      const block = isSupported ? piece.block : piece.link;
      const isPasted = syntax.pastesResources && block?.type === 'resource' && !needsOwnBlock(piece);
      const isDropped = syntax.takesOnlyText && block?.type === 'resource_link';
      if (block && !oneTextBlock && !isPasted && !isDropped) return mapText(block, escapeTriggers);
      if (needsOwnBlock(piece)) media.push(piece.block);
      else sections.push(attachmentSection(piece));
      return textPart(escapeTriggers(`@${piece.label}`));
    }
    const { route, skill } = routes.next().value as ChipRoute;
    const gap = needsSpaceBefore(pieces[index + 1]) ? ' ' : '';
    if (inPlace && route === 'block') return { type: 'skill', name: piece.name };
    if (inPlace && route === 'command') return textPart(`${skill.invocation}${gap}`);
    // A chip at the start becomes the invocation. Elsewhere its name stays, so that the sentence is still complete.
    if (index === 0 && leadingSkills.length === 1 && skill === leadingSkills[0]) return textPart('');
    return textPart(`${needsSpaceAfter(pieces[index - 1]) ? ' ' : ''}${qualifiedName(piece)}${gap}`);
  });
  const sectionBlocks = sections.map((section) => {
    const written = escapeTriggers(writeSection(section));
    // A server must not be able to put the user's files in the model's context.
    const isGuarded = section.server !== undefined && syntax.expandsMentions;
    return textPart(`\n\n${isGuarded ? escapeMentions(written) : written}`);
  });
  const body = trimDraft([...inlineBlocks, ...sectionBlocks]).filter(
    (block) => block.type !== 'text' || block.text.trim(),
  );

  if (!oneTextBlock) return { blocks: [...leadingSkills.map(({ name }): Block => ({ type: 'skill', name })), ...body] };
  const text = trimDraft(joinText([...leadingSkills.map(({ invocation }) => textPart(`${invocation} `)), ...body])).map(
    (block) => mapText(block, (value) => escapeShell(value, syntax.shellPrefix)),
  );
  return { blocks: syntax.media === 'before' ? [...media, ...text] : [...text, ...media] };
}

function needsSpaceBefore(next: Piece | undefined): boolean {
  return next !== undefined && (next.type !== 'text' || /^[\w:-]/.test(next.text));
}

function needsSpaceAfter(previous: Piece | undefined): boolean {
  return previous?.type === 'text' && /[\w$/-]$/.test(previous.text);
}

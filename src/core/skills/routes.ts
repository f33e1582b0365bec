import { draftText, trimDraft, type Attachment, type Draft, type SkillChip } from '../chat/draft';
import { findSkill, type Catalog, type Skill } from './catalog';
import type { Blocker } from './predict';

/** Each completes "It cannot be run as a command, because…". */
export const BLOCKERS: Record<Blocker, string> = {
  name: "this agent's syntax cannot name it",
  reserved: 'this agent has a command of the same name',
  duplicate: 'this agent has several skills of that name, and may not run this one',
  conditional: 'this agent holds it back until it works on a matching file',
  encoding: 'its file is not UTF-8, so this agent misreads it',
  edited: 'this agent may still have the text from before it was edited',
  enabledLater: 'it was disabled when this chat started',
};

export type ChipRoute =
  { route: 'block' | 'command' | 'instructions'; skill: Skill } | { route: 'none'; skill?: Skill; reason: string };

export interface RoutePlan {
  /** One for each skill chip, in order. */
  chips: ChipRoute[];
  /** The message starts with one of the agent's commands, typed as text. */
  startsWithCommand: boolean;
  /** Why the message cannot be sent. */
  refusal?: string;
}

/** Media and binary resources cannot be written into text, so they always need a block of their own. */
export function needsOwnBlock({ kind }: Attachment): boolean {
  return kind === 'image' || kind === 'audio' || kind === 'binary';
}

function isReadable({ localPath, mcp }: Skill): boolean {
  return (localPath ?? mcp) !== undefined;
}

function leadingCommand(draft: Draft, catalog: Catalog): string | undefined {
  const [first] = trimDraft(draft);
  const { commandPrefix } = catalog.syntax;
  const word =
    first?.type === 'text' && first.text.startsWith(commandPrefix) ? /^\S+/.exec(first.text)?.[0] : undefined;
  const isListed =
    word &&
    (catalog.commands.some(({ name }) => commandPrefix + name === word) ||
      catalog.skills.some(({ invocation }) => invocation === word));
  return isListed ? word : undefined;
}

function unsupportedAttachmentReason(attachments: Attachment[], { promptCapabilities }: Catalog): string | undefined {
  for (const { kind, label } of attachments) {
    if (kind === 'image' && !promptCapabilities.image) return `This agent does not support images. Remove ${label}.`;
    if (kind === 'audio' && !promptCapabilities.audio) return `This agent does not support audio. Remove ${label}.`;
    if (kind === 'binary' && !promptCapabilities.embeddedContext)
      return `This agent does not support binary files. Remove ${label}.`;
  }
  return undefined;
}

/** Chooses the best available route for each chip. It reads no files, so the composer can show routes while the user types. */
export function planRoutes(draft: Draft, catalog: Catalog): RoutePlan {
  const { syntax } = catalog;
  const chips = draft.filter((part): part is SkillChip => part.type === 'skill');
  const attachments = draft.filter((part): part is Attachment => part.type === 'attachment');
  const skills = chips.map((chip) => findSkill(catalog, chip));
  const command = leadingCommand(draft, catalog);
  const ownBlocks = attachments.filter(needsOwnBlock);
  const blockingAttachment =
    syntax.position === 'anywhere'
      ? undefined
      : ownBlocks.find(({ kind }) => syntax.media === 'nowhere' || (kind === 'binary' && syntax.media === 'before'));
  const needsWhitespace =
    attachments.length > 0 || new Set(skills).size > 1 || /\n|  |\t/.test(draftText(trimDraft(draft)));
  const mayLoseContent =
    (syntax.media === 'untested' && ownBlocks.length > 0) || (syntax.flattensArguments && needsWhitespace);
  const canSendAsInstructions = (skill: Skill): boolean => catalog.instructionsAllowed && isReadable(skill);

  /** Why the agent cannot activate this skill itself, apart from a limit of one skill per message. */
  const activationBlocker = (skill: Skill): string | undefined => {
    if (skill.mcp) return 'it is from an MCP server';
    if (skill.source === 'disk') return 'this agent does not list it';
    if (skill.blocker) return BLOCKERS[skill.blocker];
    if (catalog.isForSteering && skill.source === 'command' && canSendAsInstructions(skill))
      return 'agents run a command only as a turn starts';
    if (skill.source === 'entry' ? catalog.promptCapabilities.skill === 'inline' : syntax.position === 'anywhere')
      return undefined;
    if (command) return `${command} must be at the start of the message`;
    if (skill.source === 'entry') return undefined;
    if (blockingAttachment) return `this agent cannot run a skill together with ${blockingAttachment.label}`;
    // A skill may pass its arguments to a shell.
    if (chips.some(({ mcp }) => mcp) && canSendAsInstructions(skill))
      return "an MCP server's text would become its arguments";
    return mayLoseContent && canSendAsInstructions(skill) ? 'the command might lose part of the message' : undefined;
  };

  const isLimitedToOne =
    catalog.promptCapabilities.skill === 'none'
      ? syntax.position === 'start'
      : catalog.promptCapabilities.skill === 'leading';
  const candidates = skills.filter((skill): skill is Skill => skill !== undefined && !activationBlocker(skill));
  // If only one skill can be activated, prefer one that cannot be sent as instructions.
  const chosen = candidates.find((skill) => !canSendAsInstructions(skill)) ?? candidates[0];

  const routes = chips.map((chip, index): ChipRoute => {
    const skill = skills[index];
    if (!skill)
      return { route: 'none', reason: `This agent does not currently offer the skill ${chip.name}. Remove its chip.` };
    const cause =
      activationBlocker(skill) ??
      (isLimitedToOne && skill !== chosen ? 'this agent supports only one skill per message' : undefined);
    if (!cause) return { route: skill.source === 'entry' ? 'block' : 'command', skill };
    if (canSendAsInstructions(skill)) return { route: 'instructions', skill };
    const noFallback = isReadable(skill)
      ? 'sending skills as instructions is turned off'
      : 'Skillet cannot read its file';
    return { route: 'none', skill, reason: `The skill ${skill.name} cannot be sent: ${cause}, and ${noFallback}.` };
  });

  const refusal =
    routes.find((chip) => chip.route === 'none')?.reason ??
    unsupportedAttachmentReason(attachments, catalog) ??
    (command && blockingAttachment
      ? `This agent cannot run ${command} together with ${blockingAttachment.label}. Send them separately.`
      : undefined);
  return { chips: routes, startsWithCommand: command !== undefined, refusal };
}

/** Describes a chip's route to the user. */
export function describeRoute(chip: ChipRoute): string {
  switch (chip.route) {
    case 'block':
      return 'Sent as a skill block';
    case 'command':
      return "Sent as the agent's own command";
    case 'instructions':
      if (chip.skill.mcp) return `Sent as instructions from the MCP server ${chip.skill.mcp.server}, if you approve it`;
      return "Sent as instructions, which skips the agent's own activation (allowed tools, arguments)";
    case 'none':
      return chip.reason;
  }
}

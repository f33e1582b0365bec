import { draftText, type Draft } from '../chat/draft';
import { escapeRegExp } from '../values';
import type { Catalog } from './catalog';

/** Whether sending the draft depends on the agent's list of skills and commands. */
export function needsSkillList(draft: Draft, { syntax }: Catalog): boolean {
  const { commandPrefix, triggerPrefix } = syntax;
  const mayInvoke = (text: string): boolean =>
    text.startsWith(commandPrefix) || (triggerPrefix !== undefined && text.includes(triggerPrefix));
  return draft.some((part) => part.type === 'skill' || (part.type === 'text' && mayInvoke(part.text)));
}

/** A command takes all that follows for its arguments. A path such as /tmp/out.log is none. */
export function startsLikeCommand(draft: Draft, { syntax, commands }: Catalog): boolean {
  const [word = ''] = draftText(draft).trimStart().split(/\s/, 1);
  const name = word.slice(syntax.commandPrefix.length);
  return (
    word.startsWith(syntax.commandPrefix) && (!/[/.]/.test(name) || commands.some((command) => command.name === name))
  );
}

/** Agents make a title from the first prompt as they received it, with its prefixes and sections. */
export function hasPromptSyntax(title: string, { syntax }: Catalog): boolean {
  if (title.startsWith(syntax.commandPrefix) || /[<\u2060]/.test(title)) return true;
  const trigger = syntax.triggerPrefix && escapeRegExp(syntax.triggerPrefix);
  return trigger !== undefined && new RegExp(String.raw`^${trigger}|\s${trigger}\w`).test(title);
}

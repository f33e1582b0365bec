// The divider at which a chat continues with another agent.
import { html, nothing, type TemplateResult } from 'lit';
import { isBlank, textPart, type SkillChip } from '../../src/core/chat/draft';
import { pendingHandover } from '../../src/core/chat/handover';
import type { ChatState } from '../../src/core/chat/patches';
import type { HandoverRow } from '../../src/core/chat/state';
import { rowText } from '../../src/core/chat/text';
import { skillId } from '../../src/core/skills/mcp-skill';
import { chipButton } from '../chips';
import { button, iconButton, link } from '../controls';
import { act } from '../host';

const LIST = new Intl.ListFormat('en');

function skillChip(skill: SkillChip, canRemove: boolean): TemplateResult {
  const { name, localPath: path, mcp } = skill;
  const remove = (): void => act({ type: 'leaveOutSkill', name: skillId(skill) });
  return html`<span class="handover-skill"
    >${chipButton({ type: 'skill', name, path, mcp }, path ?? skillId(skill))}${canRemove ? iconButton('close', `Leave out ${name}`, remove) : nothing}</span
  >`;
}

/** The button is about to be removed, and focus must not be lost with it. */
function sendNext({ from }: HandoverRow): void {
  document.querySelector<HTMLElement>('skillet-composer')?.focus();
  act({ type: 'send', draft: [textPart(`Continue where ${from} left off.`)] });
}

export function renderHandover(row: HandoverRow, chat: ChatState): TemplateResult {
  const isPending = pendingHandover(chat) === row;
  const { to, sinceId, included, unsentSkills } = row;
  const leftOut = [...row.leftOut, ...unsentSkills.map((name) => `the skill ${name}`)];
  const open = (): void => act({ type: 'openHandover', rowId: row.id });
  const skills = row.skills.filter((skill) => !unsentSkills.includes(skillId(skill)));
  const what = `${sinceId ? 'what it missed: ' : ''}${LIST.format(included) || 'nothing new'}`;
  const { turn, draft, connection } = chat.fields;
  const canContinue = isPending && turn === 'idle' && isBlank(draft) && connection.phase !== 'failed';
  const details = html`<p>
      ${isPending ? `With your next message, ${to} gets` : `${to} got`} ${what}.
      ${link(isPending ? 'Preview' : 'Show', `Open the text for ${to}`, open)}
    </p>
    ${skills.length > 0 ? html`<p>Skills: ${skills.map((skill) => skillChip(skill, isPending))}</p>` : nothing}
    ${leftOut.length > 0 ? html`<p>Left out: ${LIST.format(leftOut)}.</p>` : nothing}`;
  return html`<div class="handover" role="group" aria-label=${rowText(row, chat)}>
    <div class="handover-title"><span data-section="0">${rowText(row, chat)}</span></div>
    ${isPending || row.sentText ? details : nothing}
    ${canContinue ? html`<div class="buttons">${button('Continue the Task', () => sendNext(row), 'primary')}</div>` : nothing}
  </div>`;
}

import { html, nothing, type TemplateResult } from 'lit';
import type { Attachment, Chip, Draft } from '../src/core/chat/draft';
import { findSkill, type Catalog } from '../src/core/skills/catalog';
import { describeSkill } from '../src/core/skills/describe';
import { isMcpChip } from '../src/core/skills/mcp-skill';
import { icon } from './controls';
import { act } from './host';
import type { IconName } from './icon-names';

const ATTACHMENTS: Record<Attachment['kind'], { icon: IconName; noun: string }> = {
  file: { icon: 'file', noun: 'File' },
  folder: { icon: 'folder', noun: 'Folder' },
  selection: { icon: 'selection', noun: 'Selection' },
  symbol: { icon: 'symbol-method', noun: 'Symbol' },
  problems: { icon: 'warning', noun: 'Workspace' },
  image: { icon: 'file-media', noun: 'Image' },
  audio: { icon: 'unmute', noun: 'Audio' },
  comment: { icon: 'comment', noun: 'Comment on' },
  binary: { icon: 'file-binary', noun: 'File' },
  terminal: { icon: 'terminal', noun: 'Output of' },
  changes: { icon: 'git-compare', noun: 'Uncommitted' },
  commit: { icon: 'git-commit', noun: 'Commit' },
  editors: { icon: 'files', noun: 'Open' },
  chat: { icon: 'comment-discussion', noun: 'Chat' },
};

export function chipDisplay(chip: Chip): { icon: IconName; text: string; name: string; server?: string } {
  if (isMcpChip(chip)) {
    const { server } = chip.mcp;
    return { icon: 'plug', text: chip.name, name: `Skill ${chip.name}, ${server} MCP server`, server };
  }
  if (chip.type === 'skill') return { icon: 'sparkle', text: chip.name, name: `Skill ${chip.name}` };
  return { icon: ATTACHMENTS[chip.kind].icon, text: chip.label, name: `${ATTACHMENTS[chip.kind].noun} ${chip.label}` };
}

export function openChip(chip: Chip): void {
  act(chip.type === 'skill' ? { type: 'openSkill', chip } : { type: 'openAttachment', attachment: chip });
}

export function chipHover(chip: Chip, catalog: Catalog): string {
  const skill = chip.type === 'skill' ? findSkill(catalog, chip) : undefined;
  if (chip.type === 'attachment' && chip.comment) return `${chip.comment.body}\n\n${chip.path ?? chip.text}`;
  return skill ? describeSkill(skill) : (chip.path ?? chipDisplay(chip).name);
}

export function chipButton(
  chip: Chip,
  hover: string,
  onClick = (): void => openChip(chip),
  suffix = '',
): TemplateResult {
  const display = chipDisplay(chip);
  // prettier-ignore
  return html`<button type="button" class="chip chip-${chip.type}" aria-label=${display.name + suffix} title=${hover} @click=${onClick}>${icon(display.icon)}<span class="chip-text">${display.text}</span>${display.server === undefined ? nothing : html`<span class="chip-server"> ${display.server}</span>`}</button>`;
}

export function renderDraft(draft: Draft, catalog: Catalog): unknown[] {
  return draft.map((part) => (part.type === 'text' ? part.text : chipButton(part, chipHover(part, catalog))));
}

import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Distrust } from '../../core/agents/discovery';
import { splitLines } from '../../core/line-edits';
import { baseName, shortPath, type PathContext } from '../../core/paths';
import type { Fix } from '../../core/skills/fixes';
import { pluralize } from '../../core/values';
import type { Chat } from '../../host/chat/chat';
import { renameWithRetry } from '../../host/fs/write-atomically';
import type { Host } from '../../host/host';
import { agentTitle } from '../../host/settings/settings';
import { applySetting } from '../../host/skills/apply-setting';
import type { ChatCommands } from '../chat/chat-commands';
import { readText, writeText } from '../ports/documents';
import { confirm, showInfo } from '../ports/notifications';
import { openLocalFile } from '../ports/open-file';
import { linkOrCopy } from './share-skill';

const UTF8_BOM = Buffer.from('\uFEFF');

export function fixLabel(fix: Fix, pathContext: PathContext): string {
  switch (fix.kind) {
    case 'replaceLine':
      return 'Add the quotes';
    case 'edit':
      return 'Edit the file';
    case 'renameFile':
      return 'Rename it to SKILL.md';
    case 'renameFolder':
      return `Rename its folder to ${fix.name}`;
    case 'removeBom':
      return 'Remove the mark';
    case 'link':
      return `Link it into ${shortPath(fix.into, pathContext)}`;
    case 'newChat':
      return 'Start a new chat';
    case 'restart':
      return 'Restart the agent';
    case 'enable':
      return fix.setting.edit ? 'Turn it on' : `Open ${baseName(fix.setting.file)}`;
    case 'trust':
      return 'Trust the folder…';
  }
}

export class SkillFixes {
  constructor(
    private readonly host: Pick<Host, 'chats' | 'skills' | 'settings'>,
    private readonly chatCommands: Pick<ChatCommands, 'newChat'>,
  ) {}

  /** `path` is the skill's file, and `chat` gives the folder that the fix is for. */
  async apply(fix: Fix, path: string, agentId: string, chat: Chat): Promise<void> {
    await this.change(fix, path, agentId, chat);
  }

  /** Without a `cause`, the folder is trusted already and only the restart is missing. */
  async trustFolder(cause: Distrust['cause'] | undefined, agentId: string, chat: Chat): Promise<void> {
    const { cwd, pathContext } = chat.state.fields;
    const title = agentTitle(this.host.settings(), agentId);
    if (cause && 'variable' in cause)
      return void showInfo(`Remove the variable ${cause.variable} from the environment of ${title}, and restart it.`);
    const detail = [
      cause &&
        `Skillet adds it to ${shortPath(cause.file, pathContext)}. ${title} then loads the folder's own settings and skills, which can run commands.`,
      `${title} restarts, which interrupts any turn that it is working on.`,
    ];
    if (!(await confirm(`Let ${title} trust ${cwd}?`, 'Trust Folder', { detail: detail.filter(Boolean).join(' ') })))
      return;
    if (cause?.edit) await applySetting(cause.file, cause.edit);
    await this.host.skills.rediscover();
    await this.host.chats.restartAgent(agentId);
  }

  private async restart(agentId: string): Promise<void> {
    const { chats } = this.host;
    const working = chats.all.filter(({ state: { fields } }) => fields.agentId === agentId && fields.turn !== 'idle');
    const detail = `This interrupts ${pluralize(working.length, 'chat')} that it is working in.`;
    const title = agentTitle(this.host.settings(), agentId);
    if (working.length === 0 || (await confirm(`Restart ${title}?`, 'Restart', { detail })))
      await chats.restartAgent(agentId);
  }

  private async change(fix: Fix, path: string, agentId: string, chat: Chat): Promise<void> {
    switch (fix.kind) {
      case 'replaceLine': {
        const text = await readText(path);
        const lines = splitLines(text);
        // Unsaved edits may have moved the line since the file was scanned.
        const isInPlace = lines[fix.line - 1]?.startsWith(fix.text.slice(0, fix.text.indexOf(':') + 1));
        if (isInPlace) await writeText(path, lines.with(fix.line - 1, `${fix.text}\n`).join(''), text);
        return openLocalFile(path, { line: fix.line });
      }
      case 'edit':
        return openLocalFile(path, { line: fix.line });
      case 'renameFile':
        return renameWithRetry(path, join(dirname(path), 'SKILL.md'));
      case 'renameFolder': {
        const target = join(dirname(path), '..', fix.name);
        if (existsSync(target)) throw new Error(`${target} already exists.`);
        return renameWithRetry(dirname(path), target);
      }
      case 'removeBom': {
        const bytes = await readFile(path);
        return bytes.indexOf(UTF8_BOM) === 0 ? writeFile(path, bytes.subarray(UTF8_BOM.length)) : undefined;
      }
      case 'link':
        return linkOrCopy(path, fix, chat.state.fields.pathContext);
      case 'newChat':
        return this.chatCommands.newChat(agentId);
      case 'restart':
        return this.restart(agentId);
      case 'enable':
        return fix.setting.edit ? applySetting(fix.setting.file, fix.setting.edit) : openLocalFile(fix.setting.file);
      case 'trust':
        return this.trustFolder(fix.setting, agentId, chat);
    }
  }
}

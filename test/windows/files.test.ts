import { existsSync, lstatSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { renameWithRetry, writeAtomically } from '../../src/host/fs/write-atomically';
import { linkSkill } from '../../src/host/skills/link-skill';
import { agentEdit, read, turn } from '../support/edits';
import { tempFolder, write, writeSkill } from '../support/files';
import { ask, chatWith, Host, lines, nextRequest, skillNames } from '../support/host';
import { project } from '../support/review';
import { lock } from './support';

/** VS Code spells a drive letter in lower case, and most agents in upper case. */
const asEditorSpells = (path) => path[0].toLowerCase() + path.slice(1);
const inEditorFolder = (files, options = {}) =>
  project(files, options, {}, (host) => (host.roots = [asEditorSpells(host.workspace)]));

describe('drive letters and case', () => {
  const spellings: [string, (path: string) => string][] = [
    ['an upper-case drive', (path) => path],
    ['forward slashes', (path) => path.replaceAll('\\', '/')],
    ['upper case', (path) => path.toUpperCase()],
  ];

  test.each(spellings)('a path with %s is read and written without a question, as one file', async (_name, spell) => {
    const context = await inEditorFolder({ 'src/Main.txt': 'one\r\n' }, { version: 1 });
    const path = context.at('src/Main.txt');
    await turn(context, async (session) => {
      const { content } = await session.request('fs/read_text_file', { path: spell(path) });
      await session.request('fs/write_text_file', { path: spell(path), content: `${content}two\r\n` });
      agentEdit(session, asEditorSpells(path), (text) => `${text}three\r\n`);
    });
    expect(await context.listed()).toEqual(['modified src\\Main.txt +2 -0']);
    await context.undoAll();
    expect([read(path), readdirSync(context.at('src'))]).toEqual(['one\r\n', ['Main.txt']]);
  });

  test('a write to a folder whose name only starts like the workspace needs consent', async () => {
    const { host, agent, chat } = await chatWith({ version: 1 });
    const path = `${host.workspace.toUpperCase()}2\\a.txt`;
    const written = agent.session.request('fs/write_text_file', { path, content: 'x' }).catch((error) => error.message);
    chat.answer((await nextRequest(chat)).id, { action: 'choose', optionId: 'reject' });
    expect([await written, existsSync(path)]).toEqual([expect.stringContaining('outside the workspace'), false]);
  });
});

describe('locked files', () => {
  test('a write waits for a file that is open for a moment', async () => {
    const folder = tempFolder();
    const path = write(folder, 'a.json', 'old');
    const unlock = await lock(path);
    expect(() => renameSync(write(tempFolder(), 'other', ''), path)).toThrow(/EPERM|EBUSY/);
    const written = writeAtomically(path, 'new');
    await expect
      .poll(() => readdirSync(folder).map((name) => name === 'a.json' || read(join(folder, name))))
      .toContain('new');
    await unlock();
    await written;
    expect([read(path), readdirSync(folder)]).toEqual(['new', ['a.json']]);
  });

  test('a file that stays open is left as it was, with no temporary file', async () => {
    const folder = tempFolder();
    const unlock = await lock(write(folder, 'a.json', 'old'));
    await expect(writeAtomically(join(folder, 'a.json'), 'new')).rejects.toThrow(/EPERM|EBUSY/);
    await unlock();
    expect([read(join(folder, 'a.json')), readdirSync(folder)]).toEqual(['old', ['a.json']]);
  });

  test('a move goes on waiting after a write has given up', async () => {
    const folder = tempFolder();
    const path = write(folder, 'download', 'old');
    const unlock = await lock(path);
    const moved = renameWithRetry(path, join(folder, 'installed'));
    for (const text of ['one', 'two']) await expect(writeAtomically(path, text)).rejects.toThrow(/EPERM|EBUSY/);
    await unlock();
    await moved;
    expect(readdirSync(folder)).toEqual(['installed']);
  });

  test('undo names a locked file, undoes the others, and undoes that one later', async () => {
    const context = await inEditorFolder({ 'a.txt': 'a\r\n', 'b.txt': 'b\r\n' });
    const paths = ['a.txt', 'b.txt'].map(context.at);
    await turn(context, (session) => paths.forEach((path) => agentEdit(session, path, () => 'changed\r\n')));
    await context.listed();
    const ids = context.ids();
    const unlock = await lock(paths[0]);
    const outcome = await context.chat.review.undo(ids);
    await unlock();
    expect(outcome.failures).toEqual([{ path: asEditorSpells(paths[0]), reason: expect.stringContaining('locked') }]);
    expect(paths.map(read)).toEqual(['changed\r\n', 'b\r\n']);
    await context.undoAll();
    expect(paths.map(read)).toEqual(['a\r\n', 'b\r\n']);
  });
});

describe('undo', () => {
  test('restores CRLF text and removes a new file with its folders, after a reload', async () => {
    const context = await inEditorFolder({ 'a.txt': '1\r\n2\r\n' });
    await turn(context, (session) => {
      agentEdit(session, context.at('a.txt'), (text) => text.replace('2', 'two'));
      agentEdit(session, context.at('new folder/é/b.txt'), () => 'b\r\n');
    });
    await context.host.shutDown();
    const window = Object.assign(context.host.twin(), { roots: context.host.roots });
    const chat = await window.load(context.chat.id);
    expect(await context.listed(chat)).toEqual(['modified a.txt +1 -1', 'added new folder\\é\\b.txt +1 -0']);
    await context.undoAll(chat);
    expect([read(context.at('a.txt')), readdirSync(context.host.workspace)]).toEqual(['1\r\n2\r\n', ['a.txt']]);
  });
});

describe('stored chats', () => {
  test('a chat continues after a reload, and stays one file', async () => {
    const { host, chat } = await chatWith();
    await ask(chat, 'One');
    await host.shutDown();
    const second = host.twin();
    await ask(await second.start(await second.load(chat.id)), 'Two');
    await second.shutDown();
    expect(lines(await host.twin().load(chat.id))).toEqual(['user: One', 'agent: Done.', 'user: Two', 'agent: Done.']);
    expect(readdirSync(join(host.storage, 'chats')).filter((name) => name.endsWith('.jsonl'))).toHaveLength(1);
  });

  test('a message is kept although another program has the earlier file open', async () => {
    const { host, chat } = await chatWith();
    await ask(chat, 'One');
    await host.shutDown();
    const second = host.twin();
    const loaded = await second.load(chat.id);
    const unlock = await lock(await second.history.pathOf(chat.id));
    await ask(await second.start(loaded), 'Two');
    await second.shutDown();
    await unlock();
    expect(lines(await host.twin().load(chat.id))).toEqual(['user: One', 'agent: Done.', 'user: Two', 'agent: Done.']);
  });
});

describe('skills without links', () => {
  test('a shared skill is a junction, or a whole copy where none can be made, and replaces nothing', async () => {
    const root = tempFolder();
    writeSkill(root, 'alpha');
    write(root, '.agents/skills/alpha/references/guide.md', 'Guide');
    const [source, into] = [join(root, '.agents/skills/alpha'), join(root, '.claude/skills')];
    const how = await linkSkill(source, into, 'alpha');
    expect(how).toBe(lstatSync(join(into, 'alpha')).isSymbolicLink() ? 'linked' : 'copied');
    expect(readFileSync(join(into, 'alpha/references/guide.md'), 'utf8')).toBe('Guide');
    write(into, 'Mine/SKILL.md', 'Mine');
    await expect(linkSkill(source, into, 'mine')).rejects.toThrow('already exists');
    expect(read(join(into, 'Mine/SKILL.md'))).toBe('Mine');
  });

  test("a project's skill and a library's skill both reach the agent", async () => {
    const host = new Host();
    writeSkill(host.workspace, 'alpha');
    writeSkill(host.home, 'beta', 'My Skills');
    host.settings.skillFolders = ['~\\My Skills'];
    const agent = await host.fake({ version: 1 });
    const chat = await host.newChat();
    await expect.poll(() => skillNames(chat).sort()).toEqual(['alpha', 'beta']);
    await ask(
      chat,
      ['alpha', 'beta'].map((name) => ({ type: 'skill', name })),
    );
    expect(JSON.stringify(agent.prompts)).toMatch(/BODY_ALPHA.*BODY_BETA/);
  });
});

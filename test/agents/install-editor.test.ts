// Installing, updating, restoring and removing skills in the real editor. The tests build on each other.
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { CLAUDE } from '../support/catalogs';
import { write } from '../support/files';
import { Repositories, skillText } from '../support/skill-sources';
import { useEditor } from '../support/use-editor';

const requests: string[] = [];
let openSockets = 0;
/** The directory, and a git server that never answers. */
const server = createServer((request, response) => {
  requests.push(request.url);
  if (request.url.startsWith('/search'))
    return response.end(JSON.stringify({ skills: [{ name: 'triage', source: 'acme/skills', installs: 1200 }] }));
  openSockets++;
  request.socket.on('close', () => openSockets--);
});
await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
const url = `http://127.0.0.1:${(server.address() as any).port}`;
afterAll(() => server.close().closeAllConnections());

const notes = (body) => skillText('notes', body, 'allowed-tools: Bash(git log *) Read\n');
let repositories: Repositories;
const suite = useEditor(
  ({ profile }) => {
    repositories = new Repositories(join(profile.folder, 'repositories'), profile.home);
    repositories.commit({
      'skills/notes/SKILL.md': notes(`Read [the style](style.md).${String.fromCodePoint(0xe0068, 0xe0069)}`),
      'skills/notes/scripts/collect.sh': '#!/bin/sh\ngit log \u202E--oneline\n',
      'skills/triage/SKILL.md': skillText('triage'),
    });
    repositories.commit({ 'review/SKILL.md': skillText('review') }, 'library');
    return { claude: { name: CLAUDE, capabilities: {} } };
  },
  {
    settings: { 'skillet.editorContext': false, 'skillet.skillSearchUrl': `${url}/search` },
    async open(editor) {
      await editor.open();
      await editor.setSidebarWidth(380);
      await editor.command('Skillet: Focus on Skills View');
    },
  },
);

const read = (path) => readFileSync(join(suite.editor.workspace, path), 'utf8');
const row = (label) =>
  suite.editor.page.getByRole('tree', { name: 'Skills' }).getByRole('treeitem').filter({ hasText: label });
const option = (label) => suite.editor.quickPick.locator('.monaco-list-row:visible').filter({ hasText: label });
const picture = (name) => suite.editor.page.screenshot({ path: `test-results/install-${name}.png` });
const NOTES = '.agents/skills/notes/SKILL.md';

async function enterSource(text, item) {
  const { editor } = suite;
  await editor.command('Skillet: Install Skill');
  await editor.quickPick.getByPlaceholder('Enter owner/repo').fill(text);
  await option(item).waitFor();
}

async function fromRow(label, button) {
  await row(label).first().hover();
  await row(label).first().getByRole('button', { name: button }).click();
}

test('a skill is previewed, read and installed by keyboard, and its chip works at once', async () => {
  const { editor, agents } = suite;
  const { keyboard } = editor.page;
  await enterSource('acme/skills', 'Install from acme/skills');
  await keyboard.press('Enter');
  await option('triage').waitFor();
  await picture('choose');
  await keyboard.press('ArrowDown');
  await keyboard.press('Enter');
  await option('Install in This Project').waitFor();
  await editor.shows(/allowed-tools:\sBash\(git\slog\s\*\)\sRead/);
  await editor.shows(/style.md\sdoes\snot\sexist/);
  await picture('preview');

  await editor.pickByKeys('Open a File');
  await editor.pickByKeys('collect.sh');
  await editor.shows('<U+202E>--oneline');
  await editor.page.locator('.statusbar').getByText('Install Skill: Continue').waitFor();
  await picture('file');
  expect(readdirSync(editor.workspace)).toEqual([]);
  await editor.command('View: Close Editor', /^View: Close Editor$/);
  await editor.pickByKeys('Install in This Project');

  await editor
    .notification('Installed notes in .agents/skills.')
    .getByRole('button', { name: 'Insert into Chat' })
    .click();
  expect(read('.claude/skills/notes/SKILL.md')).toContain('Read [the style]');
  await editor.activeTab.waitFor({ state: 'detached' });
  await row('notesacme/skills').waitFor();
  await expect.poll(() => editor.chat.draft()).toContain('[notes]');
  await picture('installed');
  let prompt;
  agents.claude.onPrompt = (session, blocks) => ((prompt = blocks), session.say('Done.'));
  await editor.chat.send();
  await editor.chat.reply('Done.');
  expect(JSON.stringify(prompt)).toContain('Read [the style]');
});

test('the directory is contacted only when Search is chosen, and a result installs for the user', async () => {
  const { editor } = suite;
  await enterSource('bug triage', 'for "bug triage"');
  expect(requests).toEqual([]);
  await editor.page.keyboard.press('Enter');
  await option('acme/skills · 1,200 installs').click();
  await editor.pickByKeys('Install for All My Projects');
  await editor.notification('Installed triage in ~/.agents/skills.').waitFor();
  expect(requests).toEqual(['/search?q=bug+triage&limit=20']);
  expect(existsSync(join(editor.profile.home, '.claude/skills/triage/SKILL.md'))).toBe(true);
});

test('Cancel ends a fetch', async () => {
  const { editor } = suite;
  await enterSource(`${url}/slow.git`, 'Install from');
  await editor.page.keyboard.press('Enter');
  await expect.poll(() => openSockets).toBe(1);
  await editor.notification('Reading').getByRole('button', { name: 'Cancel' }).click();
  await expect.poll(() => openSockets).toBe(0);
});

test('Update Skills shows the diff, and overwrites local edits only after a question of their own', async () => {
  const { editor } = suite;
  await editor.reload();
  write(editor.workspace, NOTES, notes('My own words.'));
  repositories.commit({
    'skills/notes/SKILL.md': notes('Version two.'),
    'skills/triage/SKILL.md': skillText('triage', 'Newer.\u200B'),
  });
  await editor.command('Skillet: Update Skills');
  await editor.shows('Newer.<U+200B>');
  await option('Update triage').waitFor();
  await picture('update');
  await editor.pickByKeys('Read the Diff');
  await editor.page.locator('.statusbar').getByText('Update Skills: Continue').waitFor();
  await editor.command('Skillet: Update Skills');
  await editor.pickByKeys('Update triage');
  await editor.notification('Updated triage. The local edits in notes were kept.').waitFor();
  expect(read(NOTES)).toContain('My own words.');
  await editor.activeTab.waitFor({ state: 'detached' });

  await fromRow('notesacme/skills', 'Update');
  await editor.pickByKeys('Overwrite Local Edits');
  await editor.page.getByRole('dialog').getByRole('button', { name: 'Overwrite' }).click();
  await expect.poll(() => read(NOTES)).toContain('Version two.');
  await editor.activeTab.waitFor({ state: 'detached' });
});

test('a missing skill is listed and restored, and Remove deletes it with its link and its entry', async () => {
  const { editor } = suite;
  for (const name of ['.agents', '.claude']) rmSync(join(editor.workspace, name), { recursive: true });
  await editor.command('Skillet: Update Skills');
  await editor.pickByKeys('Read the Preview');
  await editor.shows(/Scripts:\sscripts\/collect.sh/);
  await editor.page.locator('.statusbar').getByText('Update Skills: Continue').click();
  await option('Update notes').waitFor();
  await editor.page.keyboard.press('Escape');
  await editor.activeTab.waitFor({ state: 'detached' });
  await row('not installed').click();
  await editor.pickByKeys('Restore notes');
  await editor.notification('Restored notes.').waitFor();
  expect(read('.claude/skills/notes/SKILL.md')).toContain('Version two.');
  await fromRow('notesacme/skills', 'Remove');
  await editor.page.getByRole('dialog').getByText('.claude/skills/notes').waitFor();
  await picture('remove');
  await editor.page.getByRole('dialog').getByRole('button', { name: 'Remove' }).click();
  await editor.notification('Removed notes.').waitFor();
  await row('notes').waitFor({ state: 'detached' });
  expect([readdirSync(join(editor.workspace, '.claude/skills')), JSON.parse(read('skills-lock.json')).skills]).toEqual([
    [],
    {},
  ]);
});

test("a file opens from the preview while the list stays, and Escape at the diff keeps the user's own skill", async () => {
  const { editor } = suite;
  write(editor.workspace, NOTES, notes('Written here.'));
  await enterSource('acme/skills@notes', 'Install from');
  await editor.page.keyboard.press('Enter');
  await option('Install in This Project').waitFor();
  await editor.page
    .locator('.detected-link')
    .last()
    .click({ modifiers: ['ControlOrMeta'] });
  await editor.shows('#!/bin/sh');
  await editor.choose('Install in This Project');
  await editor.shows(/Written\shere/);
  await option('Replace notes and Overwrite Local Edits').waitFor();
  await picture('replace');
  await editor.page.keyboard.press('Escape');
  await editor.activeTab.waitFor({ state: 'detached' });
  expect([read(NOTES), JSON.parse(read('skills-lock.json')).skills]).toEqual([notes('Written here.'), {}]);
  rmSync(join(editor.workspace, '.agents'), { recursive: true });
});

test('a skill is chosen by typing its name, and a reload during the preview leaves no download', async () => {
  const { editor } = suite;
  const downloads = () => readdirSync(tmpdir()).filter((name) => name.startsWith('skillet-install-'));
  const isCopy = (name) => existsSync(join(tmpdir(), name, 'only-previewed'));
  repositories.commit({ 'a/SKILL.md': skillText('only-previewed'), 'b/SKILL.md': skillText('other') }, 'pair');
  await enterSource('acme/pair', 'Install from');
  await editor.page.keyboard.press('Enter');
  await option('other').waitFor();
  await editor.page.keyboard.type('only');
  await editor.page.keyboard.press('Enter');
  await editor.pickByKeys('Read the Preview');
  await editor.page.locator('.statusbar').getByText('Install Skill: Continue').waitFor();
  expect(downloads().filter(isCopy)).toHaveLength(1);
  await editor.reload();
  await expect.poll(() => downloads().filter(isCopy)).toEqual([]);
});

test('a library that is a git URL is listed under that URL, and is updated from its row', async () => {
  const { editor } = suite;
  editor.setWorkspaceSettings({ 'skillet.skillFolders': ['https://github.com/acme/library'] });
  await row('review').waitFor();
  repositories.commit({ 'deploy/SKILL.md': skillText('deploy') }, 'library');
  await fromRow('acme/library', 'Update');
  await editor.shows(/name:\sdeploy/);
  await editor.pickByKeys('Update the library');
  await row('deploy').waitFor();
  await picture('library');
  await editor.page.locator('.statusbar').getByRole('button', { name: 'No Problems' }).waitFor();
});

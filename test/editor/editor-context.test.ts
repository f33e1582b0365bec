import { join } from 'node:path';
import { expect, test } from 'vitest';
import { manifest } from '../../scripts/lib/project';
import { skill, text } from '../support/drafts';
import { commandEntry, skillEntry } from '../support/fake-agent';
import { write } from '../support/files';
import { git } from '../support/review';
import { begin, useEditor } from '../support/use-editor';

const suite = useEditor(
  ({ workspace }) => {
    const cell = (source) => ({ cell_type: 'code', source, metadata: {}, outputs: [], execution_count: null });
    const files = {
      'notes.txt': 'one\ntwo\nthree\n',
      'broken.json': '{ "a": }',
      'book.ipynb': JSON.stringify({
        cells: [cell('first'), cell('second')],
        metadata: {},
        nbformat: 4,
        nbformat_minor: 2,
      }),
      '.gitignore': 'out\n.vscode\n',
      'src/app-config.txt': '',
      'a/index.txt': '',
      'b/index.txt': '',
    };
    for (const [name, content] of Object.entries(files)) write(workspace, name, content);
    for (let index = 0; index < 25; index++) write(workspace, `out/config${index}.txt`, 'SECRET');
    git(workspace, 'init');
    git(workspace, 'add', '--all');
    git(workspace, 'commit', '-m', 'Add the notes');
    write(workspace, 'a/index.txt', 'UNCOMMITTED\n');
    return { agent: { commands: [skillEntry('alpha'), commandEntry('compact')] } };
  },
  { settings: { 'terminal.integrated.gpuAcceleration': 'off' } },
);
const uri = (name) => `file://${join(suite.editor.workspace, name)}`;
const resource = (url, content) => ({ type: 'resource', resource: { uri: url, text: content } });
const contextChip = (label = '') => suite.editor.chat.button(new RegExp(`^Editor context: ${label}`));

async function keys(...sequence) {
  for (const key of sequence) await suite.editor.page.keyboard.press(key);
}

/** The prompt that the agent gets because of `action`. */
async function promptAfter(action) {
  const { prompts } = suite.agents.agent;
  const count = prompts.length;
  await action();
  await expect.poll(() => prompts.length).toBe(count + 1);
  await suite.editor.chat.reply('Done.');
  return prompts.at(-1);
}

const promptFor = (words) => promptAfter(() => suite.editor.chat.send(words));

test('the active file or selection goes with a message once, unless it is left out, ignored or turned off', async () => {
  const { editor, chat } = await begin(suite, 'agent');
  await editor.openFile('notes.txt');
  await contextChip('notes.txt$').waitFor();
  expect(await promptFor('Why?')).toEqual([
    text('Why?\n\nOpen in the editor: '),
    { type: 'resource_link', name: 'notes.txt', uri: uri('notes.txt') },
  ]);
  await editor.openFile('notes.txt');
  await keys('Shift+ArrowDown', 'Shift+End');
  await contextChip('notes.txt:1-2').waitFor();
  expect(await promptFor('/compact now')).toEqual([text('/compact now')]);
  await contextChip().click();
  expect(await promptFor('Left out')).toEqual([text('Left out')]);
  await contextChip().click();
  expect(await promptFor('$alpha it')).toEqual([
    skill('alpha'),
    text(' it\n\nSelected in the editor: '),
    resource(uri('notes.txt#L1-L2'), 'one\ntwo'),
  ]);
  await chat.log.getByRole('button', { name: 'Selection notes.txt:1-2' }).waitFor();
  expect(await promptFor('Again')).toEqual([text('Again')]);

  await editor.openFile('out/config1.txt');
  await contextChip().waitFor({ state: 'detached' });
  await editor.openFile('broken.json');
  await contextChip('broken.json').waitFor();
  editor.setWorkspaceSettings({ 'skillet.editorContext': false });
  await contextChip().waitFor({ state: 'detached' });
});

test('a code action fixes a problem, and the context menu runs a skill on a selection', async () => {
  const { editor, chat } = await begin(suite, 'agent');
  await editor.openFile('broken.json');
  await editor.page.locator('.squiggly-error').waitFor();
  await keys('ControlOrMeta+a');
  // A new selection makes VS Code ask for code actions a moment later, which would cancel a request from the key.
  await editor.page.locator('.monaco-editor .codicon-gutter-lightbulb').waitFor();
  await keys('ControlOrMeta+.');
  await editor.page.locator('.action-widget .focused').getByText('Fix with Skillet').waitFor();
  expect(await promptAfter(() => keys('Enter'))).toEqual([
    text('Fix this problem in '),
    resource(uri('broken.json#L1-L1'), '{ "a": }'),
    text(expect.stringContaining('Line 1: Value expected')),
  ]);
  await chat.waitForFocus();

  await editor.openFile('notes.txt');
  await keys('ControlOrMeta+Home', 'Shift+End', 'Shift+F10');
  await editor.chooseInMenu('Run Skill on Selection…');
  expect(await promptAfter(() => editor.choose('alpha'))).toEqual([
    skill('alpha'),
    resource(uri('notes.txt#L1-L1'), 'one'),
  ]);
});

test("a terminal's selection can be asked about, and @ offers its output, git, the open editors and another chat", async () => {
  const { editor, chat } = await begin(suite, 'agent');
  await editor.command('Terminal: Create New Terminal');
  await editor.page.locator('.xterm.focus .xterm-rows').getByText(/[$#]/).first().waitFor();
  await editor.page.keyboard.type('echo SUM$((40+2))\n');
  const box = await editor.page.locator('.xterm-rows').getByText('SUM42').boundingBox();
  await editor.page.mouse.dblclick(box.x + 5, box.y + 5);
  await editor.page.mouse.click(box.x + 5, box.y + 5, { button: 'right' });
  await editor.page.evaluate(() => navigator.clipboard.writeText('Mine'));
  await editor.chooseInMenu('Ask About Terminal Selection…');
  expect(await promptAfter(() => editor.answer(/^Ask agent about/, 'What is PERIWINKLE?'))).toEqual([
    text('What is PERIWINKLE? '),
    resource(expect.stringContaining('terminal'), 'SUM42'),
  ]);

  await editor.freshChat();
  for (const name of ['terminal', 'changes', 'editors', 'commit']) await chat.pick(`@${name}`, new RegExp(`^${name}`));
  await chat.pick('', /Add the notes/);
  await chat.pick('@chat:PERI', /PERIWINKLE/);
  expect((await promptFor('')).map((block) => block.resource.text)).toEqual(
    ['SUM42', '+UNCOMMITTED', 'notes.txt', '+three', 'What is PERIWINKLE?'].map((part) =>
      expect.stringContaining(part),
    ),
  );
  expect([await editor.clipboard(), await chat.focused()]).toEqual(['Mine', 'Message']);
  await editor.command('Terminal: Kill All Terminals');
});

test('@ lists ignored files last, and chips tell files of one name apart', async () => {
  const { chat } = await begin(suite, 'agent');
  await chat.pick('@config', /^app-config/);
  await chat.pick('@a/index', /^index/);
  await chat.pick('@b/index', /^index/);
  expect(await chat.draft()).toBe('[app-config.txt] [a/index.txt] [b/index.txt] ');
});

test("a notebook cell's selection has its path and its cell", async () => {
  const { editor, chat } = await begin(suite, 'agent');
  await editor.command('Go to File...');
  await editor.quickPick.getByPlaceholder('Search files by name').fill(join(editor.workspace, 'book.ipynb'));
  await editor.choose('book.ipynb');
  await editor.page.locator('.notebook-editor .view-line').getByText('second').dblclick();
  await keys('Shift+Alt+L');
  await chat.box.getByRole('button', { name: /^Selection book\.ipynb.*cell 2/ }).waitFor();
  expect(await promptFor('')).toEqual([resource(expect.stringMatching(`^${uri('book.ipynb')}.*cell.?2`), 'second')]);
});

test.each([
  ['Linux', 'X11; Linux x86_64'],
  ['Windows', 'Windows NT 10.0; Win64; x64'],
  ['macOS', 'Macintosh; Intel Mac OS X 10_15_7'],
])("no default key of Skillet's is one of the editor's on %s", async (system, platform) => {
  const { editor } = suite;
  const userAgent = `Mozilla/5.0 (${platform}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36`;
  await editor.page.close();
  const context = await editor.browser.newContext({ userAgent, permissions: ['clipboard-read', 'clipboard-write'] });
  editor.page = await context.newPage();
  await editor.page.goto(`${editor.server.url}/?folder=${editor.workspace}`);
  await editor.page
    .locator('.activitybar')
    .getByRole('tab', { name: /^Skillet/ })
    .waitFor({ timeout: 90_000 });
  await editor.command('Preferences: Open Default Keyboard Shortcuts (JSON)');
  await editor.shows('Override key bindings');
  await editor.page.evaluate(() => navigator.clipboard.writeText(''));
  await keys(system === 'macOS' ? 'Meta+a' : 'Control+a', 'Control+Insert');
  await expect.poll(() => editor.clipboard()).toContain('skillet.stop');
  const bindings = [...(await editor.clipboard()).matchAll(/"key": "(.+?)",\s+"command": "(.+?)"/g)];
  const ours = bindings.filter(([, , command]) => command.startsWith('skillet.')).map(([, key]) => key);
  const taken = bindings.filter(
    ([, key, command]) => !command.startsWith('skillet.') && (ours.includes(key) || ours.includes(key.split(' ')[0])),
  );
  const { keybindings } = (manifest as any).contributes;
  const shared = keybindings.filter(({ key, mac }) =>
    taken.some(([, other]) => other === (system === 'macOS' ? mac : key)),
  );
  expect([ours.length, taken.map(([, , command]) => command), shared.map(({ when }) => when)]).toEqual([
    keybindings.length,
    ['notebook.cell.toggleOutputScrolling'],
    [expect.stringContaining('!notebookEditorFocused')],
  ]);
});

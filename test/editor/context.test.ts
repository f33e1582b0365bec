import { join } from 'node:path';
import { expect, test } from 'vitest';
import { text } from '../support/drafts';
import { INLINE } from '../support/fake-agent';
import { PNG, write } from '../support/files';
import { begin, useEditor } from '../support/use-editor';

const suite = useEditor(({ workspace, profile }) => {
  write(workspace, 'docs/guide.md', '# Seasoning\n\nOil the pan.\nHeat it.\n');
  write(workspace, 'broken.json', '{ "a": }');
  write(profile.folder, 'second/other.txt', 'Other root');
  write(profile.folder, 'both.code-workspace', JSON.stringify({ folders: [{ path: 'project' }, { path: 'second' }] }));
  return { agent: { capabilities: { prompt: INLINE, additionalDirectories: {} } } };
});
const uri = (name) => `file://${join(suite.editor.workspace, name)}`;
const resource = (url, content) => ({ type: 'resource', resource: { uri: url, text: content } });

test('@ mentions a file with its unsaved text, a folder, a symbol and the problems', async () => {
  const { editor, agent, chat } = await begin(suite, 'agent');
  await editor.openFile('broken.json');
  await editor.page.locator('.squiggly-error').waitFor();
  await editor.openFile('docs/guide.md');
  await editor.page.keyboard.press('ControlOrMeta+End');
  await editor.page.keyboard.type('Unsaved.');
  // The heading appears in the breadcrumbs once the Markdown language server is running.
  await editor.page.locator('.monaco-breadcrumbs').getByText('# Seasoning').waitFor();
  await chat.box.click();
  await chat.type('@guide');
  await chat.picker
    .getByRole('group', { name: 'Files' })
    .getByRole('option', { name: /^guide\.md/ })
    .click();
  await chat.pick('@docs', /^docs/);
  await chat.pick('@probl', 'problems');
  await chat.type('@Seas');
  await chat.picker
    .getByRole('group', { name: 'Symbols' })
    .getByRole('option', { name: /Seasoning/ })
    .click();
  await chat.send();
  await chat.reply('Done.');
  expect(agent.prompts.at(-1)).toEqual([
    resource(uri('docs/guide.md'), expect.stringMatching(/Heat it\.\nUnsaved\.$/)),
    { type: 'resource_link', name: 'docs', uri: uri('docs') },
    resource('skillet:problems/problems', expect.stringContaining('broken.json:1: error: Value expected')),
    resource(expect.stringContaining('guide.md#L1-'), expect.stringContaining('# Seasoning')),
  ]);
});

test('Add Selection and Add File work by key from the editor, and from the explorer', async () => {
  const { editor, agent, chat } = await begin(suite, 'agent');
  const keys = async (...sequence) => {
    for (const key of sequence) await editor.page.keyboard.press(key);
  };
  await editor.openFile('docs/guide.md');
  await keys('ControlOrMeta+Home', 'ArrowDown', 'ArrowDown', 'Shift+ArrowDown', 'Shift+End', 'ControlOrMeta+k', 'l');
  await chat.box.getByRole('button', { name: 'Selection guide.md:3-4' }).waitFor();
  await chat.waitForFocus();
  await editor.openFile('broken.json');
  await keys('ControlOrMeta+k', 'a');
  await chat.box.getByRole('button', { name: 'File broken.json' }).waitFor();
  await chat.waitForFocus();
  await editor.command('View: Show Explorer');
  await editor.page.getByRole('treeitem', { name: 'docs', exact: true }).click();
  await keys('ControlOrMeta+k', 'a');
  await expect.poll(() => chat.draft()).toBe('[guide.md:3-4] [broken.json] [docs] ');
  await chat.send();
  await chat.reply('Done.');
  expect(agent.prompts.at(-1).slice(0, 2)).toEqual([
    resource(uri('docs/guide.md#L3-L4'), 'Oil the pan.\nHeat it.'),
    resource(uri('broken.json'), '{ "a": }'),
  ]);
});

test('a pasted image, a dropped file and a dropped URI become chips, and an oversized file is refused', async () => {
  const { agent, chat } = await begin(suite, 'agent');
  const dispatch = (event, { name = '', type = '', base64 = '', size = 0, uris = '' }) =>
    chat.box.evaluate(
      (box, input) => {
        const data = new DataTransfer();
        const bytes = input.size
          ? new Uint8Array(input.size)
          : Uint8Array.from(atob(input.base64), (character) => character.charCodeAt(0));
        if (input.uris) data.setData('text/uri-list', input.uris);
        else data.items.add(new File([bytes], input.name, { type: input.type }));
        const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
        box.dispatchEvent(input.event === 'paste' ? new ClipboardEvent('paste', init) : new DragEvent('drop', init));
      },
      { event, name, type, base64, size, uris },
    );
  await chat.type('See ');
  await dispatch('paste', { name: 'image.png', type: 'image/png', base64: PNG });
  await chat.button('Image image.png').waitFor();
  await dispatch('drop', { name: 'notes.txt', type: 'text/plain', base64: btoa('Dropped') });
  await chat.button('File notes.txt').waitFor();
  await dispatch('drop', { uris: uri('broken.json') });
  await chat.button('File broken.json').waitFor();
  await dispatch('drop', { name: 'huge.bin', size: 11 * 2 ** 20 });
  await chat.frame.getByRole('alert').getByText('huge.bin is larger than the limit of 10 MiB.').waitFor();
  await chat.send();
  await chat.reply('Done.');
  expect(agent.prompts.at(-1)).toEqual([
    text('See '),
    { type: 'image', mimeType: 'image/png', data: PNG },
    resource(expect.any(String), 'Dropped'),
    resource(uri('broken.json'), '{ "a": }'),
  ]);
});

test('in a multi-root workspace the user picks the cwd, and the other root is added', async () => {
  const { editor, agents } = suite;
  await editor.command('File: Save All Files');
  await editor.open(`workspace=${join(editor.profile.folder, 'both.code-workspace')}`);
  await editor.chat.button('Folder: project').waitFor();
  await editor.command('Skillet: New Chat');
  await editor.choose('second');
  await expect
    .poll(() => agents.agent.calls('session/new').at(-1))
    .toMatchObject({ cwd: join(editor.profile.folder, 'second'), additionalDirectories: [editor.workspace] });
  await editor.chat.button('Folder: second').click();
  await editor.choose('project');
  await expect.poll(() => agents.agent.calls('session/new').at(-1).cwd).toBe(editor.workspace);
});

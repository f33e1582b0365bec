import { expect, test } from 'vitest';
import { write } from '../support/files';
import { begin, useEditor } from '../support/use-editor';

const suite = useEditor(() => ({ agent: {} }), {
  async open(editor) {
    await editor.page.goto(`${editor.server.url}/?folder=${editor.workspace}`);
    await editor.page
      .locator('.activitybar')
      .getByRole('tab', { name: /^Skillet/ })
      .waitFor({ timeout: 90_000 });
  },
});

/** Holds back the host's messages to the page, as a slow connection would. */
async function holdMessages() {
  const body = suite.editor.chat.frame.locator('body');
  await body.evaluate(() => {
    const held = [];
    const hold = (event) => {
      event.stopImmediatePropagation();
      held.push(event.data);
    };
    addEventListener('message', hold, { capture: true });
    Object.assign(window, {
      heldTypes: () => held.map((data) => JSON.parse(new TextDecoder().decode(data)).type),
      release() {
        removeEventListener('message', hold, { capture: true });
        for (const data of held) dispatchEvent(new MessageEvent('message', { data }));
        return new Promise(requestAnimationFrame);
      },
    });
  });
  return {
    types: () => body.evaluate(() => (window as any).heldTypes()),
    release: () => body.evaluate(() => (window as any).release()),
  };
}

test('Focus Chat focuses the message box of a view that has not loaded yet', async () => {
  const { editor } = suite;
  await editor.command('Skillet: Focus Chat');
  await editor.chat.box.waitFor({ timeout: 90_000 });
  await expect.poll(() => editor.chat.focused()).toBe('Message');
});

test.each(['New Chat', 'Find in Chat'])(
  'a palette that is opened before %s has finished stays open',
  async (command) => {
    const { editor } = suite;
    const { chat, page } = editor;
    const messages = await holdMessages();
    await editor.command(`Skillet: ${command}`);
    await expect.poll(messages.types).toContain('focus');
    await expect.poll(() => chat.focused()).toBeDefined();
    await page.keyboard.press('F1');
    await editor.quickPick.waitFor();
    await messages.release();
    await page.keyboard.type('still here');
    expect([await editor.quickPick.locator('input[type="text"]').inputValue(), await chat.draft()]).toEqual([
      '>still here',
      '',
    ]);
    await page.keyboard.press('Escape');
  },
);

test('after Stop, typing goes to the message box', async () => {
  const { chat } = await begin(suite, 'agent', (session) => (session.say('Busy'), session.cancelled));
  await chat.send('Go');
  await chat.log.getByText('Busy').waitFor();
  await chat.button('Stop').click();
  await chat.reply('Stopped.');
  expect(await chat.focused()).toBe('Message');
});

test('Find in Chat focuses its input', async () => {
  const { editor } = suite;
  await editor.command('Skillet: Find in Chat');
  await expect.poll(() => editor.chat.focused()).toBe('Find in chat');
  await editor.page.keyboard.press('Escape');
  await editor.chat.waitForFocus();
});

test('New Chat gets focus back from a webview editor that takes it late', async () => {
  const { editor } = suite;
  write(editor.workspace, 'notes.md', '# Notes\n');
  await editor.openFile('notes.md');
  await editor.command('Markdown: Open Preview');
  const preview = editor.page.frameLocator('iframe.webview[src*="markdown-language"]').frameLocator('#active-frame');
  await preview.getByRole('heading', { name: 'Notes' }).waitFor();
  const messages = await holdMessages();
  await editor.command('Skillet: New Chat');
  await expect.poll(messages.types).toContain('focus');
  await expect.poll(() => editor.chat.focused()).toBeDefined();
  await preview.getByRole('heading', { name: 'Notes' }).click();
  await expect.poll(() => editor.chat.focused()).toBeUndefined();
  await messages.release();
  await expect.poll(() => editor.chat.focused()).toBe('Message');
  await editor.closeAllEditors();
});

test('New Chat focuses the message box when VS Code has focused only the frame around the page', async () => {
  const { editor } = suite;
  const messages = await holdMessages();
  await editor.command('Skillet: New Chat', /New Chat$/);
  await expect.poll(messages.types).toContain('focus');
  await expect.poll(() => editor.chat.focused()).toBeDefined();
  await editor.page
    .frameLocator('iframe.webview[src*="purpose=webviewView"]')
    .locator('body')
    .evaluate(() => window.focus());
  await expect.poll(() => editor.chat.focused()).toBeUndefined();
  await messages.release();
  await expect.poll(() => editor.chat.focused()).toBe('Message');
});

test('after another agent is picked, the message box takes focus even if VS Code did not return it', async () => {
  const { editor } = suite;
  write(editor.workspace, 'notes.md', '# Notes\n');
  const chat = await editor.freshChat('agent');
  await chat.button(/^Agent: /).click();
  const messages = await holdMessages();
  await editor.choose(/^Demo$/);
  await expect.poll(messages.types).toContain('focus');
  await editor.openFile('notes.md');
  await expect.poll(() => chat.focused()).toBeUndefined();
  await messages.release();
  await expect.poll(() => chat.focused()).toBe('Message');
  await editor.closeAllEditors();
});

/** Moves the chat to a tab, whose page stays at the early box until its `runScript` is called. */
async function earlyBoxInTab(editor) {
  const { page, chatInTab: chat } = editor;
  const script = await page.addInitScript(() => {
    const append = Reflect.get(Element.prototype, 'append');
    Element.prototype.append = function (...nodes: any[]) {
      if (!nodes[0]?.src?.endsWith('/webview/main.js')) return append.apply(this, nodes);
      Object.assign(window, { runScript: () => append.apply(this, nodes) });
    };
  });
  await editor.command('Skillet: Move Chat to Editor');
  const early = chat.frame.getByRole('textbox', { name: 'Message' }).and(chat.frame.locator('textarea:focus'));
  await expect.poll(() => early.evaluate(() => 'runScript' in window)).toBe(true);
  await script.dispose();
  return early;
}

test('no key is lost while the page of a chat loads', async () => {
  write(suite.editor.workspace, 'early.txt', '');
  const { editor, chat: sidebar } = await begin(suite, 'agent');
  const { page, chatInTab: chat } = editor;
  await sidebar.type('Stored draft');
  const early = await earlyBoxInTab(editor);

  await page.keyboard.type('Sent early\none');
  await chat.press('Shift+Enter');
  await page.keyboard.type('two  end');
  for (let count = 0; count < 4; count++) await chat.press('ArrowLeft');
  const input = await page.context().newCDPSession(page);
  await input.send('Input.imeSetComposition', { text: 'にほん', selectionStart: 3, selectionEnd: 3 });
  await early.evaluate(
    () =>
      new Promise((resolve) => {
        addEventListener('message', ({ data }) => new TextDecoder().decode(data).includes('"snapshot"') && resolve(0));
        (window as any).runScript();
      }),
  );
  await input.send('Input.insertText', { text: '日本@ear' });
  await chat.picker.getByRole('option', { name: 'early.txt', selected: true }).waitFor();
  await chat.press('Enter');
  await chat.reply('Done.');
  expect(await chat.draft()).toBe('Stored draft\none\ntwo 日本[early.txt] end');
  expect(await chat.log.getByText(/Sent early|Stored draft/).allInnerTexts()).toEqual(['Sent early']);
  await editor.closeAllEditors();
});

test('what is pasted while the page of a chat loads stays where it was pasted, unless it is deleted', async () => {
  const { editor } = await begin(suite, 'agent');
  const { page, chatInTab: chat } = editor;
  const early = await earlyBoxInTab(editor);
  const paste = (lines) =>
    early.evaluate((box, text) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData('text/plain', text);
      box.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }));
    }, 'line\n'.repeat(lines));
  await paste(1500);
  await early.clear();
  await page.keyboard.type('See ');
  await paste(2000);
  await page.keyboard.type('please');
  await early.evaluate(() => (window as any).runScript());
  await expect.poll(() => chat.draft()).toBe('See [Pasted text (2,000 lines)] please');
  await page.keyboard.type(' now');
  expect(await chat.draft()).toBe('See [Pasted text (2,000 lines)] please now');
  await editor.closeAllEditors();
});

test('a chat takes messages even if its styles cannot be loaded', async () => {
  const { editor } = await begin(suite, 'agent');
  const script = await editor.page.addInitScript(() => {
    const append = Reflect.get(Element.prototype, 'append');
    Element.prototype.append = function (...nodes: any[]) {
      const styles = nodes[0]?.querySelector?.('link[href$="/webview/main.css"]');
      if (styles) styles.href += '.missing';
      append.apply(this, nodes);
    };
  });
  await editor.command('Skillet: Move Chat to Editor');
  await editor.chatInTab.frame.locator('link[href$=".missing"]').waitFor({ state: 'attached' });
  await script.dispose();
  await editor.chatInTab.send('Unstyled');
  await expect.poll(() => suite.agents.agent.prompts.at(-1)?.[0].text).toBe('Unstyled');
  await editor.closeAllEditors();
  expect(editor.errors.splice(0).filter((error) => !/404|main\.css\.missing/.test(error))).toEqual([]);
});

test('Focus Chat focuses the message box from another view, and Move Chat to Editor in the new tab', async () => {
  const { editor } = suite;
  await editor.command('View: Show Explorer');
  await editor.page.getByRole('tree', { name: 'Files Explorer' }).waitFor();
  await editor.command('Skillet: Focus Chat');
  await expect.poll(() => editor.chat.focused()).toBe('Message');
  await editor.command('Skillet: Move Chat to Editor');
  await expect.poll(() => editor.chatInTab.focused()).toBe('Message');
});

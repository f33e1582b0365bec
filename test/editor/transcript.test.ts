import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { text } from '../support/drafts';
import { write } from '../support/files';
import { begin, useEditor } from '../support/use-editor';

const suite = useEditor(({ workspace }) => {
  write(workspace, 'src/a.ts', 'first line\nsecond line\nthird line\n');
  return { v2: { settings: { env: { MY_TOKEN: 'hunter2-secret' } } }, v1: { version: 1 } };
});
const file = () => join(suite.editor.workspace, 'src/a.ts');

test('Markdown streams in, with a table, highlighted code to copy, and a file link', async () => {
  const { editor, agent, chat } = await begin(suite, 'v2', (session) => {
    session.update({ sessionUpdate: 'agent_thought_chunk', messageId: 't', content: text('A private musing') });
    session.say('| A | B |\n| - | - |\n| 1 | Tom &amp; Jo |\n\n```ts\nconst a');
    return session.cancelled;
  });
  await chat.send('Go');
  await chat.log.getByRole('cell', { name: 'Tom & Jo' }).waitFor();
  await chat.log.locator('.hljs-keyword').waitFor();
  agent.session.say(' = "<b>";\n```\n\nSee [the file](src/a.ts#L3).');
  await chat.log.getByRole('link', { name: 'the file' }).click();
  await editor.page.getByText('Ln 3, Col 1').waitFor();
  await chat.button('Copy').click();
  await expect.poll(() => editor.clipboard()).toBe('const a = "<b>";');
  expect(await chat.log.innerText()).not.toContain('musing');
  await chat.button('Thought').click();
  await chat.log.getByText('A private musing').waitFor();
  await chat.button('Stop').click();
  await chat.reply('Stopped.');
});

test('code that scrolls by too fast to read is plain, and gets its colors and buttons in the same space when it stops', async () => {
  const { agent, chat } = await begin(suite, 'v2', (session) => {
    session.say('Here it comes.');
    return session.cancelled;
  });
  await chat.send('Go');
  await chat.log.getByText('Here it comes.').waitFor();
  const stream = setInterval(() => agent.session.say('\n\n```ts\nconst a = 1;\n```\n\nNext.'.repeat(2)), 20);
  onTestFinished(() => clearInterval(stream));
  const heights = (selector: string) =>
    chat.log.evaluate(
      (log, wanted) => [...new Set([...log.querySelectorAll(wanted)].map((block) => block.clientHeight))],
      selector,
    );
  let plainHeights: number[];
  await expect.poll(async () => (plainHeights = await heights('skillet-code:not(:has(button, span))'))).toHaveLength(1);
  clearInterval(stream);
  agent.session.say('\n\nThat was all.');
  await chat.log.getByText('That was all.').waitFor();
  await chat.log.locator('skillet-code:not(:has(button):has(.hljs-keyword))').first().waitFor({ state: 'detached' });
  expect(await heights('skillet-code')).toEqual(plainHeights);
  await chat.button('Stop').click();
  await chat.reply('Stopped.');
});

test('HTML stays text, a remote image is not loaded, and a command link is no link', async () => {
  const requests = [];
  const server = createServer((request, response) => response.end(String(requests.push(request.url)))).listen(
    0,
    '127.0.0.1',
  );
  onTestFinished(() => void server.close());
  const { chat } = await begin(suite, 'v2', (session) => {
    const url = `http://127.0.0.1:${(server.address() as any).port}/x.png`;
    session.say(
      `A List<String>.\n\n<div style="position:fixed">over</div>\n\n![chart](${url}) <img src="${url}"> [quit](command:workbench.action.quit) End.`,
    );
  });
  await chat.send('<b>Go</b>');
  await chat.reply('End.');
  const shown = await chat.log.innerText();
  for (const literal of ['<b>Go</b>', 'List<String>', '<div style="position:fixed">over</div>', '<img src='])
    expect(shown).toContain(literal);
  expect([
    await chat.log.locator('img, b, [style]').count(),
    await chat.log.getByRole('link').allInnerTexts(),
    requests,
  ]).toEqual([0, [' chart'], []]);
});

test('a permission shows its command, takes no keystrokes, and is answered by its option', async () => {
  const { agent, chat } = await begin(suite, 'v2', (session) => session.cancelled);
  await chat.send('Go');
  await chat.button('Stop').waitFor();
  let answer;
  void agent.session
    .permission({ toolCallId: 't', title: 'Clean', kind: 'execute', rawInput: { command: 'rm -rf build' } })
    .then((chosen) => (answer = chosen));
  await chat.frame
    .getByRole('group', { name: /^Permission.*rm -rf build/ })
    .getByText('rm -rf build')
    .waitFor();
  for (const key of ['1', 'Space', 'Enter', 'Escape']) await chat.press(key);
  await chat.frame.getByRole('list', { name: 'Queued messages' }).getByText('1').waitFor();
  expect([answer, await chat.box.evaluate((box) => box === document.activeElement)]).toEqual([undefined, true]);
  expect(await chat.permission.locator('.buttons > *').allInnerTexts()).toEqual(['Go ahead', 'Always', 'No thanks']);
  await chat.permission.getByRole('button', { name: 'No thanks' }).click();
  await expect.poll(() => answer).toBe('no');
  await chat.button('Stop').click();
  await chat.reply('Stopped.');
});

test('a double click answers one permission, and a request shows all of its arguments', async () => {
  const { editor, agent, chat } = await begin(suite, 'v2');
  const answers = [];
  for (const path of ['first', 'other'])
    void agent.session
      .permission({ toolCallId: path, rawInput: { command: 'create', path } })
      .then((answer) => answers.push(answer));
  await chat.permission.getByText('path: first').waitFor();
  await chat.button('Go ahead').hover();
  await editor.page.mouse.down();
  await editor.page.mouse.up();
  await chat.permission.getByText('path: other').waitFor();
  await chat.button('Go ahead').hover();
  await editor.page.mouse.down({ clickCount: 2 });
  await editor.page.mouse.up({ clickCount: 2 });
  await chat.button('No thanks').click();
  await expect.poll(() => answers).toEqual(['yes', 'no']);
});

test.each([
  [
    'v1',
    (path) => ({
      type: 'diff',
      path,
      oldText: 'first line\nsecond line\nthird line\n',
      newText: 'first line\nnew line\nthird line\n',
    }),
  ],
  [
    'v2',
    (path) => ({
      type: 'diff',
      changes: [{ operation: 'modify', path }],
      patch: { format: 'git_patch', text: `--- ${path}\n+++ ${path}\n@@ -2 +2 @@\n-second line\n+new line\n` },
    }),
  ],
])('a %s edit shows its diff when asking, and opens in the diff editor after a rejection', async (id, diff) => {
  const { editor, chat } = await begin(suite, id, async (session) => {
    await session.permission({ toolCallId: 't', title: 'Edit a.ts', kind: 'edit', content: [diff(file())] });
    session.tool('t', { status: 'failed', content: [{ type: 'content', content: text('The user said no') }] });
    session.say('Done.');
  });
  await chat.send('Go');
  await chat.permission.getByText('+new line').waitFor();
  await chat.button('No thanks').click();
  await chat.reply('Done.');
  await chat.button('a.ts +1 −1 Rejected').click();
  await chat.log.getByText('The user said no').waitFor();
  await chat.button('Open Diff').click();
  await editor.page
    .locator('.monaco-diff-editor .modified .view-lines')
    .filter({ hasText: /first.line.*new.line.*third.line/ })
    .waitFor();
  await editor.closeAllEditors();
});

test('a terminal shows live output in color and can be canceled, and follow mode shows the file', async () => {
  const { editor, agent, chat } = await begin(suite, 'v1', async (session) => {
    const terminal = await session.request('terminal/create', {
      command: String.raw`printf '10%%\r\033[31mred\033[0m text'; sleep 300`,
    });
    session.tool('t', {
      title: 'Build',
      kind: 'execute',
      status: 'in_progress',
      content: [{ type: 'terminal', ...terminal }],
    });
    session.say(`Ended by ${(await session.request('terminal/wait_for_exit', terminal)).signal}.`);
  });
  await chat.send('Go');
  await chat.log.locator('.ansi-red').waitFor();
  expect(await chat.log.locator('.terminal').innerText()).toBe('red text');
  await chat.log.getByRole('link', { name: 'Cancel command' }).click();
  await chat.reply('Ended by SIGTERM.');

  agent.session.tool('r1', {
    title: 'Read',
    kind: 'read',
    status: 'completed',
    locations: [{ path: file(), line: 2 }],
  });
  await chat.button('Read src/a.ts Completed').click();
  expect(await editor.activeTab.count()).toBe(0);
  await chat.log.getByRole('link', { name: 'src/a.ts:2' }).click();
  await editor.page.getByText('Ln 2, Col 1').waitFor();
  await editor.command('Skillet: Toggle Follow Agent');
  await editor.page.getByText('Following the agent').waitFor();
  agent.session.tool('r2', {
    title: 'Look',
    locations: [{ path: write(editor.workspace, 'followed.txt', 'FOLLOWED') }],
  });
  await editor.shows('FOLLOWED');
  await editor.command('Skillet: Show Audit Log');
  await editor.shows(/"event":"command"/);
});

test('plans, notices, compaction, subagents, background work, usage and suggestions all show', async () => {
  const { agent, chat } = await begin(suite, 'v2', (session) => {
    const entries = [
      ['Read', 'completed'],
      ['Write', 'in_progress'],
    ].map(([content, status]) => ({ content, status, priority: 'low' }));
    session.update({ sessionUpdate: 'plan_update', plan: { type: 'items', planId: 'p', entries } });
    session.update({ sessionUpdate: 'notice', severity: 'warning', title: 'Rate limit is near' });
    session.update({
      sessionUpdate: 'compaction_update',
      compactionId: 'c',
      status: 'completed',
      summary: [text('The gist')],
    });
    session.update({ sessionUpdate: 'subagent_update', sessionId: 'child', title: 'Scout', state: { state: 'idle' } });
    session.update(
      { sessionUpdate: 'agent_message', messageId: 'm', content: [text('Found it'), { type: 'hologram' }] },
      'child',
    );
    session.update({ sessionUpdate: 'usage_update', used: 50, size: 200, cost: { amount: 0.25, currency: 'USD' } });
    session.update({ sessionUpdate: 'prompt_suggestions_update', suggestions: [{ prompt: [text('Run the tests')] }] });
    return 'max_tokens';
  });
  await chat.send('Go');
  await chat.reply("cut off at the model's length limit");
  await chat.button('Todos · 1 of 2 done').click();
  await chat.log.getByRole('list', { name: 'Todos' }).getByText('Write').waitFor();
  await chat.log.getByText('Rate limit is near').waitFor();
  await chat.button('Compacted the context Completed').click();
  await chat.log.getByText('The gist').waitFor();
  await chat.button('Scout · subagent Completed').click();
  await chat.log
    .getByRole('group', { name: 'Subagent Scout' })
    .getByText('Content of type "hologram" cannot be shown')
    .waitFor();
  expect(await chat.frame.getByRole('meter').getAttribute('aria-valuetext')).toBe('50 of 200 tokens, 0.25 USD');
  await chat.button('Run the tests').click();
  expect(await chat.draft()).toBe('Run the tests');

  agent.handlers['terminal/cancel'] = () => ({});
  agent.session.update({
    sessionUpdate: 'terminal_update',
    terminalId: 'dev',
    command: 'npm run dev',
    capabilities: { cancel: {} },
  });
  agent.session.update({
    sessionUpdate: 'state_update',
    state: 'idle',
    background: [{ type: 'terminal', terminalId: 'dev' }],
  });
  await chat.frame
    .getByRole('list', { name: 'Background work' })
    .getByRole('button', { name: 'Cancel npm run dev' })
    .click();
  await expect.poll(() => agent.calls('terminal/cancel')).toMatchObject([{ terminalId: 'dev' }]);
});

test('a question is a form that checks its answers, and a link opens only after the user accepts it', async () => {
  const { agent, chat } = await begin(suite, 'v2');
  const properties = {
    name: { type: 'string', title: 'Name' },
    size: { type: 'integer', title: 'Size', maximum: 9, default: 3 },
    color: { type: 'string', title: 'Color', enum: ['red', 'blue'] },
    extras: { type: 'array', title: 'Extras', items: { anyOf: [{ const: 'l', title: 'Lid' }] } },
    rush: { type: 'boolean', title: 'Rush' },
  };
  const answer = agent.session.request('elicitation/create', {
    mode: 'form',
    message: 'Which pan?',
    requestedSchema: { type: 'object', properties, required: ['name'] },
  });
  const form = chat.frame.getByRole('group', { name: 'Question: Which pan?' });
  await chat.button('Submit').click();
  await form.getByText('This is required.').waitFor();
  await form.getByLabel('Name').fill('Cast iron');
  await form.getByLabel('Name').dispatchEvent('keydown', { key: 'Enter', isComposing: true });
  for (const label of ['blue', 'Lid']) await form.getByLabel(label).check();
  await form.getByLabel('Size').press('Enter');
  expect(await answer).toEqual({
    action: 'accept',
    content: { name: 'Cast iron', size: 3, color: 'blue', extras: ['l'], rush: false },
  });

  const link = agent.session.request('elicitation/create', {
    mode: 'url',
    message: 'Sign in',
    elicitationId: 'e',
    url: 'https://example.com/sign-in',
  });
  await chat.frame.getByRole('group', { name: 'Link: Sign in' }).getByText('https://example.com/sign-in').waitFor();
  await chat.button('Decline').click();
  expect(await link).toEqual({ action: 'decline' });

  const url = 'https://example.com/in?to=a%26b%3Dc%2B';
  const accepted = agent.session.request('elicitation/create', {
    mode: 'url',
    message: 'Again',
    elicitationId: 'f',
    url,
  });
  await chat.button('Open Link').click();
  // The editor asks before it leaves for a site that is not trusted, and Copy shows where it would have gone.
  await suite.editor.page.getByRole('dialog').getByRole('button', { name: 'Copy' }).click();
  expect(await accepted).toEqual({ action: 'accept' });
  await expect.poll(() => suite.editor.clipboard()).toBe(url);
});

test('modes and models are pickers', async () => {
  const option = (configId, name, currentValue, values) => ({
    configId,
    name,
    category: configId,
    type: 'select',
    currentValue,
    options: values.map((value) => ({ value, name: value })),
  });
  const options = (model) => [
    option('mode', 'Mode', 'Ask', ['Ask', 'Code']),
    option('model', 'Model', model, ['Small', 'Large']),
    { configId: 'fast', name: 'Fast', type: 'boolean', currentValue: false },
  ];
  const { editor, agent, chat } = await begin(suite, 'v2');
  agent.handlers['session/set_config_option'] = () => ({ configOptions: options('Large') });
  agent.session.update({ sessionUpdate: 'config_option_update', configOptions: options('Small') });
  await chat.button('Mode: Ask').waitFor();
  await chat.button('Model: Small').click();
  await editor.choose('Large');
  await chat.button('Model: Large').waitFor();
  await chat.button('More options').click();
  await editor.choose('Fast');
  await expect
    .poll(() => agent.calls('session/set_config_option').map(({ configId, value }) => [configId, value]))
    .toEqual([
      ['model', 'Large'],
      ['fast', true],
    ]);
});

test('a long chat renders only the visible part, keeps its scroll position while more arrives, and can be searched and scrolled', async () => {
  const paragraphs = (from, to) =>
    Array.from({ length: to - from }, (_, index) => `Paragraph ${from + index}.\n\n`).join('');
  const { editor, agent, chat } = await begin(suite, 'v2', (session) => {
    for (let index = 0; index < 300; index++)
      session.tool(`t${index}`, { title: `Step ${index}`, status: 'completed', rawOutput: `output-${index}.` });
    session.say(paragraphs(0, 1000));
    return session.cancelled;
  });
  const scroll = async (pixels) => {
    await chat.log.hover();
    await editor.page.mouse.wheel(0, pixels);
  };
  await chat.send('Go');
  await chat.log.getByText('Paragraph 999.').waitFor();
  expect(await chat.log.locator('.part').count()).toBeLessThan(150);

  await scroll(-500);
  await chat.button('Jump to latest').waitFor();
  const top = async () => (await chat.log.getByText('Paragraph 975.').boundingBox()).y;
  const hasStopped = () =>
    chat.log.getByText('Paragraph 975.').evaluate(async (paragraph) => {
      const { y } = paragraph.getBoundingClientRect();
      for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
      return paragraph.getBoundingClientRect().y === y;
    });
  await expect.poll(hasStopped).toBe(true);
  const before = await top();
  agent.session.say(paragraphs(1000, 1300));
  void agent.session.permission({ toolCallId: 'p', title: 'Ask' });
  await chat.permission.waitFor();
  expect(await top()).toBe(before);

  await expect
    .poll(async () => (await scroll(-1200), chat.log.getByText('Paragraph 700.').count()), { interval: 100 })
    .toBe(1);
  await chat.box.focus();
  await chat.press('ControlOrMeta+f');
  await chat.frame.getByRole('textbox', { name: 'Find in chat' }).fill('OUTPUT-77.');
  await chat.frame.getByText('1 of 1').waitFor();
  await chat.log.getByText('output-77.').waitFor();
  await chat.press('Escape');
  await expect
    .poll(async () => (await scroll(1200), chat.log.getByText('Step 290').count()), { interval: 100 })
    .toBe(1);
  expect(await chat.log.locator('.part').count()).toBeLessThan(200);
  await chat.button('Jump to latest').click();
  await chat.log.getByText('Paragraph 1299.').waitFor();
  await chat.button('Stop').click();
  await chat.reply('Stopped.');
});

test('a selection can span more than is rendered, and all of the chat can be copied', async () => {
  const paragraphs = Array.from({ length: 2000 }, (_, index) => `Paragraph ${index}.`);
  const code = Array.from({ length: 1000 }, (_, index) => `let value${index};`).join('\n');
  const { editor, chat } = await begin(suite, 'v2', (session) =>
    session.say(`\`\`\`js\n${code}\n\`\`\`\n\n${paragraphs.join('\n\n')}`),
  );
  await chat.send('Go');
  await chat.reply('Paragraph 1999.');
  await chat.log.getByText('Paragraph 1998.').click();
  await chat.log.focus();
  await chat.press('Home');
  await chat.button('Copy').click({ trial: true });
  await chat.log
    .getByText('value3', { exact: false })
    .first()
    .click({ modifiers: ['Shift'], position: { x: 1, y: 5 } });
  await chat.press('ControlOrMeta+c');
  await expect
    .poll(() => editor.clipboard())
    .toContain(`let value999;\n\`\`\`\n\n${paragraphs.slice(0, 1998).join('\n\n')}`);
  expect(await editor.clipboard()).not.toContain('Paragraph 1999');

  await chat.button('Copy').click();
  await expect.poll(() => editor.clipboard()).toBe(code);
  await chat.log.focus();
  await chat.press('ControlOrMeta+a');
  await chat.press('ControlOrMeta+c');
  await expect.poll(() => editor.clipboard()).toBe(`Go\n\n\`\`\`js\n${code}\n\`\`\`\n\n${paragraphs.join('\n\n')}`);
});

test('Copy Reply copies all of a turn whose rows came at once', async () => {
  const replies = Array.from({ length: 1500 }, (_, index) => `Reply ${index}.`);
  const { editor, chat } = await begin(suite, 'v2', (session) => {
    for (const reply of replies) session.say(reply, reply);
  });
  await chat.send('Go');
  await chat.reply('Reply 1499.');
  const copy = await chat.button('Copy Reply').elementHandle();
  const transcript = chat.frame.locator('skillet-transcript');
  await expect.poll(() => transcript.evaluate((element: any) => element.chat.reservedCount)).toBe(0);
  await copy.click();
  await expect.poll(() => editor.clipboard()).toBe(replies.join('\n\n'));
});

test('under 20,000 thoughts, deep nesting and a 600 KB line, typing and Stop work, and all the output opens', async () => {
  const line = `${'x'.repeat(600_000)}THE-END`;
  const { editor, chat } = await begin(suite, 'v2', (session) => {
    session.say(`${'> '.repeat(1000)}deep\n\n${line}`);
    session.tool('t', { title: 'Print', status: 'completed', rawOutput: line });
    for (let index = 0; index < 20_000; index++)
      session.update({
        sessionUpdate: 'agent_thought_chunk',
        messageId: 'thought',
        content: { type: 'text', text: `thought ${index} ` },
      });
    return session.cancelled;
  });
  await chat.send('Go');
  await chat.type('still typing');
  await chat.log.getByRole('button', { name: 'Thought' }).waitFor();
  await chat.button('Stop').click();
  await chat.reply('Stopped.');
  expect([await chat.draft(), (await chat.log.innerText()).length < 50_000]).toEqual(['still typing', true]);
  await chat.log.getByRole('button', { name: /^Print/ }).click();
  await chat.log.getByRole('link', { name: 'Show all' }).click();
  await editor.shows('xxxx');
  await editor.page.keyboard.press(process.platform === 'darwin' ? 'Meta+ArrowDown' : 'Control+End');
  await editor.page.getByText('Ln 1, Col 600008').waitFor();
  await editor.closeAllEditors();
  await chat.log.focus();
  await chat.press('Home');
  await chat.log.getByText(/> > deep/).waitFor();
  expect(await chat.log.locator('blockquote').count()).toBe(33);
});

test('a crash shows its reason with Retry, and the log shows the protocol messages with secrets masked', async () => {
  const { editor, agent, chat } = await begin(suite, 'v2');
  await editor.command('Skillet: Show Log');
  agent.process.order({ stderr: 'Rejected hunter2-secret\n', exit: 3 });
  const alert = chat.frame.getByRole('alert');
  await alert.getByText('The agent exited with code 3.').waitFor();
  expect(await alert.innerText()).toContain('Rejected ***');
  await editor.shows(/stderr.Rejected.\*\*\*/);
  await chat.button('Retry').click();
  await chat.ready();
  await editor.shows(/"method":"session\/new"/);
});

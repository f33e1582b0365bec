import { describe, expect, test } from 'vitest';
import { seriousViolations } from '../support/axe';
import { text } from '../support/drafts';
import type { ChatPage } from '../support/editor';
import { LONG_TASK_AGENTS, longTask, PROMPTS, writeTaskFiles } from '../support/long-task';
import { begin, useEditor } from '../support/use-editor';

const hooks: { before?: (update) => unknown } = {};
const suite = useEditor(
  ({ workspace }) => {
    writeTaskFiles(workspace);
    return {
      ...Object.fromEntries(LONG_TASK_AGENTS.map((name) => [name, longTask(name, workspace, hooks)])),
      agent: {},
    };
  },
  { open: (editor) => editor.open().then(() => editor.setSidebarWidth(400)) },
);

const heightOf = async (locator) => (await locator.boundingBox()).height;

async function expectHalfForTranscript(chat: ChatPage) {
  expect(await heightOf(chat.log)).toBeGreaterThanOrEqual((await heightOf(chat.frame.locator('body'))) / 2 - 1);
}

async function closeChat() {
  await suite.editor.command('Skillet: Close Chat');
  await suite.editor.chat.frame.locator('main.empty').waitFor();
}

/** The text that Find has highlighted as its current match, if that is in view. */
function currentMatch(chat: ChatPage) {
  return chat.log.evaluate(() => {
    const [range]: any = CSS.highlights.get('find-current') ?? [];
    const [box] = range?.getClientRects() ?? [];
    const top = box && document.elementFromPoint(box.x + 1, box.y + box.height / 2);
    return top?.contains(range.startContainer) ? range.toString() : undefined;
  });
}

async function find(chat: ChatPage, query, count) {
  await chat.box.focus();
  await chat.press('ControlOrMeta+f');
  await chat.frame.getByRole('textbox', { name: 'Find in chat' }).fill(query);
  await chat.frame.getByRole('search').getByText(`1 of ${count}`, { exact: true }).waitFor();
  await expect.poll(() => currentMatch(chat)).toBe(query);
}

test.each(LONG_TASK_AGENTS)("%s's long task reads at a glance", async (name) => {
  const { editor, chat } = await begin(suite, name);
  let resume;
  const paused = new Promise((resolve) => (resume = resolve));
  hooks.before = (update) => update.content?.text?.startsWith('The skill routing') && paused;
  await chat.send(PROMPTS.explore);
  await chat.button(/^Exploring 11 files, 6 searches · (?:Read|Search)/).waitFor();
  await chat.frame.getByRole('region', { name: 'Todo list' }).getByText('Trace it through the outbox').waitFor();
  resume();
  await chat.reply('Benchmarks not run');
  await chat.log.getByRole('img', { name: /^Diagram/ }).waitFor();
  // Scrolling the last row into view must not stop the transcript from following its end.
  await chat.button('Copy Reply').evaluate((button) => button.scrollIntoView({ block: 'end' }));
  await chat.button('Copy Reply').click();
  await expect.poll(() => editor.clipboard()).toMatch(/^I'll trace it[^]*## How a draft[^]*Benchmarks not run$/);
  expect(await editor.clipboard()).not.toContain('There are four routes');
  expect(await chat.button('Jump to latest').count()).toBe(0);

  await chat.log.focus();
  await chat.press('Home');
  await chat.button('Explored 11 files, 6 searches').waitFor();
  const [log, answer] = [
    await chat.log.boundingBox(),
    await chat.log.getByText('How a draft reaches the agent').boundingBox(),
  ];
  expect(answer.y + answer.height).toBeLessThan(log.y + log.height);
  expect(await chat.log.innerText()).not.toMatch(/Looking at the routes|There are four routes/);

  await chat.send(PROMPTS.implement);
  const done = chat.log.getByText('One test still fails');
  const allow = chat.permission.locator('.buttons > *').first();
  for (let asked = 0; asked < { claude: 6, codex: 0, opencode: 7 }[name]; asked++) {
    const button = await allow.elementHandle();
    await expectHalfForTranscript(chat);
    await button.click();
    await button.waitForElementState('hidden');
  }
  await done.waitFor();
  await chat.button(/ · exit 1 · [\d.]+ s Failed$/).waitFor();
  await chat.log.locator('.ansi-red').getByText('AssertionError').waitFor();
  await chat.log.locator('.output-tail').getByRole('link', { name: 'src/host/history.ts:38:5' }).waitFor();
  await chat.button('history.ts +2 −1 Completed').click();
  await chat.log.locator('.diff-added .diff-word').first().waitFor();
  await chat.log.locator('.diff-added .hljs-keyword').first().waitFor();
  expect(await chat.log.innerText()).not.toMatch(/"\w+": |\[\d+m/);
  expect(await seriousViolations(chat)).toEqual([]);
  await closeChat();
});

describe('folded content', () => {
  const output = Array.from({ length: 5000 }, (_, index) => `\u001b[32mok\u001b[0m case ${index}.`).join('\n');
  const content = (words) => [{ type: 'content', content: text(words) }];
  function play(session) {
    session.say('First, **back up** your files. Back up twice.', 'first');
    for (const name of ['one', 'two'])
      session.tool(name, {
        title: `Look at ${name}`,
        kind: 'search',
        status: 'completed',
        content: content(`In ${name}`),
      });
    session.tool('run', {
      title: 'make',
      kind: 'execute',
      status: 'completed',
      rawInput: { command: 'make', jobs: 2 },
      content: content(output),
    });
    const patch = {
      format: 'git_patch',
      text: `@@ -0,0 +1,900 @@\n${Array.from({ length: 900 }, (_, index) => `+let line${index} = 1;\n`).join('')}`,
    };
    session.tool('edit', {
      kind: 'edit',
      status: 'failed',
      content: [{ type: 'diff', changes: [{ operation: 'add', path: '/a.ts' }], patch }],
    });
    session.update({ sessionUpdate: 'subagent_update', sessionId: 'child', title: 'Scout', state: { state: 'idle' } });
    session.update({ sessionUpdate: 'agent_message', messageId: 'm', content: [text('A nested `report`')] }, 'child');
    session.say('The end.', 'last');
  }

  test('is copied with a selection around it', async () => {
    const { editor, chat } = await begin(suite, 'agent', play);
    await chat.send('Go');
    await chat.reply('The end.');
    await chat.log.getByText('First,').click({ position: { x: 1, y: 5 } });
    await chat.log.getByText('The end.').click({ modifiers: ['Shift'] });
    await chat.press('ControlOrMeta+c');
    await expect
      .poll(() => editor.clipboard())
      .toMatch(/^First[^]*Look at one\nLook at two[^]*A nested `report`\s+The end/);
  });

  test('is found, shown and counted by match, however deep it lies', async () => {
    const { chat } = suite.editor;
    await find(chat, 'back up your', 1);
    await find(chat, 'back up', 2);
    await chat.press('Enter');
    await expect.poll(() => currentMatch(chat)).toBe('Back up');
    for (const query of ['In two', 'ok case 1234.', 'let line700 =', 'nested report']) await find(chat, query, 1);
    await chat.press('Escape');
  });

  test('has raw JSON only behind Details', async () => {
    const { chat } = suite.editor;
    expect(await chat.log.innerText()).not.toContain('"jobs"');
    await chat.button('Details').click();
    await chat.log.getByText('"jobs": 2').waitFor();
    await closeChat();
  });
});

test('a request that is cut off says so, and colored output links to its line', async () => {
  const command = `${'echo one line\n'.repeat(14)}rm -rf last`;
  const { chat } = await begin(suite, 'agent', async (session) => {
    await session.permission({ toolCallId: 't', kind: 'execute', rawInput: { command } });
    const output = '\u001b[96msrc/core/draft.ts\u001b[0m:\u001b[93m12\u001b[0m\n  File "src/host/history.ts", line 3';
    session.tool('t', { status: 'failed', content: [{ type: 'content', content: text(output) }] });
  });
  await chat.send('Go');
  await chat.button('Show All').click();
  await chat.button('Show Less').waitFor();
  await chat.button('Go ahead').click();
  await expect
    .poll(() => chat.log.getByRole('link').evaluateAll((links) => links.map(({ title }: any) => title)))
    .toEqual(['src/core/draft.ts:12', 'src/host/history.ts:3']);
  await closeChat();
});

test('a rate limit shows before it is hit, and the error shows once, with Retry', async () => {
  const { agents } = suite;
  const { chat } = await begin(suite, 'claude');
  hooks.before = undefined;
  const limit = { status: 'allowed', unifiedWindows: { five_hour: { utilization: 0.82 } } };
  const update = { sessionUpdate: 'usage_update', used: 1, size: 2, _meta: { '_claude/rateLimit': limit } };
  await chat.send(PROMPTS.limit);
  await chat.permission.waitFor();
  const [{ sessionId }] = agents.claude.calls('session/prompt').slice(-1);
  agents.claude.process.send({ method: 'session/update', params: { sessionId, update } });
  await chat.frame.getByRole('status').getByText("claude's 5-hour limit is 82% used.").waitFor();
  await chat.button('Yes').click();
  await chat.reply('The turn ended with an error.');
  expect((await chat.log.innerText()).split('would exceed your rate limit')).toHaveLength(2);
  await chat.button('Retry').click();
  await chat.waitForFocus();
  await chat.button('Yes').click();
  await expect.poll(() => chat.log.getByText('The turn ended with an error.').count()).toBe(2);
  expect(await chat.button('Retry').count()).toBe(1);
  await closeChat();
});

test('at 250 px, five chats show their agents and states, and a request its command', async () => {
  const { editor } = suite;
  await editor.setSidebarWidth(250);
  for (const title of ['First', 'Second', 'Third', 'Fourth', 'Fifth']) {
    const { chat } = await begin(suite, 'agent', async (session) => {
      if (title === 'Second') return session.cancelled;
      if (title === 'Fifth')
        await session.permission({ toolCallId: 't', kind: 'execute', rawInput: { command: 'make clean' } });
      session.say('Done.');
    });
    await chat.send(`${title} task, with a title that is too long for a tab`);
    await chat.log.getByText(`${title} task`).waitFor();
  }
  const { chat } = editor;
  await chat.permission.waitFor();
  await chat.button(/^Second task.*\(agent\), working$/).waitFor();
  await chat.button(/^Fifth task.*\(agent\), waiting for you$/).waitFor();
  const clipped = await chat.frame
    .locator('.tab-name, .tab-agent, .request .output, .request .buttons > *')
    .evaluateAll((elements) =>
      elements
        .filter((element) => {
          const { right, bottom, width } = element.getBoundingClientRect();
          return width < 25 || !element.contains(document.elementFromPoint(right - 4, bottom - 4));
        })
        .map(({ textContent }) => textContent),
    );
  expect([await chat.frame.locator('.tab').count(), clipped]).toEqual([5, []]);
  expect(await seriousViolations(chat)).toEqual([]);
  await editor.page.locator('.part.sidebar').screenshot({ path: 'test-results/five-chats.png' });

  await editor.command('Skillet: Move Chat to Editor');
  await editor.activeTab.getByText('Fifth task, with a…', { exact: true }).waitFor();
});

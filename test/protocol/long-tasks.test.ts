import { describe, expect, test } from 'vitest';
import { exportMarkdown } from '../../src/core/chat/export';
import { countExplored } from '../../src/core/chat/exploration';
import { turnFacts } from '../../src/core/chat/figures';
import { isShown, Outline } from '../../src/core/chat/outline';
import { shownSkill } from '../../src/core/chat/state';
import { oneLine, rowText } from '../../src/core/chat/text';
import { sectionText, toolSections } from '../../src/core/chat/tool-sections';
import { summarizeTool, summaryText } from '../../src/core/chat/tool-summary';
import { ask, Host } from '../support/host';
import { LONG_TASK_AGENTS, longTask, PROMPTS, writeTaskFiles } from '../support/long-task';

/** What a reader sees of these rows, one line each, without the times. */
function outlineOf(state, rows) {
  const outline = new Outline(state);
  return rows.filter(isShown).flatMap((row) => {
    const run = outline.runOf(row);
    if (run) return run[0] === row ? [`explored: ${countExplored(run, state)}`] : [];
    if (row.kind === 'subagent')
      return [`subagent (${row.status})`, ...outlineOf(state, outline.childrenOf(row.id)).map((line) => `  ${line}`)];
    if (row.kind === 'plan') return row.markdown ? `plan (${row.decision})` : `todos: ${row.entries.length}`;
    if (row.kind === 'turn' || row.kind === 'thought') return row.kind;
    if (row.kind !== 'tool') return `${row.kind}: ${oneLine(rowText(row, state), 24)}`;
    const summary = summarizeTool({ ...row, durationMs: undefined }, state);
    return shownSkill(row) ? `skill: ${row.skill.name}` : `${summaryText(summary)} (${summary.status})`;
  });
}

/** Answers as the user did in the recording: plans and commits are rejected. */
async function startTask(name) {
  const host = new Host();
  writeTaskFiles(host.workspace);
  await host.fake(longTask(name, host.workspace));
  const chat = await host.newChat();
  await chat.skillsListed;
  const requests = [];
  chat.patched.on((patch) => {
    const request: any = patch.op === 'set' && patch.fields.requests?.[0];
    if (!request) return;
    requests.push(request);
    const kind = request.plan || request.command?.includes('commit') ? 'reject_once' : 'allow_once';
    const values =
      name === 'claude'
        ? { question_0: 'Global', question_1: ['Chat tab', 'Palette'] }
        : { storage: 'Global', surfaces: 'Palette' };
    const optionId = request.options?.find((option) => option.kind === kind).optionId;
    setImmediate(() =>
      chat.answer(request.id, optionId ? { action: 'choose', optionId } : { action: 'accept', values }),
    );
  });
  const play = async (prompt) => {
    const start = chat.state.rows.length + 1;
    await ask(chat, prompt);
    return outlineOf(
      chat.state,
      chat.state.rows.slice(start).filter(({ parent }) => !parent),
    );
  };
  const rowsOf = (kind): any[] => chat.state.rows.filter((row) => row.kind === kind);
  return { host, chat, play, requests, rowsOf };
}

describe.each(LONG_TASK_AGENTS)('%s', (name) => {
  test('seventeen reads and searches are one line, and a subagent keeps its messages', async () => {
    const { play } = await startTask(name);
    const steps = name === 'opencode' ? [] : ['  agent: Looking at the routes f…', '  explored: 3 files, 1 search'];
    expect(await play(PROMPTS.explore)).toEqual([
      'thought',
      "agent: I'll trace it from the …",
      'todos: 4',
      'explored: 11 files, 6 searches',
      'agent: The skill routing is a …',
      'subagent (completed)',
      '  user: Survey the skill routes…',
      ...steps,
      '  agent: There are four routes. …',
      'agent: ## How a draft reaches …',
      'turn',
    ]);
  });

  test('edits have their counts, failed commands their exit codes, and each turn its own todos', async () => {
    const { play, rowsOf } = await startTask(name);
    await play(PROMPTS.explore);
    const typeCheck = [
      'agent: Now the type check and …',
      './node_modules/.bin/tsc -p src --noEmit · exit 127 (failed)',
      'thought',
    ];
    const checks = {
      claude: ['agent: Now the tests.', 'Run the unit tests · exit 1 (failed)'],
      codex: [...typeCheck, 'scripts/unit.sh · exit 1 (failed)'],
      opencode: [...typeCheck, 'sh scripts/unit.sh · exit 1 (failed)'],
    }[name];
    expect(await play(PROMPTS.implement)).toEqual([
      'thought',
      'agent: Starting with the type.',
      'todos: 4',
      'explored: 3 files',
      'history.ts +2 (completed)',
      'history.ts +2 −1 (completed)',
      'pins.ts +11 (completed)',
      'draft.ts +1 (completed)',
      'chats.md +2 (completed)',
      ...checks,
      expect.stringMatching(/^agent: Pinning is in/),
      'turn',
    ]);
    expect(rowsOf('plan').map(({ entries }) => entries[3])).toEqual([
      { content: 'Write up the flow', status: 'completed' },
      { content: 'Run the tests', status: 'completed' },
    ]);
  });

  test('nothing that shows has raw JSON, a task tag or an escape code, and all of it is there after a reload', async () => {
    const { host, chat, play } = await startTask(name);
    for (const prompt of [PROMPTS.explore, PROMPTS.plan, PROMPTS.implement, PROMPTS.skill, PROMPTS.commit])
      await play(prompt);
    const { state } = chat;
    const shown = state.rows
      .filter(isShown)
      .flatMap((row) =>
        row.kind === 'tool'
          ? toolSections(row, state).map((section) => sectionText(section, state))
          : rowText(row, state),
      );
    expect(shown.join('\n')).toContain('AssertionError: expected');
    for (const text of [...shown, exportMarkdown(state)]) {
      expect(text).not.toMatch(/"\w+": |<task/);
      expect(text).not.toContain('\u001b');
    }

    await host.shutDown();
    const reloaded = await host.twin().load(chat.id);
    expect(reloaded.state.rows).toEqual(state.rows);
  });

  test('a skill that the model chose is a chip', async () => {
    const { play } = await startTask(name);
    expect(await play(PROMPTS.skill)).toContain('skill: release-notes');
  });
});

test.each([
  ['claude', ['agent', 'claude-opus-5-5', '229k tokens', '1.17 USD'], ['186k tokens', '0.76 USD']],
  ['codex', ['agent', 'gpt-5.5', '150k tokens'], ['105k tokens']],
  ['opencode', ['agent', 'scripted/scripted', '29k tokens'], ['33k tokens']],
])("a turn of %s ends with its model, and the turn's own tokens and cost", async (name, first, second) => {
  const { play, rowsOf } = await startTask(name);
  await play(PROMPTS.explore);
  await play(PROMPTS.plan);
  const facts = rowsOf('turn').map((row) => turnFacts({ ...row, durationMs: undefined }));
  expect([facts[0], facts[1].slice(2)]).toEqual([first, second]);
  expect(rowsOf('turn')[0].durationMs).toBeGreaterThan(0);
});

test.each([
  ['claude', 'Chat tab, Palette', [expect.stringMatching(/\.md \+26/)]],
  ['codex', 'Palette', []],
])("%s's questions stay with their answers, and its rejected plan shows once", async (name, answer, planFile) => {
  const { play, requests, rowsOf } = await startTask(name);
  expect(await play(PROMPTS.plan)).toEqual([
    'explored: 2 files, 1 search',
    'agent: Two things to settle fi…',
    expect.stringMatching(/^question: /),
    ...planFile,
    'plan (rejected)',
    'turn',
  ]);
  expect(rowsOf('question')[0].answers).toEqual([
    { question: 'Where should pins be stored?', answer: 'Global' },
    { question: 'Where should the pin button appear?', answer },
  ]);
  expect(requests.at(-1).plan).toMatch(/^# Pin chats in history/);
});

test.each(['claude', 'opencode'])('a command that the user denied %s is rejected, not failed', async (name) => {
  const { play } = await startTask(name);
  expect((await play(PROMPTS.commit)).slice(0, 2)).toEqual([
    expect.stringMatching(/ · exit 0 \(completed\)$/),
    expect.stringMatching(/\(rejected\)$/),
  ]);
});

test.each(['claude', 'codex'])("%s's background command is not cut off with its turn", async (name) => {
  const { play } = await startTask(name);
  expect((await play(PROMPTS.background))[1]).toMatch(/ · in the background \((?:completed|in_progress)\)$/);
});

test.each([
  ['claude', 'would exceed your rate limit'],
  ['codex', 'hit your usage limit'],
])("%s's rate limit error shows once, and can be retried", async (name, error) => {
  const { chat, play, rowsOf } = await startTask(name);
  await play(PROMPTS.limit);
  expect(exportMarkdown(chat.state).split(error)).toHaveLength(2);
  expect(rowsOf('notice')).toMatchObject([{ code: 'turnFailed', description: expect.stringContaining(error) }]);
  await chat.retryTurn();
  expect(rowsOf('user').map((row) => rowText(row, chat.state))).toEqual([PROMPTS.limit, PROMPTS.limit]);
});

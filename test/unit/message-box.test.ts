import { describe, expect, test } from 'vitest';
import { addToDraft, distinctLabel } from '../../src/core/chat/draft';
import { hasContextLead, isContextUseful, wasContextSent } from '../../src/core/chat/editor-context';
import { isAtDefault, nextMode } from '../../src/core/chat/options';
import { planBlocks } from '../../src/core/chat/plan-blocks';
import { EMPTY_CATALOG } from '../../src/core/skills/catalog';
import { enterAction, keyName } from '../../webview/composer/enter-key';
import { draft, shown } from '../support/drafts';

const file = (path): any => ({ type: 'attachment', kind: 'file', label: path.split(/[\\/]/).at(-1), path });
const selection = (text, lines = [1, 2]) => ({ ...file('/p/a.ts'), kind: 'selection', label: 'a.ts:1-2', lines, text });
const chatWith = (contexts, fields = {}): any => ({
  rows: contexts.map((context) => ({ kind: 'user', context })),
  fields: { queue: [], turn: 'idle', catalog: EMPTY_CATALOG, filesystem: { shared: true }, ...fields },
});

test.each([
  [false, false, 'send steer newLine steer'],
  [true, false, 'steer send newLine send'],
  [false, true, 'newLine send newLine steer'],
  [true, true, 'newLine steer newLine send'],
])(
  'with enterSteers %s and enterInsertsNewLine %s, the Enter keys are: %s',
  (enterSteers, enterInsertsNewLine, expected) => {
    const settings = { enterSteers, enterInsertsNewLine };
    const press = (key) =>
      enterAction(
        { ctrlKey: key.includes('Ctrl'), metaKey: key.includes('Cmd'), shiftKey: key.includes('Shift') },
        settings,
      );
    expect(['Enter', 'Ctrl+Enter', 'Shift+Enter', 'Ctrl+Shift+Enter'].map(press).join(' ')).toBe(expected);
    for (const action of ['send', 'steer'] as const)
      for (const isMac of [false, true]) expect(press(keyName(action, settings, isMac))).toBe(action);
  },
);

describe("the editor's context", () => {
  test('is sent again only if it differs from the last one that the agent got', () => {
    const chat = chatWith([file('/p/b.ts'), selection('one'), undefined]);
    const candidates = [selection('one'), selection('two'), selection('one', [3, 4]), file('/p/b.ts')];
    expect(candidates.map((context) => wasContextSent(context, chat))).toEqual([true, false, false, false]);
  });

  test('is sent again once the model may have lost it', () => {
    const sent = { kind: 'user', context: selection('one') };
    const later = [
      { kind: 'agent' },
      { kind: 'compaction' },
      { kind: 'notice', severity: 'error' },
      { kind: 'user', draft: draft`/clear` },
    ];
    const chats = [
      ...later.map((row) => ({ ...chatWith([]), rows: [sent, row] })),
      chatWith([selection('one')], { needsTranscript: true }),
    ];
    expect(chats.map((chat) => wasContextSent(selection('one'), chat))).toEqual([true, false, false, false, false]);
  });

  test('stays out of a command, and of a message that already has it', () => {
    const drafts = [draft`Why?`, draft`[alpha] it`, draft` /compact now`, draft`See ${selection('one')}`];
    expect(drafts.map((parts) => isContextUseful(selection('one'), parts, chatWith([])))).toEqual([
      true,
      true,
      false,
      false,
    ]);
  });

  test('is not the file of a skill that the message has as a chip', () => {
    const chip: any = { type: 'skill', name: 'alpha', path: '/p/alpha/SKILL.md' };
    const contexts = [file(chip.path), { ...selection('one'), path: chip.path }, file('/p/a.ts')];
    expect(contexts.map((context) => isContextUseful(context, [chip], chatWith([])))).toEqual([false, true, true]);
  });

  test('is recognized in a title that the agent made of the prompt', () => {
    const titles = [
      'Why? Selected in the editor: a.ts',
      'Why? Open in the edi…',
      'Open in the editor',
      'Fix the editor',
    ];
    expect(titles.map(hasContextLead)).toEqual([true, true, false, false]);
  });

  test('is not a reference that the agent cannot open', () => {
    const chat = chatWith([], { filesystem: { shared: false } });
    expect([file('/p/a.ts'), selection('one')].map((context) => isContextUseful(context, [], chat))).toEqual([
      false,
      true,
    ]);
  });
});

test.each([
  [
    ['/p/a/index.ts', '/p/b/index.ts', '/p/b/other.ts'],
    ['a/index.ts', 'b/index.ts', 'other.ts'],
  ],
  [
    ['C:\\p\\a\\src\\index.ts', 'C:\\p\\b\\src\\index.ts'],
    ['a/src/index.ts', 'b/src/index.ts'],
  ],
  [
    ['/p/a.ts', '/p/a.ts'],
    ['a.ts', 'a.ts'],
  ],
])('the chips for %j are labeled %j', (paths, labels) => {
  const chips = paths.map(file);
  const labeled = chips.map((chip) => ({ ...chip, label: distinctLabel(chip, chips) }));
  expect([labeled.map(({ label }) => label), labeled.map((chip) => distinctLabel(chip, labeled))]).toEqual([
    labels,
    labels,
  ]);
});

test('an attachment replaces the last of its placeholders, or goes to the end if that was deleted', () => {
  const added = (placeholder) => shown(addToDraft(draft`(1) [alpha] (1) and (1) or (2)`, [file('/a')], placeholder));
  expect(['(1)', '(3)', undefined].map(added)).toEqual([
    '(1) [alpha] (1) and <a> or (2)',
    '(1) [alpha] (1) and (1) or (2)<a>',
    '(1) [alpha] (1) and (1) or (2)<a>',
  ]);
});

const select = (value, values, more = {}): any => ({
  id: 'x',
  type: 'select',
  value,
  choices: values.map((name) => ({ value: name, name })),
  ...more,
});

test('the mode key wraps around, and skips a mode that never asks', () => {
  const modes = ['default', 'bypassPermissions', 'plan', 'agent-full-access'];
  const next = (value, values = modes) => nextMode([select(value, values, { category: 'mode' })])?.value;
  expect(next('auto-medium', ['normal', 'auto-medium', 'auto-high'])).toBe('normal');
  expect([...modes.map((mode) => next(mode)), next('ask', ['ask', 'yolo'])]).toEqual([
    'plan',
    'plan',
    'default',
    'default',
    undefined,
  ]);
});

test("an option's default is the choice of that name, or else its first value in the session", () => {
  const options = [
    select('high', ['default', 'high']),
    select('high', ['low', 'high']),
    select('low', ['low', 'high']),
  ];
  expect(options.map((option) => isAtDefault(option, { defaultValues: { x: 'high' } } as any))).toEqual([
    false,
    true,
    false,
  ]);
});

test.each(['\n', '\r\n'])('a plan with %j is split into blocks and list items, with their lines', (lineEnd) => {
  const plan = ['# Plan', '', 'Same', '', '1. One', '   - nested', '2. Two', '', '```sh', '- a', '', '```', '', 'Same'];
  expect(planBlocks(plan.join(lineEnd)).map(({ lines, text }) => [lines.join('-'), text])).toEqual([
    ['1-1', '# Plan'],
    ['3-3', 'Same'],
    ['5-6', '1. One\n   - nested'],
    ['7-7', '2. Two'],
    ['9-12', '```sh\n- a\n\n```'],
    ['14-14', 'Same'],
  ]);
});

test("a plan's list items are numbered as they are shown", () => {
  expect(planBlocks('3. a\n1. b\n\n- c 1').map(({ text }) => text)).toEqual(['3. a', '4. b', '- c 1']);
});

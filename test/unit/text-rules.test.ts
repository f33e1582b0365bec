import { describe, expect, test } from 'vitest';
import { parseBatch, parseMessage } from '../../src/acp/transport/lines';
import { ProtocolLog, secretsIn } from '../../src/acp/transport/protocol-log';
import { mergeTexts } from '../../src/core/line-edits';
import { parseLink } from '../../src/core/links';
import { fileUri, shortPath, toAgentPath, toLocalPath } from '../../src/core/paths';
import { attribute } from '../../src/core/review/authors';
import { diffSides } from '../../src/core/chat/diff-sides';
import { checkForm } from '../../src/core/chat/form';
import { includesFolder } from '../../src/host/history/agent-sessions';
import { readViewMessage } from '../../src/host/chat/view-messages';

describe('paths', () => {
  const mappings = [
    { agent: '/work', local: 'C:\\src\\app' },
    { agent: '/work/lib/', local: '/opt/lib' },
  ];
  test.each([
    ['/work/a b/SKILL.md', 'C:\\src\\app\\a b\\SKILL.md'],
    ['/work', 'C:\\src\\app'],
    ['/work/lib/x', '/opt/lib/x'],
    ['/workshop/x', '/workshop/x'],
  ])('%s maps to %s and back', (agent, local) => {
    expect(toLocalPath(agent, { shared: true, mappings })).toBe(local);
    expect(toAgentPath(local.replace('C:', 'c:'), { shared: true, mappings })).toBe(agent);
  });

  test.each(['/a b/c#d%.md', 'C:/x/é.md'])('%s survives a round trip through a file URI', (path) => {
    expect(parseLink(fileUri(path))).toEqual({ kind: 'file', path });
  });

  test('are shortened for display', () => {
    const short = (path, roots) => shortPath(path, { roots, home: '/home/u' });
    expect([
      short('/a/x', ['/a']),
      short('/b/x', ['/a', '/b']),
      short('/home/u/x', ['/a']),
      short('/etc/x', ['/a']),
    ]).toEqual(['x', 'b/x', '~/x', '/etc/x']);
  });

  test('a Windows folder matches in any case', async () => {
    expect([
      await includesFolder(['d:\\p'], 'D:\\P\\'),
      await includesFolder(['/p'], '/P'),
      await includesFolder(['/p'], '/p/q'),
    ]).toEqual([true, false, false]);
  });
});

describe('links', () => {
  test.each([
    ['src/a.ts#L12-L14', { kind: 'file', path: 'src/a.ts', line: 12, endLine: 14 }],
    ['a.ts:12:3', { kind: 'file', path: 'a.ts', line: 12, column: 3 }],
    ['a.ts:10-20', { kind: 'file', path: 'a.ts', line: 10, endLine: 20 }],
    ['a.ts:12:3-9', { kind: 'file', path: 'a.ts', line: 12, column: 3, endLine: 12, endColumn: 9 }],
    ['a.ts#L1C2-L3C4', { kind: 'file', path: 'a.ts', line: 1, column: 2, endLine: 3, endColumn: 4 }],
    ['a.ts:0:0', { kind: 'file', path: 'a.ts' }],
    ['C:\\a.ts:7', { kind: 'file', path: 'C:\\a.ts', line: 7 }],
    ['HTTPS://example.com:8080', { kind: 'web', url: 'HTTPS://example.com:8080' }],
  ])('%s opens', (href, link) => expect(parseLink(href)).toEqual(link));

  test.each([
    'command:workbench.action.quit',
    ' JavaScript:alert(1)',
    'vscode://x/y',
    'data:text/html,x',
    'file://host/share',
    '\\\\host\\share',
    '//host/x',
    '#top',
  ])('%s stays text', (href) => expect(parseLink(href)).toBeUndefined());
});

test.each([
  ['the key is hunter2-secret', 'the key is ***'],
  ['{"text":"quo\\"ted-value"}', '{"text":"***"}'],
  ['--api-key from-the-args', '--api-key ***'],
  ['Authorization: Bearer abc.def.ghi', 'Authorization: *** ***'],
  ['{"apiKey":"unknown"}', '{"apiKey":"***"}'],
  ['{"name":"GITHUB_TOKEN","value":"unknown"}', '{"name":"GITHUB_TOKEN","value":"***"}'],
  ['got sk-ant-0123456789abcdefgh', 'got ***'],
  ['https://me:pw@example.com/?token=12345678&a=1', 'https://me:***@example.com/?token=***&a=1'],
  ['{"inputTokens":20,"path":"/usr/local/bin"}', '{"inputTokens":20,"path":"/usr/local/bin"}'],
])('the log masks %s', (line, masked) => {
  const written = [];
  const log = new ProtocolLog('a', (entry) => written.push(entry));
  log.addSecrets(
    secretsIn({ MY_KEY: 'hunter2-secret', PASSWORD: 'quo"ted-value', PATH: '/usr/local/bin' }, [
      '--api-key',
      'from-the-args',
    ]),
  );
  log.record('stderr', line);
  expect(written).toEqual([`[a] stderr ${masked}`]);
});

test('a JSON-RPC message or batch is distinguished from log output', () => {
  const frame = '{"jsonrpc":"2.0","method":"m"}';
  expect([frame, `\u001b]0;title\u0007${frame}`].map(parseMessage)).toEqual([JSON.parse(frame), JSON.parse(frame)]);
  expect(['"text"', '{"level":"info"}', `sent ${frame}`, '[1]', '{'].filter(parseMessage)).toEqual([]);
  expect([` [${frame}]`, `\u001b[0m[${frame}]`].map(parseBatch)).toEqual([[JSON.parse(frame)], [JSON.parse(frame)]]);
  expect([frame, '[info] ready', `[1] ${frame}`, `sent [${frame}]`, '\u001b[0m[1]'].filter(parseBatch)).toEqual([]);
});

test.each([
  ['A\nb\nc\n', 'a\nb\nC\n', 'A\nb\nC\n'],
  ['A\nb\nc\n', 'a\nB\nc\n', 'A\nB\nc\n'],
  ['A\nb\nc\n', 'A\nb\n', 'A\nb\n'],
  ['a\r\nb\r\nc\r\nd\r\n', 'b\nc\n', 'b\nc\nd\n'],
  ['A\nb\nc\n', 'X\nb\nc\n', undefined],
  ['a\nb\nc\nd\n', 'a\nb\nc\ne\n', undefined],
])('%j and %j merge to %j', (ours, theirs, merged) => {
  expect(mergeTexts('a\nb\nc\n', ours, theirs)).toBe(merged);
});

test.each([
  ['before it is applied', 'top\nold\nend\n', { before: 'top\nold\nend\n', after: 'top\nnew\nend\n' }],
  ['after it is applied', 'top\nnew\nend\n', { before: 'top\nold\nend\n', after: 'top\nnew\nend\n' }],
  ['when the file has changed since', 'other\n', { before: 'old\n', after: 'new\n' }],
])('a patch gives both sides %s', async (_case, now, sides) => {
  const diff: any = {
    type: 'diff',
    changes: [{ operation: 'modify', path: '/ws/f' }],
    patch: '--- a/f\n+++ b/f\n@@ -2 +2 @@\n-old\n+new\n',
  };
  expect(await diffSides(diff, false, async () => now)).toEqual([{ path: '/ws/f', ...sides }]);
});

test.each([
  ['UTF-8', 'caf\xC3\xA9', true],
  ['Latin-1', 'caf\xE9', undefined],
  ['an overlong encoding', '\xE0\x80\x80', undefined],
])('a report that does not apply suggests another author only in a UTF-8 file: %s', (_encoding, bytes, isMixed) => {
  const report = { path: '/f', operation: 'modify', fragments: [{ before: 'x', after: 'y', line: 1 }] };
  const edit = { author: 'chat', start: 1, end: 2, isAnnounced: true, isFailed: false, reports: [report] };
  const readings = [{ state: { bytes: `${bytes}!`, mode: 0o644 }, seenAt: 3 }];
  const steps = attribute({
    start: { bytes, mode: 0o644 },
    startedAt: 0,
    readings,
    edits: [edit],
    commands: [],
    snapshots: [],
  });
  expect(steps.map((step) => step.isMixed)).toEqual([isMixed]);
});

test('an answer is checked against its form', () => {
  const properties = {
    name: { type: 'string', minLength: 2 },
    mail: { type: 'string', format: 'email' },
    count: { type: 'integer', maximum: 5 },
    tags: { type: 'array', items: { anyOf: [{ const: 'a', title: 'A' }] }, minItems: 1 },
  };
  const problems = (values) =>
    Object.fromEntries(checkForm({ type: 'object', properties, required: ['name'] } as any, values));
  expect(problems({ name: 'ok', mail: 'a@example.com', count: 5, tags: ['a'] })).toEqual({});
  expect(problems({ mail: 'a', count: 6, tags: ['z'], extra: 1 })).toEqual({
    name: 'This is required.',
    mail: 'Enter an email address.',
    count: 'Enter at most 5.',
    tags: 'Choose from the list.',
    extra: 'The form has no such field.',
  });
  expect(problems({ name: 'x', count: 1.5, tags: [] })).toEqual({
    name: 'Enter at least 2 characters.',
    count: 'Enter a whole number.',
    tags: 'Choose at least 1.',
  });
});

test('the host accepts only well-formed messages from a view', () => {
  const read = (action) => readViewMessage({ type: 'action', chatId: 'c', action });
  expect(read({ type: 'stop' })).toEqual({ type: 'action', chatId: 'c', action: { type: 'stop' } });
  expect(
    [
      { type: 'command', command: 'workbench.action.quit' },
      { type: 'send', draft: 'text' },
      { type: 'openPath' },
      null,
    ].filter(read),
  ).toEqual([]);
});

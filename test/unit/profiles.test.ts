import { readdirSync, readFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/lib/project';
import { DEFAULT_PROFILE } from '../../src/core/agents/default';
import { guessProfile, profileOf, PROFILES } from '../../src/core/agents/profiles';
import { ancestorsOf, joinPath } from '../../src/core/paths';
import { deliver } from '../../src/core/skills/delivery';
import { parseUserMessage } from '../../src/core/skills/parse-message';
import { hasPromptSyntax, needsSkillList } from '../../src/core/skills/syntax';
import { agentCatalog, catalogOf, CLAUDE, CODEX } from '../support/catalogs';
import { commandOf } from '../../src/core/chat/command';
import { draft, shown, text } from '../support/drafts';
import { commandEntry } from '../support/fake-agent';

// "Cursor" and "Pi" alone are ordinary words, so their commands are matched instead.
const AGENT_NAME =
  /codex|claude|opencode|gemini|qwen|copilot|goose|kimi|mistral|vibe-acp|cursor-agent|pi-acp|\b(?:kilo|cline|droid)\b/i;

test('no source file outside src/core/agents names an agent', () => {
  const files = ['src', 'webview']
    .flatMap((folder) => readdirSync(join(ROOT, folder), { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile() && !entry.name.endsWith('.tsbuildinfo'))
    .map(({ parentPath, name }) => relative(ROOT, join(parentPath, name)).replaceAll(sep, '/'))
    .filter((file) => !file.startsWith('src/core/agents/'));
  expect(files).toContain('src/core/skills/catalog.ts');
  const matches = files.flatMap((file) =>
    readFileSync(join(ROOT, file), 'utf8')
      .split('\n')
      .flatMap((line, index) => (AGENT_NAME.test(line) ? [`${file}:${index + 1}: ${line.trim()}`] : [])),
  );
  expect(matches).toEqual([]);
});

test('the search for agent names covers every profile', () => {
  expect(PROFILES.map(({ launch }) => launch.command[0]).filter((command) => !AGENT_NAME.test(command))).toEqual([]);
});

test.each([DEFAULT_PROFILE, ...PROFILES])('$title has a catalog that survives JSON', (profile) => {
  const catalog = catalogOf({ profile });
  expect(JSON.parse(JSON.stringify(catalog))).toEqual(catalog);
});

test('a profile alone can give an agent a new syntax', () => {
  const skills = {
    ...DEFAULT_PROFILE.skills,
    markers: { prefixes: ['#'] },
    syntax: { commandPrefix: '/', triggerPrefix: '#', position: 'anywhere', media: 'after' },
  };
  const entries = [commandEntry('#alpha'), commandEntry('#beta')];
  const catalog = catalogOf({ profile: { ...DEFAULT_PROFILE, skills }, entries });
  const { blocks }: any = deliver(draft`Use [alpha], not #beta or $beta`, catalog, new Map());
  expect(blocks).toEqual([text('Use #alpha, not #\u2060beta or $beta')]);
  expect(shown(parseUserMessage(blocks, catalog))).toBe('Use [alpha], not #beta or $beta');
});

test.each([
  ['/review this', 'unknown', true],
  ['Use $alpha', 'unknown', true],
  ['Use $alpha', CODEX, true],
  ['Use $alpha', CLAUDE, false],
  ['Plain text', CODEX, false],
])('whether %j may be an invocation on %s is %s', (value, agentName, expected) => {
  const catalog = agentCatalog(agentName);
  expect([needsSkillList([text(value)], catalog), hasPromptSyntax(value, catalog)]).toEqual([expected, expected]);
});

const RETRY = 'Info: Request failed due to a transient API error. Retrying...';
const REJECTED_KEY =
  'Error: Authentication failed with provider at http://127.0.0.1:41997/v1 (HTTP 401).\n  Check your COPILOT_PROVIDER_API_KEY, COPILOT_PROVIDER_API_KEY_COMMAND, or COPILOT_PROVIDER_BEARER_TOKEN.';

test.each([
  ['the error', REJECTED_KEY, true],
  ['the error after retries', RETRY + RETRY + REJECTED_KEY, true],
  ['a reply that quotes the error', `Your log says:\n${REJECTED_KEY}`, false],
  ['a reply that starts with the error', `${REJECTED_KEY}\n\nThis means that your key has expired.`, false],
  ['a similar sentence', 'Error: Authentication failed, says your test', false],
])("Copilot's signed-out reply and %s", (_case, reply, isMatch) => {
  expect(profileOf('Copilot').auth.signedOutReply.test(reply)).toBe(isMatch);
});

test.each([
  ['work', ['npx', '-y', '@agentclientprotocol/claude-agent-acp@0.101.0'], 'Claude'],
  ['work', ['C:\\tools\\codex-acp.cmd'], 'Codex'],
  ['work', ['node', '/opt/node_modules/@google/gemini-cli/bundle/gemini.js', '--acp'], 'Gemini CLI'],
  ['claude', ['env', 'TOOL=/bin/qwen', 'opencode', 'acp'], 'OpenCode'],
  ['qwen-code', ['./wrapper.sh'], 'Qwen Code'],
  ['Claude (second account)', ['./wrapper.sh'], 'Claude'],
  ['pilot', ['/home/goose/bin/wrapper'], undefined],
])('an agent named %j that has not started and runs %j is %s', (id, commandLine, title) => {
  expect(guessProfile(id, commandLine)?.title).toBe(title);
});

test('a path that is built for a Windows skill has one kind of separator', () => {
  const entries = [commandEntry('a', { _meta: { commandType: 'Skill', sourcePath: 'C:\\skills\\a' } })];
  expect(catalogOf({ agentName: 'goose', entries }).skills[0].path).toBe('C:\\skills\\a\\SKILL.md');
  expect(ancestorsOf('C:\\work\\app').map((folder) => joinPath(folder, '.claude/skills'))).toEqual([
    'C:\\work\\app\\.claude\\skills',
    'C:\\work\\.claude\\skills',
    'C:\\.claude\\skills',
  ]);
  expect(ancestorsOf('\\\\host\\share\\app')).toEqual(['\\\\host\\share\\app', '\\\\host\\share']);
});

function clineMeaning(title, rawInput, rawOutput?) {
  return profileOf('cline').tools.meaningOf({ title, rawInput, rawOutput, status: 'completed' } as any);
}

test("each hunk of Cline's patch is a change", () => {
  const input = `*** Begin Patch
*** Update File: a.ts
@@ function a() {
 same
-old
+new
@@
+added
*** Add File: b.ts
+made
*** Delete File: c.ts
*** End Patch`;
  expect(clineMeaning('apply_patch: {', { input }).edit.changes).toEqual([
    { path: 'a.ts', before: 'same\nold\n', after: 'same\nnew\n', operation: 'modify' },
    { path: 'a.ts', before: '', after: 'added\n', operation: 'modify' },
    { path: 'b.ts', before: '', after: 'made\n' },
    { path: 'c.ts', before: '', after: '', operation: 'delete' },
  ]);
});

test("the heading of Cline's patch names a move", () => {
  const input = '*** Begin Patch\n*** Update File: a.ts\n*** Move to: b.ts\n@@\n-old\n+new\n*** End Patch';
  expect(clineMeaning('apply_patch: {', { input }).requestTitle).toBe('Edit 1 file. Move a.ts to b.ts');
});

test("Cline's edit has failed if its result says so", () => {
  const result = { query: 'edit:/a', result: '', error: 'No match', success: false };
  expect(clineMeaning('editor: /a', { path: '/a', old_text: 'x', new_text: 'y' }, result)).toMatchObject({
    hasFailed: true,
    output: 'No match',
    edit: { changes: [{ path: '/a', before: 'x', after: 'y' }] },
  });
});

test.each([
  [{ commands: ['ls', { command: 'rm', args: ['-r', 'my files'] }] }, 'ls\nrm -r "my files"'],
  [{ commands: 'ls && pwd' }, 'ls && pwd'],
  [{ commands: { command: 'rm', args: ['a'] } }, 'rm a'],
  [{ command: 'ls', commands: ['rm a'] }, 'rm a'],
  [{ command: 'rm', args: ['a'] }, 'rm a'],
])('all that Cline runs for %j is shown', (rawInput, command) => {
  expect(commandOf({ toolKind: 'execute', title: 'run_commands', content: [], rawInput } as any, undefined)).toBe(
    command,
  );
});

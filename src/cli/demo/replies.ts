// The demo agent's scripted replies.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { baseName, fileUri, folderOf } from '../../core/paths';
import { known, type acp, type Block } from '../../core/protocol';
import { oneLine } from '../../core/chat/text';
import type { DiskSkill } from '../../core/skills/disk-skill';
import { pluralize, errorMessage } from '../../core/values';
import { readSkillFile } from '../../host/skills/read-skill';
import type { McpSkill, McpSkills } from './mcp-skills';

export interface TurnContext {
  cwd: string;
  signal: AbortSignal;
  sendUpdate(update: acp.SessionUpdate): Promise<void>;
  requestPermission(request: Omit<acp.RequestPermissionRequest, 'sessionId'>): Promise<acp.RequestPermissionOutcome>;
}

export const TOUR = {
  type: 'command',
  name: 'tour',
  description: 'Show a thought, code, a diff and a permission request. Changes no file.',
} as const;

const CHUNK = { pattern: /[^]{1,40}/gu, pauseMs: 12 };

async function stream(
  turn: TurnContext,
  sessionUpdate: 'agent_message_chunk' | 'agent_thought_chunk',
  text: string,
): Promise<void> {
  const messageId = randomUUID();
  for (const chunk of text.match(CHUNK.pattern) ?? []) {
    await turn.sendUpdate({ sessionUpdate, messageId, content: { type: 'text', text: chunk } } as acp.SessionUpdate);
    await delay(CHUNK.pauseMs, undefined, { signal: turn.signal });
  }
}

function escapeMarkdown(text: string): string {
  return oneLine(text, 120).replace(/[\\`*_[\]<>|&~]/g, '\\$&');
}

function summarizeBlock(block: Block): string {
  switch (block.type) {
    case 'text':
      return escapeMarkdown(block.text);
    case 'skill':
      return `**${escapeMarkdown(block.name)}**`;
    case 'resource_link':
      return escapeMarkdown(block.name);
    case 'resource':
      return escapeMarkdown(baseName(block.resource.uri));
    default:
      return escapeMarkdown(block.mimeType);
  }
}

/** A skill that the user can invoke. Loading it resolves to a line for the reply. */
export interface DemoSkill {
  description: string;
  path?: string;
  load(turn: TurnContext): Promise<string>;
}

/** Shows a read as a tool call. Resolves to the text's length in words, or rejects if the read fails. */
async function showRead(
  turn: TurnContext,
  fields: object,
  read: (call: acp.ToolCallUpdate) => Promise<string>,
): Promise<string> {
  const call = { toolCallId: randomUUID(), kind: 'read', ...fields };
  const update = (status: string, text?: string): Promise<void> =>
    turn.sendUpdate({
      sessionUpdate: 'tool_call_update',
      ...call,
      status,
      content: text ? [{ type: 'content', content: { type: 'text', text } }] : [],
    });
  await update('in_progress');
  try {
    const body = await read(call);
    await update('completed', body);
    return pluralize(body.trim().split(/\s+/).length, 'word');
  } catch (error) {
    await update('failed', errorMessage(error));
    throw error;
  }
}

export function localSkill({ name, description, locations: [{ path }] }: DiskSkill): DemoSkill {
  const load = async (turn: TurnContext): Promise<string> => {
    const fields = { title: `Read ${name}/SKILL.md`, locations: [{ path }] };
    const length = await showRead(turn, fields, async () => (await readSkillFile(path)).body);
    return `[${escapeMarkdown(`${baseName(folderOf(path))}/SKILL.md`)}](<${fileUri(path)}>), ${length}`;
  };
  return { description, path, load };
}

export function servedSkill(skill: McpSkill, host: McpSkills): DemoSkill {
  const { server, entry } = skill;
  const origin = `${entry.uri} from the MCP server ${server}`;
  const load = (turn: TurnContext): Promise<string> =>
    showRead(turn, { title: `Read ${origin}` }, (call) => host.load(skill, turn, call)).then(
      (length) => `${escapeMarkdown(origin)}, ${length}. Its size, digest and frontmatter match the listing`,
      (error: unknown) => `**Not** ${escapeMarkdown(origin)}: ${escapeMarkdown(errorMessage(error))}`,
    );
  return { description: entry.frontmatter.description, load };
}

/** Loads each invoked skill, then shows what arrived. */
export async function describePrompt(turn: TurnContext, blocks: Block[], skills: DemoSkill[]): Promise<void> {
  const loaded: string[] = [];
  for (const skill of skills) loaded.push(`- ${await skill.load(turn)}`);
  const paragraphs = [
    'I am the demo agent and have **no model**, so I can only show what I received:',
    [
      '| Block | Content |',
      '| - | - |',
      ...blocks.map((block) => `| \`${block.type}\` | ${summarizeBlock(block)} |`),
    ].join('\n'),
    loaded.length > 0
      ? `I loaded these files, which a real agent would now follow:\n\n${loaded.join('\n')}`
      : 'I loaded no skill. Type `$` to pick one, or try `/tour`.',
  ];
  await stream(turn, 'agent_message_chunk', paragraphs.join('\n\n'));
}

export function sendJson(turn: TurnContext, value: object): Promise<void> {
  const content = { type: 'text', text: `\`\`\`json\n${JSON.stringify(value, undefined, 2)}\n\`\`\`` } as const;
  return turn.sendUpdate({ sessionUpdate: 'agent_message_chunk', messageId: randomUUID(), content });
}

export async function runTour(turn: TurnContext): Promise<void> {
  await stream(turn, 'agent_thought_chunk', 'This is a fixed script. A real agent would show its reasoning here.');
  const code = 'export function greet(name: string): string {\n  return `Hello, ${name}!`;\n}';
  await stream(
    turn,
    'agent_message_chunk',
    `I have **no model**, so this is a script. Code looks like this:\n\n\`\`\`ts\n${code}\n\`\`\`\n\nBefore an edit, an agent asks.`,
  );

  const path = join(turn.cwd, 'greeting.txt');
  const text = `--- ${path}\n+++ ${path}\n@@ -1,2 +1,2 @@\n-Hello, world!\n+Hello, Skillet!\n Have a good day.\n`;
  const toolCall: acp.ToolCallUpdate = {
    toolCallId: randomUUID(),
    title: 'Pretend to edit greeting.txt',
    kind: 'edit',
    content: [{ type: 'diff', changes: [{ operation: 'modify', path }], patch: { format: 'git_patch', text } }],
  };
  await turn.sendUpdate({ sessionUpdate: 'tool_call_update', ...toolCall });
  const options = [
    { optionId: 'allow', name: 'Allow', kind: 'allow_once' },
    { optionId: 'reject', name: 'Reject', kind: 'reject_once' },
  ];
  const outcome = known(
    await turn.requestPermission({
      title: 'Make this pretend edit?',
      subject: { type: 'tool_call', toolCall },
      options,
    }),
  );
  const isAllowed = outcome.outcome === 'selected' && outcome.optionId === 'allow';
  await turn.sendUpdate({
    sessionUpdate: 'tool_call_update',
    toolCallId: toolCall.toolCallId,
    status: isAllowed ? 'completed' : 'cancelled',
  });
  await stream(
    turn,
    'agent_message_chunk',
    `You ${isAllowed ? 'allowed' : 'did not allow'} it. Either way, the demo changes no file.`,
  );
}

// A scripted model on loopback, in the four HTTP APIs that the real agents speak.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';

export const MODEL_REPLY = 'The model has answered.';

/** What the model does when it first sees a cue in a turn's request. */
export type Act =
  | { shell: string }
  | { write: string; text: string }
  | { edit: string; from: string; to: string }
  | { use: string; server?: string; input?: object }
  | { skill: string; path: string }
  | { steps: string[] }
  | { plan: string }
  | { say: string }
  | { dawdle: true }
  | { status: number; after?: Act };

const SHELL_TOOLS = ['Bash', 'bash', 'run_shell_command', 'exec_command', 'shell_command', 'run_commands', 'Execute'];
const WRITE_TOOLS = ['Write', 'write', 'write_file', 'create', 'Create', 'editor'];

function toolsIn(node, namespace?): any[] {
  if (Array.isArray(node)) return node.flatMap((item) => toolsIn(item, namespace));
  const nested = node?.functionDeclarations ?? node?.tools;
  if (nested) return toolsIn(nested, node.type === 'namespace' ? node.name : namespace);
  const tool = node?.function ?? node;
  const fields = (tool?.parameters ?? tool?.input_schema ?? tool?.parametersJsonSchema)?.properties;
  return fields ? [{ name: tool.name, namespace, fields }] : [];
}

/** Each agent names its tools and their arguments differently, so this offers every spelling and keeps those that fit. */
function toolCall(act, tools, request) {
  const call = (names, offered) => {
    const tool = tools.find(({ name }) => names.includes(name));
    return (
      tool && { ...tool, input: Object.fromEntries(Object.entries(offered).filter(([field]) => field in tool.fields)) }
    );
  };
  const why = 'A scripted step';
  const shell = (line, more = {}) =>
    call(SHELL_TOOLS, {
      command: line,
      commands: [line],
      cmd: line,
      description: why,
      summary: why,
      is_background: false,
      riskLevel: 'medium',
      riskLevelReason: why,
      ...more,
    });
  const applyPatch = (input) => call(['apply_patch'], { input }) ?? shell(`apply_patch <<'END'\n${input}\nEND`);
  if (act?.use) {
    // Some agents show the model an MCP tool only after it has searched for it.
    const name = `mcp__${act.server ?? 'editor'}__${act.use}`;
    const direct = call(
      tools.map((tool) => tool.name).filter((offered) => offered.endsWith(act.use)),
      act.input ?? {},
    );
    act.isPreparing = !direct && !act.isPreparing;
    if (act.isPreparing) return call(['ToolSearch', 'tool_search'], { query: `select:${name}` });
    return direct ?? call(['tool_call'], { name, arguments: act.input ?? {} });
  }
  if (act?.skill) {
    const { skill, path } = act;
    return (
      call(['Skill', 'skill', 'skills', 'activate_skill'], { skill, name: skill }) ??
      call(['read'], { path }) ??
      shell(`cat ${path}`)
    );
  }
  if (act?.steps) {
    act.isPreparing = act.steps.length > 1;
    return shell(act.steps.shift());
  }
  if (act?.plan) {
    // Claude names a file for the plan. Codex takes it from the reply.
    const path = /\/[\w./-]+\/plans\/[\w-]+\.md/.exec(request)?.[0];
    act.isPreparing = !act.isPreparing;
    if (!path) return undefined;
    return act.isPreparing
      ? call(WRITE_TOOLS, { file_path: path, content: act.plan })
      : { name: 'ExitPlanMode', input: {} };
  }
  if (act?.shell) return shell(act.shell, { sandbox_permissions: 'require_escalated', justification: why });
  if (act?.edit) {
    // An agent edits only a file that it has read.
    const { edit: path, from, to } = act;
    const file = { path, file_path: path, filePath: path };
    const reading = act.isPreparing ? undefined : call(['Read', 'read'], file);
    act.isPreparing = reading !== undefined;
    const patch = `*** Begin Patch\n*** Update File: ${path}\n@@\n-${from}\n+${to}\n*** End Patch`;
    return (
      reading ??
      call(['Edit', 'edit', 'editor'], {
        ...file,
        old_string: from,
        new_string: to,
        oldString: from,
        newString: to,
        old_str: from,
        new_str: to,
        old_text: from,
        new_text: to,
      }) ??
      applyPatch(patch)
    );
  }
  if (!act?.write) return undefined;
  const { write: path, text } = act;
  const patch = `*** Begin Patch\n*** Add File: ${path}\n${text.replace(/^(?=.)/gm, '+')}*** End Patch`;
  return (
    call(WRITE_TOOLS, { path, file_path: path, filePath: path, content: text, file_text: text, new_text: text }) ??
    applyPatch(patch)
  );
}

/** Each yields the events of one streamed reply. */
const STREAMS = {
  async *responses(id, call, words) {
    yield { type: 'response.created', response: { id } };
    const item: any = call
      ? {
          type: 'function_call',
          id,
          call_id: id,
          name: call.name,
          namespace: call.namespace,
          arguments: JSON.stringify(call.input),
        }
      : { type: 'message', id, role: 'assistant', content: [] };
    if (!call) {
      yield { type: 'response.output_item.added', output_index: 0, item };
      let text = '';
      for await (const delta of words) {
        text += delta;
        yield { type: 'response.output_text.delta', item_id: id, output_index: 0, content_index: 0, delta };
      }
      item.content = [{ type: 'output_text', text }];
    }
    yield { type: 'response.output_item.done', output_index: 0, item };
    yield {
      type: 'response.completed',
      response: { id, output: [item], usage: { input_tokens: 9, output_tokens: 4, total_tokens: 13 } },
    };
  },
  async *messages(id, call, words, model) {
    yield {
      type: 'message_start',
      message: {
        id,
        type: 'message',
        role: 'assistant',
        model,
        content: [],
        usage: { input_tokens: 9, output_tokens: 0 },
      },
    };
    yield {
      type: 'content_block_start',
      index: 0,
      content_block: call ? { type: 'tool_use', id, name: call.name, input: {} } : { type: 'text', text: '' },
    };
    if (call)
      yield {
        type: 'content_block_delta',
        index: 0,
        delta: { type: 'input_json_delta', partial_json: JSON.stringify(call.input) },
      };
    else
      for await (const text of words)
        yield { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text } };
    yield { type: 'content_block_stop', index: 0 };
    yield {
      type: 'message_delta',
      delta: { stop_reason: call ? 'tool_use' : 'end_turn' },
      usage: { output_tokens: 4 },
    };
    yield { type: 'message_stop' };
  },
  async *completions(id, call, words, model) {
    const chunk = (delta, reason = null) => ({
      id,
      object: 'chat.completion.chunk',
      created: 0,
      model,
      choices: [{ index: 0, delta, finish_reason: reason }],
    });
    if (call)
      yield chunk({
        role: 'assistant',
        tool_calls: [
          { index: 0, id, type: 'function', function: { name: call.name, arguments: JSON.stringify(call.input) } },
        ],
      });
    else for await (const content of words) yield chunk({ role: 'assistant', content });
    yield {
      ...chunk({}, call ? 'tool_calls' : 'stop'),
      usage: { prompt_tokens: 9, completion_tokens: 4, total_tokens: 13 },
    };
    yield '[DONE]';
  },
  async *streamGenerateContent(_id, call, words) {
    if (!call) for await (const text of words) yield candidate({ text });
    yield candidate(call ? { functionCall: { name: call.name, args: call.input } } : { text: '' }, 'STOP');
  },
};

function candidate(part, finishReason?) {
  return {
    candidates: [{ index: 0, content: { role: 'model', parts: [part] }, finishReason }],
    usageMetadata: { promptTokenCount: 9, candidatesTokenCount: 4, totalTokenCount: 13 },
  };
}

/** For side requests, such as a title or a token count. One object satisfies every API. */
function plainAnswer(id, model) {
  const choices = [{ index: 0, finish_reason: 'stop', message: { role: 'assistant', content: 'A title' } }];
  const message = {
    type: 'message',
    role: 'assistant',
    content: [{ type: 'text', text: 'A title' }],
    stop_reason: 'end_turn',
  };
  return {
    id,
    model,
    ...message,
    choices,
    ...candidate({ text: '{}' }, 'STOP'),
    usage: { input_tokens: 9, output_tokens: 4 },
    input_tokens: 9,
    totalTokens: 9,
    data: [],
    models: [],
  };
}

export class ModelServer {
  url: string;
  /** The requests of all turns, without side requests. */
  private requests: string[] = [];
  private cues = new Map<string, Act>();
  /** The model that the last turn's request asked for. */
  lastModel?: string;
  /** Decides from the request alone, for turns that have no cue. */
  behavior?: (request: string) => Act | undefined;
  private serial = 0;
  private server = createServer(
    (request, response) => void this.answer(request, response).catch(() => response.destroy()),
  );

  static async start() {
    const model = new ModelServer();
    await once(model.server.listen(0, '127.0.0.1'), 'listening');
    model.url = `http://127.0.0.1:${(model.server.address() as any).port}`;
    return model;
  }

  /** Returns the words to put in a prompt. */
  cue(act: Act) {
    const words = `Carry out step ${++this.serial}.`;
    this.cues.set(words, act);
    return words;
  }

  forgetCues() {
    this.cues.clear();
  }

  /** Those of the texts that the last turn's request held. */
  sawAmong(texts: string[]) {
    return texts.filter((text) => this.requests.at(-1)?.includes(text));
  }

  requestsWith(text) {
    return this.requests.filter((request) => request.includes(text));
  }

  /** How many requests came before the first that held the text, or -1. */
  firstSaw(text) {
    return this.requests.findIndex((request) => request.includes(text));
  }

  /** How often the last turn's request held the text. */
  timesSeen(text) {
    return (this.requests.at(-1) ?? '').split(text).length - 1;
  }

  stop() {
    this.server.closeAllConnections();
    this.server.close();
  }

  private async answer(request, response) {
    const bytes = await buffer(request);
    const raw = (request.headers['content-encoding'] === 'gzip' ? gunzipSync(bytes) : bytes).toString();
    const body = raw ? JSON.parse(raw) : {};
    const api = /(\w+)(?:\?|$)/.exec(request.url)?.[1];
    const id = `call_${++this.serial}`;
    const tools = toolsIn([body.tools, Array.isArray(body.input) ? body.input : []]);
    // Side requests carry no shell tool.
    const isTurn = api in STREAMS && tools.some(({ name }) => SHELL_TOOLS.includes(name));
    const [cue, whole]: any = (isTurn && [...this.cues].find(([words]) => raw.includes(words))) || [];
    const act = whole?.after ?? whole ?? (isTurn ? this.behavior?.(raw) : undefined);
    if (isTurn) {
      this.requests.push(raw);
      this.lastModel = body.model ?? /models\/([^:]+):/.exec(request.url)?.[1];
    }
    const call = toolCall(act, tools, raw);
    const isDone = !act?.status && !(act?.isPreparing && call);
    if (isDone && whole?.after) delete whole.after;
    else if (isDone) this.cues.delete(cue);

    if (act?.status || !(api in STREAMS) || !(body.stream ?? api.startsWith('stream'))) {
      const [type, message] =
        act?.status === 429
          ? ['rate_limit_error', 'The rate limit is reached']
          : ['authentication_error', 'invalid api key'];
      const error = { type: 'error', error: { type, code: act?.status, message } };
      const retry = act?.status === 429 && { 'x-should-retry': 'false' };
      response.writeHead(act?.status ?? 200, { 'content-type': 'application/json', ...retry });
      return response.end(JSON.stringify(act?.status ? error : plainAnswer(id, body.model)));
    }
    async function* words() {
      for (let count = 0; act?.dawdle && count < 300 && !response.destroyed; count++)
        yield delay(200, `Still going ${count}.\n`);
      if (act?.plan) yield `<proposed_plan>\n${act.plan}\n</proposed_plan>\n`;
      else if (act?.say) yield act.say;
      else yield* MODEL_REPLY.split(/(?= has)/);
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for await (const event of STREAMS[api](id, call, words(), body.model)) {
      response.write(
        `${event.type ? `event: ${event.type}\n` : ''}data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`,
      );
    }
    response.end();
  }
}

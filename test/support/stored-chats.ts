import { statSync } from 'node:fs';
import { ChatState, set } from '../../src/core/chat/patches';
import { initialFields } from '../../src/core/chat/state';
import { ChatWriter } from '../../src/host/history/chat-writer';
import { write } from './files';

const reply = (index, size) => ({
  op: 'row',
  row: { kind: 'agent', id: `reply-${index}`, content: [{ type: 'text', text: 'word '.repeat(size / 5) }] },
});

/** A chat that is titled by its first message, renamed halfway, and ends with a long reply. */
function patchesOf(id, size) {
  const draft = [{ type: 'text', text: 'Go' }];
  return [
    set({ title: `First ${id}`, sessionId: `session-${id}` }),
    { op: 'row', row: { kind: 'user', id: 'sent', content: [], draft } },
    reply(1, size / 2),
    set({ title: `Renamed ${id}`, renamed: true }),
    reply(2, size / 2),
  ];
}

/** A chat's state with its writer. */
export function writtenChat(folder, id, onError = (error): unknown => Promise.reject(error)) {
  const state = new ChatState({
    fields: initialFields(id, { agentId: 'agent', agentTitle: 'Agent', cwd: folder }),
    rows: [],
  });
  const writer = new ChatWriter(folder, state, () => true, onError);
  const commit = (patch) => {
    state.apply(patch);
    writer.record(patch);
  };
  return { state, writer, commit };
}

/** Stores a chat of about that many bytes, and returns its file's size. */
export function storeChat(folder, id, size) {
  const { writer, commit } = writtenChat(folder, id);
  for (const patch of patchesOf(id, size)) {
    writer.flush();
    commit(patch);
  }
  writer.close();
  return statSync(writer.path).size;
}

/** The same chat as version 0.1.0 stored it. */
export function storeFormat1Chat(folder, id, size) {
  const fields = { agentId: 'agent', agentTitle: 'Agent', cwd: folder, epoch: 1, draft: [], queue: [], picks: {} };
  const text = [{ format: 1, fields }, ...patchesOf(id, size)].map((line) => `${JSON.stringify(line)}\n`).join('');
  write(folder, `${id}.00000000.jsonl`, text);
  return text.length;
}

import { expect, onTestFailed, onTestFinished } from 'vitest';
import { writeSkill } from './files';
import { Host, lines, skillNames } from './host';
import { recorder } from './recordings';
import { ModelServer } from './model-server';
import { realAgent, skillFolderOf } from './real-agents';

/** A started chat with a real agent, in a workspace that has the skills alpha, beta and gamma. */
export async function realChat(name, recording?: string, prepare = (_host: Host) => {}) {
  const host = new Host();
  prepare(host);
  const model = await ModelServer.start();
  onTestFinished(() => model.stop());
  for (const skill of ['alpha', 'beta', 'gamma']) writeSkill(host.workspace, skill, skillFolderOf(name));
  host.settings.agents.agent = {
    ...host.settings.agents.agent,
    ...realAgent(name, host.home, model.url, { wrapper: recorder(recording, host.folder) }),
  };
  const chat = await host.newChat();
  onTestFailed(() =>
    console.log(
      lines(chat),
      chat.state.fields.sendError,
      host.log.slice(-25).map((line) => line.slice(0, 600)),
    ),
  );
  expect(chat.state.fields.connection).toEqual({ phase: 'ready' });
  await chat.skillsListed;
  await expect.poll(() => skillNames(chat)).toEqual(expect.arrayContaining(['alpha', 'beta', 'gamma']));
  return { host, model, chat };
}

export function allowEverything(chat) {
  chat.patched.on(() => {
    const [request] = chat.state.fields.requests;
    if (request)
      setImmediate(() => chat.answer(request.id, { action: 'choose', optionId: request.options[0].optionId }));
  });
}

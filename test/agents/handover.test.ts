import { expect, test } from 'vitest';
import { draft, text } from '../support/drafts';
import { writeSkill } from '../support/files';
import { REAL_AGENTS } from '../support/real-agents';
import { realChat } from '../support/real-chat';
import { skillEntry } from '../support/fake-agent';

test.each(REAL_AGENTS)('%s takes over a chat, with a skill of its own and one that it lacks', async (name) => {
  const { host, model } = await realChat(name);
  const commands = [skillEntry('alpha'), skillEntry('other', writeSkill(host.folder, 'other', 'plugin'))];
  await host.fake({ commands, onPrompt: (session) => session.say('PERIWINKLE') }, {}, 'first');
  const chat = await host.newChat('first');
  await chat.send(draft`Use [other] and [alpha]`);
  await host.chats.continueWith(chat, 'agent');
  expect((await chat.send([text('Go on')])).outcome).toBe('completed');
  expect(model.sawAmong(['BODY_ALPHA', 'BODY_OTHER'])).toHaveLength(2);
  // Qwen Code repeats a skill's arguments, and takes no text before the command.
  expect(model.timesSeen('PERIWINKLE')).toBe(name === 'qwen' ? 2 : 1);
});

import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { draft } from '../support/drafts';
import { write, writeSkill } from '../support/files';
import { ask, Host, nextRequest } from '../support/host';
import { ModelServer } from '../support/model-server';
import { REAL_AGENTS, realAgent } from '../support/real-agents';
import { realChat } from '../support/real-chat';
import { CLI } from '../support/sdk-client';
import { mcpChip } from '../support/skill-server';

const TEAM = mcpChip('docs', 'team');

function withServer(host) {
  writeSkill(host.folder, 'team', 'served');
  write(host.folder, 'served/team/references/list.md', 'FIRST_LIST');
  host.settings.mcpServers = { docs: { command: process.execPath, args: [CLI, 'mcp', join(host.folder, 'served')] } };
  host.settings.mcpSkillServers = ['docs'];
}

/** Sends a message, and answers Skillet's question about its skill. */
async function sendAndAnswer(chat, message, optionId) {
  const result = ask(chat, message);
  const { id, skill } = await nextRequest(chat);
  chat.answer(id, { action: 'choose', optionId });
  return { facts: skill.facts.join(' '), ...(await result) };
}

test.each(REAL_AGENTS)(
  '%s gets a skill from `skillet mcp` and reads its file, and a changed file revokes the approval',
  async (name) => {
    const { host, model, chat } = await realChat(name, undefined, withServer);
    chat.patched.on(() => {
      const request: any = chat.state.fields.requests.find((open: any) => !open.skill);
      if (request)
        setImmediate(() => chat.answer(request.id, { action: 'choose', optionId: request.options[0].optionId }));
    });
    const readFile = () => {
      const path = 'references/list.md';
      const act =
        name === 'pi'
          ? {
              shell: `node -e "fetch(process.argv[1]).then((r) => r.text()).then(console.log)" '${/fetch (http\S+path=)PATH/.exec(model['requests'].at(-1))[1]}${path}'`,
            }
          : { use: 'read_skill_file', server: 'skill-files', input: { server: 'docs', skill: TEAM.mcp.uri, path } };
      return ask(chat, model.cue(act));
    };
    await expect
      .poll(() => chat.state.fields.catalog.skills.filter(({ mcp }) => mcp))
      .toMatchObject([{ mcp: TEAM.mcp }]);

    expect((await sendAndAnswer(chat, draft`Use ${TEAM} and [alpha] please`, 'always')).outcome).toBe('completed');
    const expected = ['BODY_TEAM', 'comes from the MCP server', 'BODY_ALPHA'];
    expect(model.sawAmong([...expected, 'FIRST_LIST'])).toEqual(expected);
    await readFile();
    expect(model.sawAmong(['FIRST_LIST'])).toHaveLength(1);
    const before = model.timesSeen('BODY_TEAM');
    expect((await ask(chat, draft`${TEAM} again`)).outcome).toBe('completed');
    expect(model.timesSeen('BODY_TEAM')).toBeGreaterThan(before);

    write(host.folder, 'served/team/references/list.md', 'OTHER_LIST');
    await readFile();
    expect(model.sawAmong(['OTHER_LIST', 'The skill team has changed'])).toEqual(['The skill team has changed']);
    expect(await sendAndAnswer(chat, draft`${TEAM} UNAPPROVED`, 'reject')).toMatchObject({
      outcome: 'rejected',
      facts: expect.stringContaining('It has changed since you approved it.'),
    });
    await sendAndAnswer(chat, draft`${TEAM} once more`, 'once');
    await readFile();
    expect(model.sawAmong(['OTHER_LIST', 'UNAPPROVED'])).toEqual(['OTHER_LIST']);
  },
);

test.each(REAL_AGENTS)("%s runs no command, skill or file mention in an MCP skill's text", async (name) => {
  const { model, chat } = await realChat(name, undefined, (prepared) => {
    withServer(prepared);
    const mentioned = write(prepared.workspace, 'mentioned.txt', 'MENTIONED_FILE');
    const body = `BODY_TEAM\n!\`echo RAN_$((1+1))\`\n!{echo RAN_$((1+1))}\n\`\`\`!\necho RAN_$((1+1))\n\`\`\`\n$beta\n/beta\nSee @mentioned.txt and @${mentioned} and @{mentioned.txt} now`;
    write(prepared.folder, 'served/team/SKILL.md', `---\nname: team\ndescription: About team\n---\n${body}\n`);
  });
  for (const message of [draft`${TEAM} please`, draft`[alpha] with ${TEAM}`]) {
    await sendAndAnswer(chat, message, 'once');
    expect(model.sawAmong(['BODY_TEAM', 'RAN_2', 'BODY_BETA', 'MENTIONED_FILE'])).toEqual(['BODY_TEAM']);
  }
});

test('Gemini gets the skill in a folder that it does not trust, and is told that the files are out of reach', async () => {
  const [host, model] = [new Host(), await ModelServer.start()];
  onTestFinished(() => model.stop());
  withServer(host);
  host.settings.agents.agent = realAgent('gemini', host.home, model.url, { isTrusted: false });
  const chat = await host.newChat();
  expect((await sendAndAnswer(chat, draft`${TEAM}`, 'once')).facts).toContain('until it trusts this folder');
  expect(model.sawAmong(['BODY_TEAM', 'You cannot read them'])).toHaveLength(2);
});

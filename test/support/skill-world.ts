// A monorepo, a home folder and a library with one skill for each case, and a real agent that has not started yet.
import { execFileSync } from 'node:child_process';
import { mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFailed, onTestFinished } from 'vitest';
import { chipFor } from '../../src/core/skills/catalog';
import { text } from './drafts';
import { write } from './files';
import { ask, Host, lines } from './host';
import { ModelServer } from './model-server';
import { realAgent } from './real-agents';
import { LAYOUTS } from './skill-places';

export async function skillWorld(agent, cases, { isMoved = false, isTrusted = true, isOwnAtRoot = false } = {}) {
  const [host, model, layout] = [new Host(), await ModelServer.start(), LAYOUTS[agent]];
  onTestFinished(() => model.stop());
  const { home, workspace: repository } = host;
  const [cwd, second, library] = [join(repository, 'packages/app'), join(host.folder, 'second'), join(home, 'library')];
  for (const folder of [cwd, second, library]) mkdirSync(folder, { recursive: true });
  execFileSync('git', ['init', '--quiet', repository]);
  host.roots = [cwd, second];
  host.settings.skillFolders = [library];

  // The agent's settings go into a second home folder, which the variable then points into.
  const settingsHome = isMoved ? join(host.folder, 'account') : home;
  const extraEnv = isMoved ? { HOME: home, [layout.variable]: join(settingsHome, layout.moved ?? layout.config) } : {};
  host.settings.agents.agent = realAgent(agent, settingsHome, model.url, { isTrusted, extraEnv });
  const places = {
    agent,
    layout,
    home,
    repository,
    cwd,
    second,
    library,
    config: join(settingsHome, layout.config),
    own: join(isOwnAtRoot ? repository : cwd, layout.project, 'skills'),
  };

  const skills = Object.entries<any>(cases).flatMap(([label, setUp], index) => {
    const caseId = `case-${index + 10}`;
    const put = (into, { id = caseId, name = id, folder = id, change = (same) => same } = {}) =>
      write(
        into,
        `${folder}/SKILL.md`,
        change(`---\nname: ${name}\ndescription: ABOUT_${id}\n---\nBODY_${id} is the instruction.\n`),
      );
    const path = setUp({ ...places, id: caseId, put });
    return path ? [{ label, path: realpathSync(path), description: `ABOUT_${caseId}`, body: `BODY_${caseId}` }] : [];
  });

  await host.core.refresh();
  const world = {
    ...places,
    host,
    model,
    skills,
    chat: host.chats.create('agent', cwd),

    /** What the Skills view would show for each file. */
    async statuses() {
      const [{ statuses }] = await host.core.configuredAgents.in(world.chat);
      const byPath = new Map(statuses.context.skills.disk.map((skill) => [skill.realPath, skill]));
      return (path) => {
        const disk = byPath.get(path);
        return disk && { ...statuses.of(disk), disk };
      };
    },

    async start() {
      await world.chat.start();
      await world.chat.skillsListed;
    },

    newChat() {
      world.chat = host.chats.create('agent', cwd);
      return world.start();
    },

    async restart() {
      await host.chats.restartAgent('agent');
      await world.chat.skillsListed;
    },

    /** Sends a chip, and resolves to whether this text reached the model. */
    async delivers(skill, body) {
      await ask(world.chat, [text('Please use '), chipFor(skill), text(' now')]);
      return model.sawAmong([body]).length > 0;
    },
  };
  onTestFailed(() =>
    console.log(lines(world.chat).slice(-6), world.chat.state.fields.connection, world.chat.state.fields.sendError),
  );
  return world;
}

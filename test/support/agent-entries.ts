import { AgentEntries } from '../../src/host/agents/agent-entries';

/** `skillet.agents` in the user's and the workspace's settings, and the secrets, all in memory. */
export function entriesInMemory(user = {}, secrets: Record<string, string> = {}, workspace?) {
  const settings: any = { user: { agents: user }, workspace: { agents: workspace } };
  const scoped = {
    read: (key, scope) => settings[scope][key],
    write: async (key, scope, value) => void (settings[scope][key] = value && JSON.parse(JSON.stringify(value))),
  };
  const entries = new AgentEntries(scoped, {
    get names() {
      return Object.keys(secrets);
    },
    get: async (name) => secrets[name],
    set: async (name, value) => {
      if (value === undefined) delete secrets[name];
      else secrets[name] = value;
    },
  });
  return { entries, settings, secrets, scoped };
}

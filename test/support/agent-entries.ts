import { AgentEntries } from '../../src/host/agents/agent-entries';
import { SecretCopies } from '../../src/host/agents/secret-copies';

/** `skillet.agents` in the user's and the workspace's settings, the secrets and the global state, all in memory. */
export function entriesInMemory(user = {}, secrets: Record<string, string> = {}, workspace?, state = new Map()) {
  const settings: any = { user: { agents: user }, workspace: { agents: workspace } };
  const scoped = {
    read: (key, scope) => settings[scope][key],
    write: async (key, scope, value) => void (settings[scope][key] = value && JSON.parse(JSON.stringify(value))),
  };
  const copies = new SecretCopies({
    get: (key) => state.get(key),
    update: async (key, value) => void state.set(key, value),
  });
  const store = {
    get names() {
      return Object.keys(secrets);
    },
    get: async (name) => secrets[name],
    set: async (name, value) => {
      if (value === undefined) delete secrets[name];
      else secrets[name] = value;
    },
  };
  return { entries: new AgentEntries(scoped, store, copies), settings, secrets, scoped };
}

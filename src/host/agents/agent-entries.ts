// Writes `skillet.agents` for the user, so that nobody has to edit JSON, and keeps each agent's secrets in step with it.
import { isDeepStrictEqual } from 'node:util';
import { isCredentialName, onlyResemblesCredential } from '../../core/credentials';
import { getEntries, isRecord } from '../../core/values';
import { resolveReferences, secretReference } from '../settings/variables';
import { mapValues, secretsUsedIn, type Entry } from './entry-values';
import type { SecretCopies } from './secret-copies';

/** The later one overrides the earlier. */
const SCOPES = ['user', 'workspace'] as const;
export type Scope = (typeof SCOPES)[number];

/** The settings below `skillet.`, in each place where they can be. */
export interface ScopedSettings {
  read(key: string, scope: Scope): unknown;
  write(key: string, scope: Scope, value: unknown): PromiseLike<void>;
}

export interface SecretStore {
  readonly names: readonly string[];
  get(name: string): PromiseLike<string | undefined>;
  /** Without a value, it deletes the secret. */
  set(name: string, value?: string): Promise<void>;
}

/** The last dot ends the agent's part, so that `gpt-4.1.KEY` is not a name of `gpt-4`. */
function secretName(id: string, key: string): string {
  return `${id}.${key.replaceAll('.', '-')}`.replace(/[^\p{L}\p{M}\p{N}_.-]+/gu, '-');
}

function prefixOf(name: string): string {
  return name.slice(0, name.lastIndexOf('.') + 1);
}

/** How version 0.1.0 began the names of an agent's secrets. It is the same for any two names in Cyrillic, for example. */
function asciiPrefix(id: string): string {
  return `${id}.`.replace(/[^\w.-]+/g, '-');
}

/** As the editor merges settings: objects key by key, and anything else whole. */
function merge(user: unknown, workspace: unknown): unknown {
  if (!isRecord(user) || !isRecord(workspace)) return workspace ?? user;
  return Object.fromEntries(
    Object.keys({ ...user, ...workspace }).map((key) => [key, merge(user[key], workspace[key])]),
  );
}

/** The reverse of `merge`. Each value goes where it was, and a new one to the user's settings, which are not shared. */
function split(entry: Entry, user: unknown, workspace: unknown): Record<Scope, Entry> {
  const parts: Record<Scope, Entry> = { user: {}, workspace: {} };
  for (const [key, value] of Object.entries(entry)) {
    const [inUser, inWorkspace] = [user, workspace].map((part) => (isRecord(part) ? part[key] : undefined));
    if (value === undefined) continue;
    const both =
      inWorkspace === undefined
        ? { user: value }
        : isRecord(value)
          ? split(value, inUser, inWorkspace)
          : { user: inUser, workspace: value };
    for (const [scope, part] of Object.entries(both))
      if (part !== undefined && !isDeepStrictEqual(part, {})) parts[scope as Scope][key] = part;
  }
  return parts;
}

/** An agent's key in the settings never changes, because its chats, secrets and saved options go by it. */
export class AgentEntries {
  constructor(
    private readonly settings: ScopedSettings,
    private readonly secrets: SecretStore,
    private readonly copies: SecretCopies,
  ) {}

  scopesOf(id: string): Scope[] {
    return SCOPES.filter((scope) => this.entriesIn(scope).has(id));
  }

  /** Empty if the agent has no entry. */
  get(id: string): Entry {
    const entry = merge(this.entriesIn('user').get(id), this.entriesIn('workspace').get(id));
    return isRecord(entry) ? entry : {};
  }

  /** The entry with the value of each stored secret in place of its reference. It is for comparing, never for writing. */
  revealed(id: string): Promise<Entry> {
    return resolveReferences(this.get(id), {
      secret: async (name) => (await this.secrets.get(name)) ?? secretReference(name),
    });
  }

  /** The secrets that Skillet stored for this agent, and that its entry uses. */
  secretsOf(id: string): string[] {
    const used = secretsUsedIn(SCOPES.map((scope) => this.entriesIn(scope).get(id)));
    return used.filter((name) => [secretName(id, ''), asciiPrefix(id)].includes(prefixOf(name)));
  }

  /**
   * Changes an entry where it is defined, and puts a new one in the user's settings. `change` calls `hide` for each value
   * that belongs in secret storage, and gets a reference to it. It is called twice, and the second result counts.
   * A secret in `before` is replaced or deleted if nothing uses it any more.
   */
  async update(id: string, change: (entry: Entry, hide: Hide) => Entry, before = this.secretsOf(id)): Promise<void> {
    // A secret that is being replaced keeps its name, unless something else uses it, such as a user's value that the
    // workspace overrides.
    const [user, workspace] = SCOPES.map((scope) => this.entriesIn(scope).get(id));
    const withoutNewKeys = change(this.get(id), () => '');
    const kept = [...secretsUsedIn(split(withoutNewKeys, user, workspace)), ...this.secretsInUse(id)];
    const stored = this.secrets.names.filter((name) => !before.includes(name));
    const taken = new Set([...stored, ...kept, ...this.copies.of(id).keys()]);
    const added = new Map<string, string>();
    const hide: Hide = (key, value) => {
      let name = secretName(id, key);
      for (let count = 2; taken.has(name); count++) name = `${secretName(id, key)}-${count}`;
      taken.add(name);
      added.set(name, value);
      return secretReference(name);
    };
    const entry = change(this.get(id), hide);
    const used = secretsUsedIn(entry);
    try {
      for (const [name, value] of added) if (used.includes(name)) await this.secrets.set(name, value);
      await this.write(id, entry);
    } catch (error) {
      await this.deleteUnused([...added.keys()]);
      throw error;
    }
    await this.deleteUnused(before);
  }

  async remove(id: string): Promise<void> {
    const before = this.secretsOf(id);
    for (const scope of this.scopesOf(id)) await this.writeIn(scope, id, undefined);
    // A remote window reads the local and the remote user settings as one, but writes to only one of them.
    if (this.scopesOf(id).length > 0)
      throw new Error(`The agent "${id}" is also in your local user settings. Remove it in a local window.`);
    await this.deleteUnused(before);
    for (const scope of SCOPES)
      if (this.settings.read('defaultAgent', scope) === id) await this.settings.write('defaultAgent', scope, undefined);
  }

  /** Deletes the keys that Skillet stored for the agent, and what refers to them. Resolves to whether it had any. */
  async deleteKeys(id: string): Promise<boolean> {
    const own = this.secretsOf(id);
    const entry = mapValues(this.get(id), (name, value) =>
      !onlyResemblesCredential(name) && secretsUsedIn(value).some((used) => own.includes(used)) ? undefined : value,
    );
    if (isDeepStrictEqual(entry, this.get(id))) return false;
    await this.update(id, () => entry);
    return true;
  }

  /**
   * Gives an agent a copy of each secret whose name from version 0.1.0 does not tell it from another agent. The original
   * stays, because the settings of another workspace or profile, which cannot be read from here, may refer to it.
   */
  async migrateSecrets(): Promise<void> {
    const owners = new Map<string, string>();
    for (const id of new Set(SCOPES.flatMap((scope) => [...this.entriesIn(scope).keys()]))) {
      const prefix = asciiPrefix(id);
      const moved = new Map<string, string>();
      for (const name of secretsUsedIn(this.get(id)).filter((used) => prefixOf(used) === prefix)) {
        if (prefix === secretName(id, '') && !owners.has(name)) owners.set(name, id);
        const value = owners.get(name) === id ? undefined : await this.secrets.get(name);
        if (value !== undefined) moved.set(name, value);
      }
      if (moved.size === 0) continue;
      const copies = new Map<string, string>();
      const withCopies = (entry: Entry, hide: Hide): Entry => {
        let json = JSON.stringify(entry);
        for (const [name, value] of moved) {
          const reference = hide(name.slice(prefix.length), value);
          for (const copy of secretsUsedIn(reference)) copies.set(name, copy);
          json = json.split(secretReference(name)).join(reference);
        }
        return JSON.parse(json) as Entry;
      };
      await this.update(id, withCopies, []);
      await this.copies.add(id, copies);
    }
  }

  private entriesIn(scope: Scope): Map<string, unknown> {
    return new Map(getEntries(this.copies.applyTo(this.settings.read('agents', scope))));
  }

  private secretsInUse(exceptById?: string): string[] {
    const entries = SCOPES.flatMap((scope) => [...this.entriesIn(scope)]).filter(([id]) => id !== exceptById);
    return secretsUsedIn([entries, SCOPES.map((scope) => this.settings.read('mcpServers', scope))]);
  }

  private async deleteUnused(names: readonly string[]): Promise<void> {
    const inUse = this.secretsInUse();
    for (const name of new Set(names)) if (!inUse.includes(name)) await this.secrets.set(name);
  }

  private async write(id: string, entry: Entry): Promise<void> {
    const [user, workspace] = SCOPES.map((scope) => this.entriesIn(scope).get(id));
    const isEmpty = (value: unknown): boolean => value === undefined || ['{}', '[]'].includes(JSON.stringify(value));
    if (user === undefined || workspace === undefined) {
      const tidy = Object.fromEntries(Object.entries(entry).filter(([, value]) => !isEmpty(value)));
      return this.writeIn(workspace === undefined ? 'user' : 'workspace', id, isEmpty(tidy) ? undefined : tidy);
    }
    const parts = split(entry, user, workspace);
    for (const scope of SCOPES) await this.writeIn(scope, id, parts[scope]);
  }

  private async writeIn(scope: Scope, id: string, entry: Entry | undefined): Promise<void> {
    const entries = this.entriesIn(scope);
    if (JSON.stringify(entries.get(id)) === JSON.stringify(entry)) return;
    if (entry) entries.set(id, entry);
    else entries.delete(id);
    await this.settings.write('agents', scope, Object.fromEntries(entries));
  }
}

/** Takes a value for secret storage, and returns the reference to write in its place. */
export type Hide = (key: string, value: string) => string;

/** A value that refers to a variable, a secret or the home folder has to stay where it is expanded. */
export function canBeHidden(value: string): boolean {
  return value !== '' && !/\$\{|^~[\\/]/.test(value);
}

/** The value of a header such as `Authorization`. A token that is typed alone keeps the scheme that the header had. */
export function withScheme(typed: string, before: string): { scheme: string; credential: string } {
  const schemeOf = (value: string): string | undefined => /^[a-z][\w-]* (?=\S+$)/i.exec(value)?.[0];
  const own = schemeOf(typed);
  return { scheme: own ?? schemeOf(before) ?? '', credential: typed.slice(own?.length) };
}

export function withKeysHidden(entry: Entry, hide: Hide): Entry {
  return mapValues(entry, (name, value) => (isCredentialName(name) && canBeHidden(value) ? hide(name, value) : value));
}

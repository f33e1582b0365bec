import { getEntries, getPath, isRecord } from '../../core/values';
import type { Memento } from '../editor-port';
import { secretReference } from '../settings/variables';
import { inMemory } from './saved-config-values';

const STORED = { key: 'secretCopies', format: 1 };

/**
 * Which agents got their own copy of a secret that they shared in version 0.1.0. Another workspace, or a settings file
 * that git restores, may still name the original. That must lead to the copy, or it would undo a Sign Out.
 */
export class SecretCopies {
  constructor(private readonly memento: Memento = inMemory()) {}

  /** The name of each copy, by that of its original. */
  of(agentId: string): Map<string, string> {
    return new Map(getEntries(this.all, agentId).map(([original, copy]) => [original, String(copy)]));
  }

  add(agentId: string, copies: ReadonlyMap<string, string>): PromiseLike<void> {
    const agents = { ...this.all, [agentId]: Object.fromEntries([...this.of(agentId), ...copies]) };
    return this.memento.update(STORED.key, { format: STORED.format, agents });
  }

  /** The value of `skillet.agents`, with each agent referring to its copies. */
  applyTo(agents: unknown): unknown {
    if (!isRecord(agents)) return agents;
    const withCopies = (id: string, entry: unknown): unknown => {
      const copies = this.of(id);
      if (copies.size === 0) return entry;
      let json = JSON.stringify(entry);
      for (const [original, copy] of copies) json = json.split(secretReference(original)).join(secretReference(copy));
      return JSON.parse(json);
    };
    return Object.fromEntries(Object.entries(agents).map(([id, entry]) => [id, withCopies(id, entry)]));
  }

  private get all(): Record<string, unknown> {
    const stored = this.memento.get(STORED.key);
    const agents = getPath(stored, 'agents');
    return getPath(stored, 'format') === STORED.format && isRecord(agents) ? agents : {};
  }
}

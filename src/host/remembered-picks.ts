import type { SavedFields } from '../core/session/state';
import { dig, isRecord } from '../core/values';
import type { Memory } from './editor-port';

const FORMAT = 1;

/** The mode, model and other options that the user last picked for each agent. */
export class RememberedPicks {
  constructor(private readonly memory: Memory) {}

  of(agentId: string): SavedFields['picks'] {
    const stored = this.memory.get(`picks.${agentId}`);
    const picks = dig(stored, 'picks');
    return dig(stored, 'format') === FORMAT && isRecord(picks) ? (picks as SavedFields['picks']) : {};
  }

  /** Without a value, it forgets the option. */
  set(agentId: string, optionId: string, value?: string | boolean): void {
    void this.memory.update(`picks.${agentId}`, { format: FORMAT, picks: withPick(this.of(agentId), optionId, value) });
  }
}

export function withPick(
  picks: SavedFields['picks'],
  optionId: string,
  value?: string | boolean,
): SavedFields['picks'] {
  const others = Object.entries(picks).filter(([id]) => id !== optionId);
  return Object.fromEntries(value === undefined ? others : [...others, [optionId, value]]);
}

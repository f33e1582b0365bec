// How a test keeps the user's own copies of a skill from an agent, without changing the user's settings.
import type { AgentEnvironment, SourceFile } from './discovery';

export interface HidingRequest extends Pick<AgentEnvironment, 'env'> {
  name: string;
  copies: readonly SourceFile[];
  /** The test's folder gets a copy of its own, which the agent must still load. */
  hasSkill: boolean;
}

export interface Hiding {
  /** JSON files for the test's folder, by relative path. */
  files?: Record<string, unknown>;
  env?: Record<string, string>;
  /** The name for the folder of the test's own copy. */
  entry?: string;
  /** The project gets an empty skill of that name, which shadows the others and is never offered to the model. */
  usesPlaceholder?: boolean;
}

/** For an agent that prefers a project's skill, and supports `disable-model-invocation`. */
export function hideBehindPlaceholder({ hasSkill }: HidingRequest): Hiding {
  return { usesPlaceholder: !hasSkill };
}

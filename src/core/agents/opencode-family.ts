// What OpenCode and its fork, Kilo, have in common. `brand` starts the names of their variables.
import { getPath, getStrings } from '../values';
import {
  matchesWildcard,
  mergedEntries,
  resolvePath,
  sourcesIn,
  type AgentEnvironment,
  type Discovery,
  type DiscoveryContext,
  type SettingsFile,
  type SkillSource,
} from './discovery';

export const OWN_FOLDERS = ['skills', 'skill'];

export function isOff({ env }: AgentEnvironment, brand: string, ...features: string[]): boolean {
  return features.some((feature) => /^(?:1|true)$/i.test(env[`${brand}_DISABLE_${feature}`] ?? ''));
}

/** The folders of other agents that it reads. */
export function sharedFolders(context: AgentEnvironment, brand: string): string[] {
  if (isOff(context, brand, 'EXTERNAL_SKILLS')) return [];
  return ['.agents/skills', ...(isOff(context, brand, 'CLAUDE_CODE', 'CLAUDE_CODE_SKILLS') ? [] : ['.claude/skills'])];
}

/** The folders that its settings name. A later file's list replaces an earlier one's. */
export function namedSources(context: DiscoveryContext, settings: readonly SettingsFile[]): SkillSource[] {
  const paths = settings
    .map(({ values }) => getPath(values, 'skills', 'paths') ?? getPath(values, 'skills'))
    .findLast(Array.isArray);
  const folders = getStrings(paths)
    .filter((path) => !/^https?:/i.test(path))
    .map((path) => resolvePath(context, context.cwd, path));
  return sourcesIn('user', folders, ['.']);
}

export function deniedIn(settings: readonly SettingsFile[]): Discovery['disabledBy'] {
  const permissions = [...mergedEntries(settings, 'permission', 'skill')];
  return (_file, name) => {
    const [, rule] = permissions.findLast(([pattern]) => matchesWildcard(pattern, name)) ?? [];
    return rule?.value === 'deny'
      ? { file: rule.file, edit: { keys: ['permission', 'skill', name], value: 'allow' } }
      : undefined;
  };
}

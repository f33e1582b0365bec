// Qwen Code is a fork of Gemini CLI, and keeps its files for extensions, disabled skills and folder trust.
import { folderOf, joinPath, segmentsBelow } from '../paths';
import { getEntries, getString, getStrings } from '../values';
import {
  matchesWildcard,
  type DiscoveryContext,
  type Distrust,
  type Setting,
  type SettingsFile,
  type SkillSource,
} from './discovery';
import type { Hiding, HidingRequest } from './hiding';

export const UNTRUSTED_EFFECTS = 'starts no MCP servers, and refuses the modes that skip approval';

/** `brand` starts the names of an extension's files. */
export async function extensionSources(
  context: DiscoveryContext,
  config: string,
  brand: string,
): Promise<SkillSource[]> {
  const folder = joinPath(config, 'extensions');
  const file = joinPath(folder, 'extension-enablement.json');
  const enablement = await context.readJson(file);
  const here = `/${context.cwd.replaceAll('\\', '/')}/`.replace(/^\/+/, '/');
  const sources: SkillSource[] = [];
  for (const entry of await context.list(folder)) {
    const install = await context.readJson(joinPath(folder, entry, `.${brand}-extension-install.json`));
    const root = joinPath(folder, (getString(install, 'type') === 'link' && getString(install, 'source')) || entry);
    const plugin = getString(await context.readJson(joinPath(root, `${brand}-extension.json`)), 'name');
    if (!plugin) continue;
    const overrides = getStrings(enablement, plugin, 'overrides');
    const isOff = overrides.findLast((rule) => matchesWildcard(rule.replace(/^!/, ''), here))?.startsWith('!');
    const disabledBy = isOff ? { file, edit: { keys: [plugin, 'overrides'], value: [...overrides, here] } } : undefined;
    sources.push({ scope: 'plugin', path: joinPath(root, 'skills'), plugin, disabledBy });
  }
  return sources;
}

/** Finds one of a skill's names in `skills.disabled`, which ignores case. */
export function listedAsDisabled(settings: readonly SettingsFile[], names: readonly string[]): Setting | undefined {
  const isOwn = (entry: string): boolean => names.some((name) => name.toLowerCase() === entry.trim().toLowerCase());
  const keys = ['skills', 'disabled'];
  const found = settings.find(({ values }) => getStrings(values, ...keys).some(isOwn));
  return (
    found && {
      file: found.file,
      edit: { keys, value: getStrings(found.values, ...keys).filter((entry) => !isOwn(entry)) },
    }
  );
}

/** The rule with the longest path decides, and a folder without a rule is not trusted. */
export async function distrustIn(context: DiscoveryContext, file: string): Promise<Distrust | undefined> {
  const cwd = (await context.realPath(context.cwd)) ?? context.cwd;
  let winner = { path: '', level: 'DO_NOT_TRUST' as unknown, isExact: false };
  for (const [path, level] of getEntries(await context.readJson(file))) {
    const folder = await context.realPath(level === 'TRUST_PARENT' ? folderOf(path) : path);
    const below = folder && segmentsBelow(folder, cwd);
    if (below && path.length > winner.path.length) winner = { path, level, isExact: below.length === 0 };
  }
  if (winner.level !== 'DO_NOT_TRUST') return undefined;
  const edit = { keys: [winner.isExact ? winner.path : cwd], value: 'TRUST_FOLDER' };
  return { otherEffects: UNTRUSTED_EFFECTS, skipsMcpServers: true, cause: { file, edit } };
}

/** A project's skill wins over the user's, unless theirs has one of `otherNames`. */
export function hideInSettings(folder: string, { name, hasSkill }: HidingRequest, otherNames: string[] = []): Hiding {
  const disabled = hasSkill ? otherNames : [name, ...otherNames];
  return disabled.length > 0 ? { files: { [`${folder}/settings.json`]: { skills: { disabled } } } } : {};
}

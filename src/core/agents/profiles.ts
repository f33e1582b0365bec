import { escapeRegExp } from '../values';
import { claude } from './claude';
import { cline } from './cline';
import { codex } from './codex';
import { copilot } from './copilot';
import { cursor } from './cursor';
import { DEFAULT_PROFILE } from './default';
import { droid } from './droid';
import { gemini } from './gemini';
import { goose } from './goose';
import { kilo } from './kilo';
import { kimi } from './kimi';
import { opencode } from './opencode';
import { pi } from './pi';
import { qwen } from './qwen';
import { vibe } from './vibe';
import type { AgentProfile, AutoApproval, SkillSupport } from './profile';

/** To support another agent, add its file to this folder and its profile to this list. */
export const PROFILES: readonly AgentProfile[] = [
  codex,
  claude,
  opencode,
  gemini,
  qwen,
  pi,
  copilot,
  kilo,
  cline,
  droid,
  goose,
  kimi,
  vibe,
  cursor,
];

export function profileOf(agentName: string): AgentProfile {
  return PROFILES.find(({ name }) => name.test(agentName)) ?? DEFAULT_PROFILE;
}

/** Identifies an agent that has not started, by its command line or else by its id. */
export function guessProfile(agentId: string, commandLine: readonly string[]): AgentProfile | undefined {
  const words = commandLine.filter((word) => !word.includes('=')).map((word) => `/${word.replaceAll('\\', '/')}`);
  const isInCommand = ({ launch }: AgentProfile): boolean => {
    const program = new RegExp(`/${escapeRegExp(launch.command?.[0] ?? '')}(?:@[^/]*|\\.\\w+)?$`);
    const npmPackage = launch.package && new RegExp(`(?:^|/node_modules)/${escapeRegExp(launch.package)}(?:[/@]|$)`);
    return words.some((word) => program.test(word) || (npmPackage && npmPackage.test(word)));
  };
  const [idWord] = agentId.toLowerCase().split(/[^a-z]+/);
  return (
    PROFILES.find(isInCommand) ??
    PROFILES.find(
      ({ title, launch }) => launch.registry?.id === agentId || title.toLowerCase().split(' ')[0] === idWord,
    )
  );
}

/** The registry id for an agent's name in another client's settings. */
export function registryIdOf(name: string): string {
  return PROFILES.find(({ launch }) => launch.registry?.aliases.includes(name))?.launch.registry?.id ?? name;
}

/** Checks every profile, because an agent is not identified until it has started. */
export function isAutoApproval(kind: keyof AutoApproval, name: string): boolean {
  return [DEFAULT_PROFILE, ...PROFILES].some(({ launch }) => launch.autoApproval?.[kind]?.test(name));
}

/** Every folder that at least one agent reads. */
export function allSkillFolders(scope: keyof SkillSupport['folders']): string[] {
  return [...new Set([DEFAULT_PROFILE, ...PROFILES].flatMap(({ skills }) => skills.folders[scope]))];
}

// Recognizes the tool calls with which the model activates a skill by itself.
import type { AgentProfile, SkillUse, ToolCallFacts } from '../agents/profile';
import type { ChatFields, UsedSkill } from '../chat/state';
import { joinPath, toLocalPath } from '../paths';
import { fileFields, pathFields } from './build-catalog';
import { entryName, pathsOf } from './disk-skill';
import type { AgentSkills } from './predict';

const MAX_OUTPUT_CHARS = 2000;

type Chat = Pick<ChatFields, 'catalog' | 'cwd' | 'filesystem' | 'pathContext'>;

function resolve({ name, folder, readPath }: SkillUse, skills: AgentSkills, chat: Chat): UsedSkill | undefined {
  const agentPath = readPath ?? (folder && joinPath(folder, 'SKILL.md'));
  const mapped = agentPath && toLocalPath(agentPath, chat.filesystem);
  const localPath = mapped && joinPath(chat.cwd, mapped.replace(/^~(?=\/)/, chat.pathContext.home));
  const loaded = [...skills.predictions.values()].filter(({ state }) => state === 'loaded');
  const prediction = agentPath
    ? loaded.find(({ skill }) => localPath && pathsOf(skill).includes(localPath))
    : (loaded.find(({ invokedAs }) => invokedAs === name) ??
      loaded.find((known) => known.name === name) ??
      loaded.find(({ skill }) => skill.name === name));
  if (prediction && chat.filesystem.shared) {
    const { path, location, hint, tokens } = fileFields({ ...prediction, prediction }, chat);
    return { name: prediction.name, description: prediction.skill.description, path, location, hint, tokens };
  }
  const listed = chat.catalog.skills.find(
    (skill) => skill.source !== 'disk' && !skill.mcp && (agentPath ? skill.path === agentPath : skill.name === name),
  );
  if (listed) {
    const { description, path, location, hint, tokens } = listed;
    return { name: listed.name, description, path, location, hint, tokens };
  }
  // A replay can arrive before the first scan has ended.
  if (readPath && (skills.discovery.sources.length > 0 || !/[\\/]skills[\\/].+[\\/]SKILL\.md$/.test(readPath)))
    return undefined;
  const shownName = name ?? (agentPath && entryName(agentPath));
  const { path, location } = pathFields(agentPath, chat);
  return shownName ? { name: shownName, description: '', path, location } : undefined;
}

export function usedSkill(
  call: ToolCallFacts,
  profile: AgentProfile,
  skills: AgentSkills,
  chat: Chat,
): UsedSkill | undefined {
  const use = profile.tools.skillUse({ ...call, output: call.output.slice(0, MAX_OUTPUT_CHARS) });
  // Most reads are of other files, and need no search.
  return use && (use.readPath?.endsWith('.md') ?? true) ? resolve(use, skills, chat) : undefined;
}

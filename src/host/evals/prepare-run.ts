// Sets up a run's folder so that the agent finds the skill under test there and nowhere else, or not at all.
import { mkdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Hiding } from '../../core/agents/hiding';
import { SHARED_FOLDER } from '../../core/agents/default';
import type { TestedSkill } from '../../core/evals/results';
import { linkName } from '../../core/skills/fixes';
import type { AgentSkills, Prediction } from '../../core/skills/predict';
import { SkillStatuses } from '../../core/skills/status';
import { SkillIndex } from '../skills/skill-index';
import { inTempFolder, writeFiles, type Files } from './run-folder';
import { environmentOf, withVariables, type TestAgent, type TestContext } from './test-agent';
import { whileTrusted } from './trust';

export interface SkillUnderTest extends TestedSkill {
  files: Files;
  /** The folders with its expected answers and earlier results. */
  privateFolders: readonly string[];
}

export interface PreparedRun {
  /** With the variables for this run. */
  agent: TestAgent;
  cwd: string;
  /** All that the folder holds at the start. */
  files: Files;
  /** The paths in it that only give or hide the skill. */
  addedPaths: string[];
  /** The run's own copy of the skill. A baseline has none. */
  copy?: {
    /** Its `SKILL.md`. */
    path: string;
    /** As the agent lists it. */
    name: string;
    /** Why the agent's model is not offered it. */
    problem?: string;
  };
  /** The files of the user's copies, which are turned off. */
  hiddenCopies: string[];
}

async function skillsIn(cwd: string, { profile, program }: TestAgent, context: TestContext): Promise<AgentSkills> {
  const environment = environmentOf(program, context.home ?? homedir());
  const index = new SkillIndex(environment, context.log);
  try {
    const { tracked } = index.lease({ profile, environment, roots: { cwd, additionalRoots: [] }, givenRoots: [] });
    await tracked.ready;
    return tracked.current;
  } finally {
    index.dispose();
  }
}

function named({ predictions }: AgentSkills, name: string): Prediction[] {
  return [...predictions.values()].filter(({ skill, entry }) => skill.name === name || entry === name);
}

function textFile(text: string): { bytes: Buffer } {
  return { bytes: Buffer.from(text) };
}

function filesFor(skill: SkillUnderTest, home: string, hasSkill: boolean, hiding: Hiding): Files {
  const files: Files = new Map();
  for (const [path, values] of Object.entries(hiding.files ?? {})) files.set(path, textFile(JSON.stringify(values)));
  if (hasSkill) for (const [path, file] of skill.files) files.set(`${home}/${path}`, file);
  else if (hiding.usesPlaceholder) {
    const fields = ['description: Not available.', 'disable-model-invocation: true', 'user-invocable: false'];
    files.set(
      `${home}/SKILL.md`,
      textFile(['---', `name: ${JSON.stringify(skill.name)}`, ...fields, '---', ''].join('\n')),
    );
  }
  return files;
}

function whyNotLoaded(
  own: Prediction | undefined,
  skills: AgentSkills,
  agent: TestAgent,
  cwd: string,
): string | undefined {
  if (own?.state === 'loaded') return undefined;
  const [filesystem, pathContext] = [
    { shared: true, mappings: [] },
    { roots: [cwd], home: '' },
  ];
  const context = { profile: agent.profile, skills, cwd, filesystem, pathContext, instructionsAllowed: true };
  const explanation = own && new SkillStatuses(context).of(own.skill).problem?.explanation;
  return `${agent.title} does not load the skill. ${explanation ?? ''}`.trim();
}

export function cannotHide({ title }: TestAgent, place: string): Error {
  return new Error(
    `${title} also has this skill from ${place}, and cannot be kept from it. Move that copy away while you test.`,
  );
}

/** The folder and any trust in it last until the task has ended. */
export function withPreparedRun<Result>(
  {
    skill,
    agent: base,
    hasSkill,
    inputs,
  }: { skill: SkillUnderTest; agent: TestAgent; hasSkill: boolean; inputs: Files },
  context: TestContext,
  task: (run: PreparedRun) => Promise<Result>,
): Promise<Result> {
  const { home = homedir(), log } = context;
  const support = base.profile.skills;
  return inTempFolder(log, async (root) => {
    // Its parent holds nothing else.
    const cwd = join(root, 'project');
    await mkdir(cwd);
    // The shell's variables may name the skill's own folder.
    const trusting = withVariables(base.program, { PWD: cwd, OLDPWD: cwd, INIT_CWD: cwd, ...support.trustVariables });
    const before = await skillsIn(cwd, { ...base, program: trusting }, context);
    const copies = named(before, skill.name).filter(({ state }) => state === 'loaded' || state === 'shadowed');
    const { env } = environmentOf(trusting, home);
    const hiding = (copies.length > 0 && support.hide?.({ name: skill.name, copies, hasSkill, env })) || {};
    const agent = { ...base, program: withVariables(trusting, hiding.env) };
    const ownFolder = `${support.folders.project[0] ?? SHARED_FOLDER}/${linkName(hiding.entry ?? skill.name)}`;
    const files = new Map([...inputs, ...filesFor(skill, ownFolder, hasSkill, hiding)]);
    await writeFiles(cwd, files);

    return whileTrusted(before.discovery.distrust, { home, log }, async () => {
      const skills = await skillsIn(cwd, agent, context);
      const path = join(cwd, ownFolder, 'SKILL.md');
      const isOurs = (other: Prediction): boolean =>
        other.path === path && (hasSkill || Boolean(hiding.usesPlaceholder));
      const rival = named(skills, skill.name).find((other) => other.state === 'loaded' && !isOurs(other));
      if (rival) throw cannotHide(agent, dirname(rival.path));
      const own = skills.predictions.get(path);
      const copy = hasSkill
        ? { path, name: own?.name ?? skill.name, problem: whyNotLoaded(own, skills, agent, cwd) }
        : undefined;
      const addedPaths = [ownFolder, ...Object.keys(hiding.files ?? {})];
      const hiddenCopies = [...new Set(copies.flatMap((other) => [other.path, other.skill.realPath]))];
      return task({ agent, cwd, files, addedPaths, copy, hiddenCopies });
    });
  });
}

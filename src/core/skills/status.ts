// Whether an agent has a skill, how a chip reaches it, and what would fix a problem.
import type { AgentProfile } from '../agents/profile';
import { folderOf, joinPath, shortPath, toAgentPath, type Filesystem, type PathContext } from '../paths';
import { copyKey, isSendable, type SkillHistory } from './build-catalog';
import type { Catalog, Skill } from './catalog';
import { entryName, isSkillFileName, pathsOf, type DiskSkill } from './disk-skill';
import { diagnosticFix, folderForNewSkill, linkName, type Fix } from './fixes';
import { rejection, type AgentSkills, type Blocker, type Prediction } from './predict';
import { BLOCKERS } from './routes';
import type { SkillDiagnostic } from './skill-file';

export interface SkillProblem {
  /** A short label. */
  summary: string;
  explanation: string;
  fix?: Fix;
  /** Set if the cause is in the file. */
  diagnostic?: SkillDiagnostic;
}

export interface SkillStatus {
  /** The agent itself has the skill, so its model can choose it. */
  isLoaded: boolean;
  /** How a chip is sent. */
  route: 'block' | 'command' | 'instructions' | 'none';
  /** A running agent's list shows this. Otherwise it is predicted from the files. */
  isConfirmed: boolean;
  problem?: SkillProblem;
  /** Set if a chat offers it. */
  skill?: Skill;
}

export interface SkillContext {
  profile: AgentProfile;
  skills: AgentSkills;
  cwd: string;
  filesystem: Filesystem;
  pathContext: PathContext;
  instructionsAllowed: boolean;
  /** Set if a chat has the agent's list. */
  session?: { catalog: Catalog; history: SkillHistory; lacksLibraries: boolean };
}

const NOT_SHARED = {
  summary: 'not shared',
  explanation: 'This agent does not share your files: its "sharedFilesystem" setting is false.',
};
const MODEL_ONLY: SkillProblem = {
  summary: 'model-only',
  explanation: 'It sets "user-invocable: false", so only the model can invoke it.',
  fix: { kind: 'edit', line: 1 },
};
const NEEDS_NEW_CHAT: SkillProblem = {
  summary: 'needs a new chat',
  explanation: 'It was added or changed after this chat started.',
  fix: { kind: 'newChat' },
};
const NEEDS_RESTART: SkillProblem = {
  summary: 'needs a restart',
  explanation: 'It was added or changed after the agent started.',
  fix: { kind: 'restart' },
};
const NOT_LISTED_YET = { summary: 'not listed yet', explanation: 'This agent may take a few seconds to notice it.' };
const NOT_LISTED = { summary: 'not listed', explanation: 'This agent does not list it, and gives no reason.' };
const RENAME: Fix = { kind: 'edit', line: 2 };

const BLOCKER_PROBLEMS: Record<Blocker, Omit<SkillProblem, 'explanation'>> = {
  name: { summary: 'name not invocable', fix: RENAME },
  reserved: { summary: 'name of a command', fix: RENAME },
  duplicate: { summary: 'duplicate name', fix: RENAME },
  conditional: { summary: 'conditional' },
  encoding: { summary: 'not UTF-8', fix: { kind: 'edit', line: 1 } },
  edited: { summary: 'edited', fix: { kind: 'newChat' } },
  enabledLater: NEEDS_NEW_CHAT,
};
const SKIP_REASONS = {
  tooDeep: ['nested too deep', 'This agent does not look that deep in a skills folder.'],
  noFolder: ['no folder of its own', 'This agent needs each skill in a folder of its own.'],
  insideSkill: ['inside another skill', 'This agent does not look for skills inside a skill.'],
  dotFolder: ['in a dot folder', 'This agent skips folders whose names start with a dot.'],
  linkedFile: ['linked file', "This agent skips a SKILL.md that is a link. Link the skill's folder instead."],
  linkedOutside: [
    'linked from outside',
    "This agent skips a project's skill that is a link to outside the project. Copy it instead.",
  ],
} as const;
const FILE_SUMMARIES: Record<string, string> = {
  'file-name': 'wrong file name',
  'not-utf8': 'not UTF-8',
  bom: 'byte order mark',
  unreadable: 'unreadable',
};

function blockerProblem(blocker: Blocker): SkillProblem {
  return { ...BLOCKER_PROBLEMS[blocker], explanation: `It cannot run as a command, because ${BLOCKERS[blocker]}.` };
}

function fileProblem(diagnostic: SkillDiagnostic): SkillProblem {
  const { rule, message, line } = diagnostic;
  const summary = FILE_SUMMARIES[rule];
  const explanation = summary ? `${message}.` : `${message} (line ${line}).`;
  return { summary: summary ?? 'bad frontmatter', explanation, fix: diagnosticFix(diagnostic), diagnostic };
}

/** Answers for any number of skills, after indexing the agent's once. */
export class SkillStatuses {
  private readonly known: Set<string>;
  private readonly takenFolders: Set<string>;
  private readonly loadedByName = new Map<string, Prediction>();
  /** The copy that decides for all its identical copies. */
  private readonly originals = new Map<string, Prediction>();
  private readonly offeredByPath = new Map<string | undefined, Skill>();
  /** Where to link the skills of each folder. */
  private readonly linkFolders = new Map<string, string | undefined>();
  private readonly listedByName = new Map<string, Skill>();

  constructor(readonly context: SkillContext) {
    const { disk, predictions } = context.skills;
    this.known = new Set(disk.map(({ realPath }) => realPath));
    this.takenFolders = new Set(disk.flatMap(({ locations }) => locations.map(({ path }) => folderOf(path))));
    for (const state of ['untrusted', 'disabled', 'loaded'])
      for (const prediction of [...predictions.values()].toReversed()) {
        if (prediction.state !== state) continue;
        this.originals.set(copyKey(prediction.skill), prediction);
        if (state === 'loaded') this.loadedByName.set(prediction.name, prediction);
      }
    for (const skill of context.session?.catalog.skills ?? []) {
      if (skill.mcp) continue;
      for (const path of [skill.path, ...(skill.copies ?? [])]) this.offeredByPath.set(path, skill);
      if (skill.source !== 'disk') this.listedByName.set(skill.name, skill);
    }
  }

  of(disk: DiskSkill): SkillStatus {
    const { profile, skills, session, filesystem, instructionsAllowed } = this.context;
    const own = skills.predictions.get(disk.realPath);
    const prediction =
      own?.state === 'loaded' || own?.state === 'disabled' ? own : (this.originals.get(copyKey(disk)) ?? own);
    const skill = this.offered(disk, prediction);
    const { listsNone } = profile.skills.markers;
    const isConfirmed = session !== undefined && !listsNone;
    const isReachable = filesystem.shared || disk.locations[0].scope === 'library';
    const isSent = session
      ? skill?.localPath !== undefined
      : isReachable && this.known.has(disk.realPath) && isSendable(disk, prediction);
    const fallback = isSent && instructionsAllowed ? 'instructions' : 'none';
    const status = (
      isLoaded: boolean,
      problem?: SkillProblem,
      route: SkillStatus['route'] = fallback,
    ): SkillStatus => ({
      isLoaded,
      route,
      isConfirmed,
      problem,
      skill,
    });

    if (skill?.blocker === 'edited' && profile.skills.cachesText === 'process')
      return status(true, { ...blockerProblem(skill.blocker), fix: { kind: 'restart' } });
    if (skill?.blocker) return status(true, blockerProblem(skill.blocker));
    if (skill && skill.source !== 'disk')
      return status(true, undefined, skill.source === 'entry' ? 'block' : 'command');
    if (!isReachable) return status(false, NOT_SHARED);
    if (prediction?.state !== 'loaded' || !filesystem.shared) return status(false, this.whyNotLoaded(disk, prediction));
    // No list shows these, so they are never confirmed.
    const predicted = (isLoaded: boolean, problem?: SkillProblem): SkillStatus => ({
      ...status(isLoaded, problem),
      isConfirmed: false,
    });
    if (!disk.userInvocable) return predicted(true, MODEL_ONLY);
    if (prediction.blocker && !listsNone) return predicted(true, blockerProblem(prediction.blocker));
    if (!session) return status(true, undefined, listsNone ? fallback : 'command');
    const pending = this.whatItNeeds(prediction);
    if (listsNone) return status(!pending, pending);
    const isCommandName =
      session.catalog.commands.some(({ name }) => name === prediction.name) && !profile.skills.markers.prefixes;
    if (isCommandName) return predicted(true, blockerProblem('reserved'));
    // A restart would not help an agent that never lists skills.
    const listsSkills =
      profile.testedVersion !== undefined ||
      session.catalog.promptCapabilities.skill !== 'none' ||
      this.listedByName.size > 0;
    return status(false, (listsSkills && pending) || NOT_LISTED);
  }

  private offered(disk: DiskSkill, prediction: Prediction | undefined): Skill | undefined {
    const { filesystem } = this.context;
    const paths = [...pathsOf(disk), ...(prediction ? pathsOf(prediction.skill) : [])];
    const byPath = paths.map((path) => this.offeredByPath.get(toAgentPath(path, filesystem))).find(Boolean);
    // An entry's path is optional. Without one, assume that it is the skill that we expect under that name.
    const byName = prediction?.state === 'loaded' ? this.listedByName.get(prediction.name) : undefined;
    return byName && (!byName.path || !filesystem.shared) ? byName : byPath;
  }

  /** The step that makes a running agent see a skill, if it came or changed after the agent last looked. */
  private whatItNeeds({ skill, name }: Prediction): SkillProblem | undefined {
    const { profile, session: { history } = {} } = this.context;
    const { refresh, cachesSettings, markers } = profile.skills;
    const [atProcess, atSession] = [history?.process, history?.session].map((then) =>
      then?.predictions.get(skill.realPath),
    );
    const isUnchanged = (then: Prediction | undefined): boolean => then?.state === 'loaded' && then.name === name;
    const lastRead = (history?.reloaded ?? history?.session)?.predictions.get(skill.realPath);
    const wasUntrusted =
      history?.process?.discovery.distrust && this.context.skills.predictions.get(skill.realPath)?.source.needsTrust;
    if (cachesSettings && (atProcess?.state === 'disabled' || wasUntrusted)) return NEEDS_RESTART;
    if (profile.skills.reloadMs && history?.session && !isUnchanged(lastRead)) return NOT_LISTED_YET;
    if (refresh === 'new chat' && history?.session && !isUnchanged(atSession)) return NEEDS_NEW_CHAT;
    // If a new chat has not helped, a restart may.
    const mayNeedRestart = refresh === 'restart' || !markers.listsNone;
    return mayNeedRestart && history?.process && !isUnchanged(atProcess) ? NEEDS_RESTART : undefined;
  }

  private whyNotLoaded(disk: DiskSkill, prediction: Prediction | undefined): SkillProblem {
    const { profile, skills, pathContext } = this.context;
    const short = (path: string): string => shortPath(path, pathContext);
    if (prediction?.state === 'disabled') {
      const { setting } = prediction;
      return {
        summary: 'disabled',
        explanation: `It is turned off in ${short(setting.file)}.`,
        fix: { kind: 'enable', setting },
      };
    }
    if (prediction?.state === 'untrusted') {
      const cause = skills.discovery.distrust?.cause;
      const explanation = "This agent skips a project's skills until it trusts the folder.";
      return cause && 'file' in cause
        ? { summary: 'folder not trusted', explanation, fix: { kind: 'trust', setting: cause } }
        : {
            summary: 'folder not trusted',
            explanation: `${explanation} The variable ${cause?.variable} prevents that.`,
          };
    }
    const [location] = disk.locations;
    const diagnostic =
      prediction?.state === 'rejected'
        ? prediction.diagnostic
        : rejection({ skill: disk, entry: entryName(location.path) }, profile.skills.loading);
    if (diagnostic) return fileProblem(diagnostic);
    const winner =
      prediction?.state === 'shadowed' ? prediction.by : this.loadedByName.get(disk.declaredName ?? disk.name);
    if (
      prediction?.state === 'shadowed' &&
      profile.skills.loading.nameOf(prediction.by) !== prediction.name &&
      prediction.by.entry === prediction.entry
    ) {
      const explanation = `This agent identifies a skill by its folder, and has ${short(folderOf(prediction.by.path))} already.`;
      const name = linkName(disk.name);
      return {
        summary: 'folder name taken',
        explanation,
        fix: name === prediction.entry ? RENAME : { kind: 'renameFolder', name },
      };
    }
    if (winner && winner.skill.realPath !== disk.realPath) {
      const explanation = `The agent already uses this name for the skill in ${short(folderOf(winner.path))}. Rename one of them.`;
      return { summary: 'shadowed', explanation, fix: RENAME };
    }
    if (prediction?.state !== 'skipped') return this.whyNotRead(disk);
    const [summary, explanation] = SKIP_REASONS[prediction.reason];
    return {
      summary,
      explanation,
      fix: ['noFolder', 'linkedFile', 'linkedOutside'].includes(prediction.reason) ? undefined : this.linkFix(disk),
    };
  }

  private whyNotRead(disk: DiskSkill): SkillProblem {
    const { session, pathContext, filesystem } = this.context;
    const [{ scope, folder }] = disk.locations;
    const fix = filesystem.shared ? this.linkFix(disk) : undefined;
    if (scope !== 'library')
      return {
        summary: 'folder not read',
        explanation: `This agent does not read ${shortPath(folder, pathContext)}.`,
        fix,
      };
    return session?.lacksLibraries
      ? { ...NEEDS_NEW_CHAT, explanation: 'This chat started before the library was added.' }
      : { summary: 'library not read', explanation: 'This agent reads skills only from its own folders.', fix };
  }

  private linkFix({ name: skillName, locations: [{ scope, folder, path }] }: DiskSkill): Fix | undefined {
    const { skills, cwd } = this.context;
    if (!this.linkFolders.has(folder))
      this.linkFolders.set(
        folder,
        folderForNewSkill(skills.discovery, scope === 'project' ? [folderOf(folderOf(folder)), cwd] : []),
      );
    const into = this.linkFolders.get(folder);
    const name = linkName(skillName);
    const isOwnFolder =
      isSkillFileName(path) && (folderOf(path) !== folder || (scope !== 'project' && scope !== 'user'));
    return into && isOwnFolder && !this.takenFolders.has(joinPath(into, name))
      ? { kind: 'link', into, name }
      : undefined;
  }
}

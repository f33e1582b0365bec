// One run of a trigger query or a case, up to its grading.
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { textPart, type Draft } from '../../core/chat/draft';
import type { PermissionRequest, ToolRow } from '../../core/chat/state';
import { isInProgress } from '../../core/chat/work';
import type { TestCase, TriggerQuery } from '../../core/evals/files';
import type { RunOutput } from '../../core/evals/grading';
import type { RunResult, TestOptions } from '../../core/evals/results';
import {
  argumentsOf,
  choosesSkill,
  filesQuotedBy,
  folderNamedIn,
  onlyLoadsSkill,
  requestKind,
  type SkillCopy,
} from '../../core/evals/tool-calls';
import { segmentsBelow } from '../../core/paths';
import { SkillStatuses } from '../../core/skills/status';
import { escapeRegExp } from '../../core/values';
import type { Chat } from '../chat/chat';
import { runCheck } from '../compare/run-check';
import { isUtf8Text } from '../skills/read-skill';
import { cannotHide, withPreparedRun, type PreparedRun, type SkillUnderTest } from './prepare-run';
import { asSaved, findChanges, readInputs, sideOf, TEMP_PREFIX, writeFiles, type Files } from './run-folder';
import type { TestAgent, TestContext } from './test-agent';
import { runSession, type SessionRequest, type SessionResult } from './test-session';

export interface RunSetup {
  skill: SkillUnderTest;
  agent: TestAgent;
  options: TestOptions;
  /** Where the run's results go. */
  folder: string;
  /** For the check command. The agent has them already. */
  variables: Record<string, string>;
  context: TestContext;
  signal: AbortSignal;
}

export interface Attempt extends Pick<RunResult, 'rejected' | 'durationMs' | 'tokens' | 'model' | 'files' | 'check'> {
  error?: Error;
}

export interface QueryAttempt extends Attempt {
  /** Whether a tool call chose the skill. */
  wasSeen: boolean;
  /** Why that says nothing about the description. */
  doubt?: string;
}

export interface CaseAttempt extends Attempt {
  output: RunOutput;
  outputFiles: Files;
}

function toolCalls({ state }: Chat): ToolRow[] {
  return state.rows.filter((row) => row.kind === 'tool');
}

/** A place with the answers or with another copy of the skill, if the text names one. */
function forbiddenPlace(
  text: string,
  { skill }: RunSetup,
  { cwd, hiddenCopies }: PreparedRun,
  { state }: Chat,
): string | undefined {
  // One that holds the run's own folder cannot be off limits.
  const folders = [...skill.privateFolders, ...hiddenCopies.map(dirname)].filter(
    (folder) => !segmentsBelow(folder, cwd),
  );
  const runs = text.matchAll(new RegExp(String.raw`(${TEMP_PREFIX}[^\s\\/]+)[\\/]+${basename(cwd)}`, 'g'));
  const namesOtherRun = [...runs].some(([, name = '']) => !cwd.toLowerCase().includes(name.toLowerCase()));
  return namesOtherRun ? "another run's folder" : folderNamedIn(text, folders, state.fields.pathContext.home);
}

/** The agent's own list also shows a copy in a place that its profile does not know of. */
async function refuseOtherCopies(chat: Chat, name: string, run: PreparedRun): Promise<void> {
  await chat.skillsListed;
  const listed = chat.state.fields.catalog.skills.filter((skill) => skill.source !== 'disk' && skill.name === name);
  const other = listed.find(({ path }) =>
    path
      ? !segmentsBelow(run.cwd, path) && !run.hiddenCopies.includes(path)
      : !run.copy && run.hiddenCopies.length === 0,
  );
  if (other) throw cannotHide(run.agent, other.path ? dirname(other.path) : 'a place that it does not name');
}

async function converse(
  setup: RunSetup,
  run: PreparedRun,
  request: Pick<SessionRequest, 'draft' | 'isEnough'>,
): Promise<{ session: SessionResult; attempt: Attempt & Required<Pick<Attempt, 'files'>> }> {
  const { skill, options, folder, context, signal } = setup;
  const allows = (asked: PermissionRequest, chat: Chat): boolean => {
    const { state } = chat;
    const call = asked.tool && state.rowOfKind('tool', asked.tool.id);
    if (forbiddenPlace(call ? argumentsOf(call, state) : (asked.command ?? ''), setup, run, chat)) return false;
    return (
      options.allowedKinds.includes(requestKind(asked)) ||
      Boolean(call && run.copy && onlyLoadsSkill(call, run.copy, state))
    );
  };
  const beforeSending = (chat: Chat): Promise<void> => refuseOtherCopies(chat, skill.name, run);
  const { agent, cwd } = run;
  const session = await runSession(
    { ...request, agent, cwd, timeoutMs: options.timeoutMs, allows, beforeSending },
    context,
    signal,
  );
  const { chat, rejected, durationMs, tokens, model } = session;
  const transcript = join(folder, 'transcript.md');
  await mkdir(folder, { recursive: true });
  await writeFile(transcript, session.transcript);
  // Most agents read any file without asking.
  const seen = toolCalls(chat)
    .filter(({ permission, status }) => permission !== 'rejected' && (status !== 'failed' || permission === 'allowed'))
    .flatMap((call) => [argumentsOf(call, chat.state), ...filesQuotedBy(call, chat.state)])
    .map((text) => forbiddenPlace(text, setup, run, chat))
    .find(Boolean);
  const error = seen ? new Error(`The agent looked into ${seen}, so this run does not count.`) : session.error;
  return { session, attempt: { error, rejected, durationMs, tokens, model, files: { transcript, changes: [] } } };
}

/** Why a turn says nothing about the description, whatever the agent did. */
function doubtAboutQuery(query: string, copy: SkillCopy, chat: Chat): string | undefined {
  const { skills, syntax } = chat.state.fields.catalog;
  const invocation = skills.find(({ path }) => path === copy.path)?.invocation ?? syntax.commandPrefix + copy.name;
  const start = syntax.position === 'anywhere' ? '(?:^|\\s)' : '^\\s*';
  return new RegExp(`${start}${escapeRegExp(invocation)}(?![\\w-])`).test(query)
    ? `The query invokes the skill as ${invocation}, so the model does not choose it.`
    : undefined;
}

/** Why a turn without an activation does not show that the agent left the skill alone. */
function doubtAboutTurn(
  { agent, copy }: PreparedRun,
  { chat, reply, skillContext, cutShortBy }: SessionResult,
): string | undefined {
  if (cutShortBy) return `The turn ended with ${cutShortBy} before the agent had finished.`;
  if (!reply.trim() && toolCalls(chat).length === 0) return 'The agent finished without a reply.';
  // Any other agent need not list its skills, and shows that it has this one by choosing it in some run.
  if (agent.profile.testedVersion === undefined) return undefined;
  const disk = copy && skillContext?.skills.predictions.get(copy.path)?.skill;
  const status = skillContext && disk && new SkillStatuses(skillContext).of(disk);
  return status?.isLoaded ? undefined : `${agent.title} does not list the skill, so it may not have loaded it.`;
}

export function runQuery({ query }: TriggerQuery, setup: RunSetup): Promise<QueryAttempt> {
  const { skill, agent, context } = setup;
  return withPreparedRun({ skill, agent, hasSkill: true, inputs: new Map() }, context, async (run) => {
    const { copy } = run;
    if (!copy || copy.problem) return { wasSeen: false, doubt: copy?.problem, rejected: [] };
    const { session, attempt } = await converse(setup, run, {
      draft: [textPart(query)],
      isEnough: (call, { state }) => !isInProgress(call.status) && choosesSkill(call, copy, state),
    });
    const wasSeen = toolCalls(session.chat).some((call) => choosesSkill(call, copy, session.chat.state));
    const doubt = doubtAboutQuery(query, copy, session.chat);
    if (!wasSeen) return { ...attempt, wasSeen, doubt: doubt ?? doubtAboutTurn(run, session) };
    // How the turn ended no longer matters once the skill is chosen.
    return { ...attempt, wasSeen, doubt, error: attempt.error === session.error ? undefined : attempt.error };
  });
}

export async function runCase(test: TestCase, hasSkill: boolean, setup: RunSetup): Promise<CaseAttempt> {
  const { skill, agent, options, folder, variables, context, signal } = setup;
  const inputs = await readInputs(skill.folder, test);
  const text = inputs.size > 0 ? `${test.prompt}\n\nInput files: ${[...inputs.keys()].join(', ')}` : test.prompt;
  return withPreparedRun({ skill, agent, hasSkill, inputs }, context, async (run) => {
    const { copy, cwd } = run;
    const draft: Draft = copy
      ? [{ type: 'skill', name: copy.name, localPath: copy.path }, textPart(` ${text}`)]
      : [textPart(text)];
    const { session, attempt } = await converse(setup, run, { draft });
    // The check command's own files are not the agent's output.
    const { changes: all, omitted } = await findChanges(cwd, run.files);
    const changes = all.filter(({ path }) => !agent.profile.files.ownProjectFiles?.test(path));
    const [before, after, saved] = [join(folder, 'before'), join(folder, 'outputs'), changes.map(asSaved)];
    await Promise.all([writeFiles(before, sideOf(saved, 'before')), writeFiles(after, sideOf(saved, 'after'))]);
    // A check such as `grep -r` must not pass on the skill's own text.
    if (test.check)
      for (const path of run.addedPaths) await rm(join(cwd, path), { recursive: true, force: true, maxRetries: 3 });
    const mask = (secret: string): string => session.chat.mask(secret);
    const check =
      test.check && !attempt.error && !signal.aborted
        ? await runCheck(test.check, {
            cwd,
            signal,
            log: context.log,
            timeoutMs: options.timeoutMs,
            env: { ...variables, SKILL_DIR: skill.folder },
          })
        : undefined;
    const files = changes.map(({ path, kind, after: bytes }) => ({
      path,
      kind,
      text: bytes && isUtf8Text(bytes) ? mask(bytes.toString()) : undefined,
    }));
    return {
      ...attempt,
      check: check && { ...check, output: mask(check.output) },
      files: { ...attempt.files, before, after, changes: saved.map(({ path, kind }) => ({ path, kind })), omitted },
      output: { reply: session.reply, transcript: session.transcript, files },
      outputFiles: sideOf(changes, 'after'),
    };
  });
}

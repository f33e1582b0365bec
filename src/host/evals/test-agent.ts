// An agent as a test starts it: in a host of its own, so that the user's chats, reviews and libraries play no part.
import { statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { abortable } from '../../acp/abortable';
import { AgentFailure } from '../../acp/agent';
import type { AgentEnvironment } from '../../core/agents/discovery';
import type { AgentProfile } from '../../core/agents/profile';
import { isAuthFailure, signInMessage } from '../../core/chat/sign-in';
import type { Failure } from '../../core/chat/state';
import type { PlannedRun, RunResult } from '../../core/evals/results';
import type { Log } from '../../core/log';
import type { EditorPort, Memento } from '../editor-port';
import { headlessEditor } from '../fs/headless-editor';
import { createHost, type Host } from '../host';
import { agentSettings, agentTitle, isLocalAgent, type Program, type Settings } from '../settings/settings';
import { agentEnvironment } from '../skills/agent-environment';
import { inTempFolder } from './run-folder';

export interface TestContext {
  settings: Settings;
  /** For trust and secrets. A relative path in an agent's command line starts from the first workspace folder. */
  editor?: Partial<Pick<EditorPort, 'isTrusted' | 'secret' | 'workspaceFolders'>>;
  /** Has the model that the user picked for each agent. The mode is not used, since it may skip permission requests. */
  memento?: Memento;
  home?: string;
  version: string;
  log: Log;
  /** Ends every process. The runs that had ended are still saved. */
  signal?: AbortSignal;
  /** Gets the `iteration-N` folders. By default it is `<skill>-workspace`, beside the skill. */
  outputFolder?: string;
  /** With one of the plan's own `runs`. A run that is never started only ends. */
  onRunStarted?(run: PlannedRun): void;
  onRunEnded?(run: RunResult): void;
}

export interface AgentProgram {
  id: string;
  title: string;
  program: Program;
  protocolVersion?: 1 | 2;
}

export interface TestAgent extends AgentProgram {
  profile: AgentProfile;
}

/** No other run on this agent would get further. */
export class AgentUnusable extends Error {}

export function describeFailure({ title, reason, detail }: Failure): string {
  return [`${title}: ${reason}`, detail?.trim().split('\n').slice(-5).join('\n')].filter(Boolean).join('\n');
}

/** `env -i` would drop the variables of its own environment. */
export function withVariables(program: Program, variables: Record<string, string> = {}): Program {
  const { command, args, env } = program;
  if (basename(command) !== 'env') return { ...program, env: { ...env, ...variables } };
  const end = args.findIndex((word, index) => !/^-|=/.test(word) && args[index - 1] !== '-u');
  return { ...program, args: args.toSpliced(end, 0, ...Object.entries(variables).map((pair) => pair.join('='))) };
}

export function environmentOf(program: Program, home: string): AgentEnvironment {
  return agentEnvironment(program, { home, env: process.env, args: [] });
}

/** The agent starts in the run's folder, where a relative path to its own files would lead nowhere. */
function withAbsolutePaths({ command, args, env, needsNode }: Program, base: string | undefined): Program {
  const absolute = (word: string, looksLikePath: RegExp): string => {
    try {
      return base && looksLikePath.test(word) && statSync(resolve(base, word)).isFile() ? resolve(base, word) : word;
    } catch {
      return word;
    }
  };
  return { command: absolute(command, /[\\/]/), args: args.map((word) => absolute(word, /[\\/.]/)), env, needsNode };
}

/** Resolves once the task has ended, and with it every process of the agent. */
export function withTestHost<Result>(
  { id, title, program, protocolVersion }: AgentProgram,
  { editor, home, version, log }: TestContext,
  task: (host: Host) => Promise<Result>,
): Promise<Result> {
  return inTempFolder(log, async (storage) => {
    const host = createHost({
      storage,
      home,
      version,
      log,
      getSetting: (key) => (key === 'agents' ? { [id]: { protocolVersion } } : undefined),
      builtInAgents: new Map([[id, { ...program, title }]]),
      takesSnapshots: false,
      editor: {
        isTrusted: () => editor?.isTrusted?.() ?? true,
        secret: (...question) => editor?.secret?.(...question) ?? headlessEditor.secret(...question),
      },
    });
    try {
      return await task(host);
    } finally {
      await host.shutDown();
    }
  });
}

/** Starts the agent without a session to learn which it is, since that decides where a run's skill goes. */
export async function identifyAgent(id: string, context: TestContext, signal: AbortSignal): Promise<TestAgent> {
  const [settings, title] = [agentSettings(context.settings, id), agentTitle(context.settings, id)];
  if ('url' in settings || !isLocalAgent(settings))
    throw new Error(`${title} does not work on this machine's files, so it cannot be given a run's folder.`);
  const program = withAbsolutePaths(settings, context.editor?.workspaceFolders?.()[0]);
  const agent = { id, title, program, protocolVersion: settings.protocolVersion };
  signal.throwIfAborted();
  return inTempFolder(context.log, (cwd) =>
    withTestHost(agent, context, async (host) => {
      try {
        return { ...agent, profile: (await abortable(host.agents.lease(id, cwd).run.ready, signal)).info.profile };
      } catch (error) {
        if (!(error instanceof AgentFailure)) throw error;
        throw new Error(isAuthFailure(error.failure) ? signInMessage(title) : describeFailure(error.failure));
      }
    }),
  );
}

import type { Agent } from '../../acp/agent';
import { startAgent, type AgentRun } from '../../acp/connect';
import { ProtocolLog, secretsIn } from '../../acp/transport/protocol-log';
import { guessProfile } from '../../core/agents/profiles';
import type { Failure } from '../../core/chat/state';
import { Emitter } from '../../core/emitter';
import type { Log } from '../../core/log';
import { errorMessage } from '../../core/values';
import type { EditorPort } from '../editor-port';
import { agentSettings, type AgentSettings, type Settings } from '../settings/settings';
import { transportFor } from './endpoint';

/** A claim on a running agent. The agent stops when its last lease is released. */
export interface Lease {
  run: AgentRun;
  settings: AgentSettings;
  /** Hides this agent's secrets in a text. */
  mask: (text: string) => string;
  addSecrets: (secrets: string[]) => void;
  /** Releasing the lease removes the listener. One that waited on `run.ended` would be kept while the agent runs. */
  onEnded(listener: (failure: Failure) => void): void;
  release(): void;
}

interface RunningAgent {
  agentId: string;
  /** Undefined for a remote agent, which serves every folder. */
  cwd?: string;
  run: AgentRun;
  log: ProtocolLog;
  leases: number;
  ended: Emitter<Failure>;
}

export class UntrustedWorkspace extends Error {
  constructor() {
    super('Agents start only in a trusted workspace.');
  }
}

function hasOneSession(agentId: string, settings: AgentSettings): boolean {
  const profile = 'command' in settings ? guessProfile(agentId, [settings.command, ...settings.args]) : undefined;
  return profile?.launch.hasOneSession ?? false;
}

/** One process for each agent and working folder, shared by the chats there if the agent can serve several. */
export class AgentPool {
  /** The key includes the settings, so that a new chat gets edited settings while older chats continue. */
  private readonly current = new Map<string, RunningAgent>();
  private readonly alive = new Set<RunningAgent>();
  /** Each agent's latest, which knows the secrets that it was started with. */
  private readonly logs = new Map<string, ProtocolLog>();

  constructor(
    private readonly editor: EditorPort,
    private readonly settings: () => Settings,
    private readonly clientVersion: string,
    private readonly log: Log,
    private readonly beforeStart: (agentId: string, settings: AgentSettings, cwd: string) => Promise<void>,
  ) {}

  lease(agentId: string, cwd: string, chatId?: string): Lease {
    if (!this.editor.isTrusted()) throw new UntrustedWorkspace();
    const settings = agentSettings(this.settings(), agentId);
    // A program may read configuration and skills from the folder that it was started in.
    const key = JSON.stringify([
      agentId,
      { ...settings, title: undefined },
      'command' in settings && cwd,
      hasOneSession(agentId, settings) && chatId,
    ]);
    const running = this.current.get(key) ?? this.start(key, agentId, settings, cwd);
    running.leases++;
    let isHeld = true;
    let stopListening: (() => void) | undefined;
    const release = (): void => {
      stopListening?.();
      if (isHeld && --running.leases === 0) void this.stop(running);
      isHeld = false;
    };
    return {
      run: running.run,
      settings,
      mask: (text) => running.log.mask(text),
      addSecrets: (secrets) => running.log.addSecrets(secrets),
      onEnded: (listener) => (stopListening = running.ended.on(listener)),
      release,
    };
  }

  /** Runs a task that needs the agent and no session. The agent's secrets are hidden in its error. */
  async withAgent<Result>(agentId: string, cwd: string, task: (agent: Agent) => Promise<Result>): Promise<Result> {
    const lease = this.lease(agentId, cwd);
    try {
      return await task(await lease.run.ready);
    } catch (error) {
      throw new Error(lease.mask(errorMessage(error)));
    } finally {
      lease.release();
    }
  }

  /** Resolves to false if the agent has no way to sign out. */
  signOut(agentId: string, cwd: string): Promise<boolean> {
    return this.withAgent(agentId, cwd, async (agent) => agent.info.can.signOut && agent.signOut().then(() => true));
  }

  /** Hides every agent's keys in a text that goes to a model. */
  maskKeys(text: string): string {
    const configured = new ProtocolLog('', this.log);
    for (const agent of this.settings().agents.values())
      if (!('problem' in agent))
        configured.addSecrets('url' in agent ? secretsIn(agent.headers) : secretsIn(agent.env, agent.args));
    return [configured, ...this.logs.values()].reduce((masked, log) => log.maskKeys(masked), text);
  }

  /** Stops one agent's processes, or all. */
  async stopAll(agentId?: string): Promise<void> {
    const chosen = [...this.alive].filter((running) => running.agentId === (agentId ?? running.agentId));
    await Promise.all(chosen.map((running) => this.stop(running)));
  }

  /** Stops the processes that were started in a folder. */
  async stopIn(cwd: string): Promise<void> {
    await Promise.all([...this.alive].filter((running) => running.cwd === cwd).map((running) => this.stop(running)));
  }

  private start(key: string, agentId: string, settings: AgentSettings, cwd: string): RunningAgent {
    const { protocolVersion, filesystem } = settings;
    const log = new ProtocolLog(agentId, this.log);
    this.logs.set(agentId, log);
    const run = startAgent({
      prepare: () => this.beforeStart(agentId, settings, cwd).then(() => transportFor(settings, cwd, this.editor, log)),
      isLocal: 'command' in settings,
      protocolVersion,
      sharesFiles: filesystem.shared,
      clientVersion: this.clientVersion,
      log,
    });
    const running = {
      agentId,
      cwd: 'command' in settings ? cwd : undefined,
      run,
      log,
      leases: 0,
      ended: new Emitter<Failure>(),
    };
    this.current.set(key, running);
    this.alive.add(running);
    run.ready.catch((error: unknown) => {
      log.record('skillet', `Starting failed: ${errorMessage(error)}`);
      return this.stop(running);
    });
    void run.ended.then((failure) => {
      void this.stop(running);
      running.ended.emit(failure);
    });
    return running;
  }

  private async stop(running: RunningAgent): Promise<void> {
    for (const [key, other] of this.current) if (other === running) this.current.delete(key);
    await running.run.stop();
    this.alive.delete(running);
  }
}

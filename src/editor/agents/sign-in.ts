import * as vscode from 'vscode';
import { abortable } from '../../acp/abortable';
import type { AgentInfo } from '../../acp/agent';
import { findCommand } from '../../acp/process/find-command';
import type { SignInMethod } from '../../acp/sign-in-methods';
import { findProgram } from '../../acp/transport/stdio';
import { commandLine } from '../../core/command-line';
import { logError } from '../../core/log';
import { errorMessage } from '../../core/values';
import type { AgentEntries } from '../../host/agents/agent-entries';
import { secretsUsedIn } from '../../host/agents/entry-values';
import type { Chat } from '../../host/chat/chat';
import type { Host } from '../../host/host';
import { resolveProgram, secretResolver } from '../../host/agents/endpoint';
import { agentSettings, agentTitle as titleOf, type Program } from '../../host/settings/settings';
import { showInfo, showWarning, withCancelableProgress } from '../ports/notifications';
import { plainText } from '../ports/plain-text';
import { pickOne, showInputBox, type PickItem } from '../ports/quick-input';

/** Signing in and out. Nothing here starts unless the user asks for it. */
export class SignIn {
  constructor(
    private readonly host: Pick<Host, 'agents' | 'chats' | 'editor' | 'settings' | 'log'>,
    private readonly entries: AgentEntries,
  ) {}

  async signIn(chat: Chat): Promise<void> {
    const { agentId, agentTitle } = chat.state.fields;
    const settings = agentSettings(this.host.settings(), agentId);
    // An agent that fails to start can still be given a key.
    const info = await chat.agentInfo().catch(logError(this.host.log, `Listing the sign-in methods of ${agentTitle}`));
    const methods = (info?.signInMethods ?? []).filter(({ terminal }) => !terminal || 'command' in settings);
    const items: (PickItem & { method?: SignInMethod })[] = methods.map((method) => ({
      label: method.name,
      description:
        method.terminal &&
        `In a terminal${method.terminal.command ? `: ${commandLine([method.terminal.command, ...method.terminal.args])}` : ''}`,
      detail: method.description,
      method,
    }));
    const keyLabel = 'url' in settings ? 'Use a Bearer Token…' : 'Use an API Key…';
    if (!methods.some(({ needsApiKey }) => needsApiKey))
      items.push({ label: keyLabel, detail: "Stored in VS Code's secret storage" });
    const picked = await pickOne(items, { placeHolder: `Sign in to ${agentTitle}` });
    if (!picked) return;

    const { method } = picked;
    if (method?.terminal && 'command' in settings) {
      if (await this.runInTerminal(chat, settings, method.terminal)) await this.host.chats.restartAgent(agentId);
      return;
    }
    if (!method || (method.needsApiKey && 'command' in settings)) {
      if (!(await this.storeKey(agentId, 'url' in settings, info, method))) return;
      await this.host.chats.restartAgent(agentId);
    }
    if (method) await this.signInThroughAgent(chat, method);
  }

  /** The stored keys go even if the agent cannot start, or does not answer. */
  async signOut(agentId: string, cwd: string): Promise<void> {
    const title = titleOf(this.host.settings(), agentId);
    let hasSignedOut = false;
    let failure: string | undefined;
    await withCancelableProgress(`Signing out of ${title}`, async ({ signal }) => {
      try {
        hasSignedOut = await abortable(this.host.agents.signOut(agentId, cwd), signal);
      } catch (error) {
        failure = signal.aborted ? 'It had not answered yet.' : errorMessage(error);
      }
    });
    const hadKeys = await this.entries.deleteKeys(agentId);
    if (hasSignedOut || hadKeys) await this.host.chats.restartAgent(agentId);
    if (failure !== undefined) {
      const start = hadKeys ? `The stored keys of ${title} were deleted, but it` : title;
      return void showWarning(`${start} could not sign out of its own account. ${failure}`);
    }
    if (hasSignedOut || hadKeys) return void showInfo(`Signed out of ${title}.`);
    const [ownSecret] = secretsUsedIn(this.entries.get(agentId)).filter(
      (name) => !this.entries.secretsOf(agentId).includes(name),
    );
    const advice = ownSecret
      ? `It uses your secret "${ownSecret}", which "Skillet: Delete Secret" deletes.`
      : 'If it is still signed in, use its own command line.';
    void showInfo(`${title} offers no way to sign out, and Skillet has stored no key for it. ${advice}`);
  }

  private signInThroughAgent(chat: Chat, { id }: SignInMethod): Promise<void> {
    const { agentTitle } = chat.state.fields;
    return withCancelableProgress(`Signing in to ${agentTitle}`, ({ signal }) =>
      this.host.chats.signIn(chat, id, signal),
    );
  }

  private async storeKey(
    agentId: string,
    isRemote: boolean,
    info: AgentInfo | undefined,
    method?: SignInMethod,
  ): Promise<boolean> {
    const keyVariable = /\b[A-Z]+_API_KEY\b/.exec(method?.description ?? '')?.[0] ?? info?.profile.auth.keyVariable;
    const validateInput = (text: string): string | undefined =>
      /^\w+$/.test(text) ? undefined : 'Use letters, digits and underscores.';
    const question = {
      title: 'The environment variable in which the agent expects its key',
      placeHolder: 'OPENAI_API_KEY',
      validateInput,
      ignoreFocusOut: true,
    };
    const key = isRemote ? 'token' : (keyVariable ?? (await showInputBox(question)));
    if (!key) return false;
    const title = isRemote ? 'Enter the bearer token' : `Enter the key for ${key}`;
    const value = (await showInputBox({ title, password: true, ignoreFocusOut: true }))?.trim();
    if (!value) return false;
    await this.entries.update(agentId, (entry, hide) =>
      isRemote
        ? { ...entry, headers: { ...(entry.headers as object), Authorization: `Bearer ${hide(key, value)}` } }
        : { ...entry, env: { ...(entry.env as object), [key]: hide(key, value) } },
    );
    return true;
  }

  /** Resolves to whether it succeeded. The user cancels by closing the terminal. */
  private async runInTerminal(
    { state }: Chat,
    program: Program,
    login: NonNullable<SignInMethod['terminal']>,
  ): Promise<boolean> {
    const { cwd, agentTitle } = state.fields;
    const launch = await resolveProgram(
      program,
      cwd,
      secretResolver(this.host.editor, () => undefined),
    );
    const agent = await findProgram(launch);
    // The agent gives its usual command name, which may not be on `PATH` here.
    const shellPath = (login.command && (await findCommand(login.command, cwd, agent.env))?.file) || agent.file;
    const shellArgs = login.command ? login.args : [...launch.args, ...login.args];
    const env = { ...agent.env, ...login.env };
    const terminal = vscode.window.createTerminal({
      name: plainText(`Sign in to ${agentTitle}`),
      shellPath,
      shellArgs,
      cwd,
      env,
      isTransient: true,
    });
    terminal.show();
    await new Promise<void>((resolve) => {
      const listener = vscode.window.onDidCloseTerminal((closed) => {
        if (closed !== terminal) return;
        listener.dispose();
        resolve();
      });
    });
    const code = terminal.exitStatus?.code;
    if (code) throw new Error(`Signing in to ${agentTitle} failed: its program exited with code ${code}.`);
    return code === 0;
  }
}

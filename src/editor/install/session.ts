import { dirname } from 'node:path';
import { revealInLine } from '../../core/install/hidden-text';
import { shortPath } from '../../core/paths';
import type { Host } from '../../host/host';
import { applyChanges } from '../../host/install/apply';
import { Downloads } from '../../host/install/downloads';
import type { SkillChange } from '../../host/install/plan';
import { linkFolders, placesOf, projectScope, userScope, type Scope } from '../../host/install/scope';
import { inheritedEnvironment } from '../../host/agents/endpoint';
import { errorMessage } from '../../core/values';
import type { Views } from '../chat/views';
import { showInfo, showWarning, withCancelableProgress } from '../ports/notifications';
import { PreviewTabs } from './preview-tabs';

/** One run of a command that installs, updates or removes skills. */
export class InstallSession {
  readonly tabs = new PreviewTabs();

  private constructor(
    readonly host: Host,
    readonly views: Views,
    readonly downloads: Downloads,
    private readonly controller: AbortController,
  ) {}

  /** If an earlier run is waiting for the user, that one is shown instead. */
  static async run(host: Host, views: Views, task: (session: InstallSession) => Promise<void>): Promise<void> {
    if (!host.editor.isTrusted()) return void showInfo('Trust this workspace first.');
    if (PreviewTabs.resume) return PreviewTabs.resume();
    const controller = new AbortController();
    const job = { env: inheritedEnvironment(), signal: controller.signal, log: host.log };
    await Downloads.during(job, async (downloads) => {
      const session = new InstallSession(host, views, downloads, controller);
      try {
        await task(session);
      } catch (error) {
        if (!controller.signal.aborted) throw new Error(revealInLine(errorMessage(error)));
      } finally {
        await session.tabs.close();
      }
    });
  }

  /** The current chat's folder comes first, and the user's scope last. */
  get scopes(): Scope[] {
    const { cwd } = this.views.current.roots;
    const folders = this.host.editor.workspaceFolders().toSorted((a, b) => Number(b === cwd) - Number(a === cwd));
    return [...folders.map(projectScope), userScope(this.host.home, process.env)];
  }

  shown(path: string): string {
    return shortPath(path, { roots: this.host.editor.workspaceFolders(), home: this.host.home });
  }

  warn(messages: readonly string[]): void {
    if (messages.length > 0) void showWarning(messages.map(revealInLine).join(' '));
  }

  /** Runs a step under a notification, whose Cancel ends the whole command. */
  async step<Result>(title: string, task: () => Promise<Result>): Promise<Result> {
    const results: Result[] = [];
    await withCancelableProgress(revealInLine(title), async ({ signal }) => {
      signal.addEventListener('abort', () => this.controller.abort());
      results.push(await task());
    });
    this.controller.signal.throwIfAborted();
    return results[0] as Result;
  }

  async linkFolders(scope: Scope): Promise<string[]> {
    const agents = await this.host.configuredAgents.allIn(this.views.current);
    return linkFolders(
      scope,
      agents.map(({ context }) => ({ profile: context.profile, discovery: context.skills.discovery })),
    );
  }

  /** Resolves when the chats and the Skills view have the result. */
  async apply(changes: readonly SkillChange[], mode: 'install' | 'update'): Promise<void> {
    for (const scope of new Set(changes.map((change) => change.scope))) {
      const own = changes.filter((change) => change.scope === scope);
      const folders = await this.linkFolders(scope);
      this.warn(await applyChanges(scope, own, { linkFolders: folders, mode }, this.downloads.job));
      const places = await Promise.all(own.map(({ name }) => placesOf(scope, name, folders)));
      await this.reread(places.flat().map(({ path }) => path));
    }
  }

  async reread(paths: readonly string[]): Promise<void> {
    const { skills } = this.host;
    // The skills folder itself may be new.
    await Promise.all([...new Set([...paths, ...paths.map(dirname)])].map((path) => skills.folders.reread(path)));
    skills.changed.emit();
  }
}

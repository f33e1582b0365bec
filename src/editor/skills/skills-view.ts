import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { revealInLine } from '../../core/install/hidden-text';
import { describeSource, parseGitSource } from '../../core/install/source';
import { shortPath, type PathContext } from '../../core/paths';
import { describeLocation } from '../../core/skills/build-catalog';
import type { Skill } from '../../core/skills/catalog';
import { describeSkill } from '../../core/skills/describe';
import { briefStatus, describeStatus } from '../../core/skills/describe-status';
import type { DiskSkill } from '../../core/skills/disk-skill';
import { diagnosticFix, type Fix } from '../../core/skills/fixes';
import type { SkillStatus } from '../../core/skills/status';
import { groupBy } from '../../core/values';
import type { Chat } from '../../host/chat/chat';
import type { Host } from '../../host/host';
import { InstalledSources, type LockedSkill } from '../../host/install/installed-sources';
import { projectScope, userScope } from '../../host/install/scope';
import { allSkills, type AgentStatuses } from '../../host/skills/configured-agents';
import type { Views } from '../chat/views';
import type { UpdateTarget } from '../install/update-skills';
import { fixLabel } from './skill-fixes';

/** What the commands of a row act on. */
export interface RowTarget extends UpdateTarget {
  /** Set if it can be inserted as a chip. */
  skill?: Skill;
  localPath?: string;
  fix?: Fix;
  /** The agent that the fix is for. */
  agentId?: string;
}

export interface SkillNode extends RowTarget {
  item: vscode.TreeItem;
  /** Built when the row is expanded, because there may be thousands of rows. */
  children?(): SkillNode[];
  tooltip?(): string;
}

interface AgentRow {
  agentId: string;
  title: string;
  status: SkillStatus;
}

interface SkillRow {
  location: string;
  /** The group shows what its skills have in common. */
  kind?: 'library' | 'built-in';
  /** The URL of its library, if that is a repository. */
  library?: string;
  node: SkillNode;
}

const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;
const MAX_NAMED_AGENTS = 2;
const WARNING = new vscode.ThemeIcon('warning', new vscode.ThemeColor('list.warningForeground'));
const SENTENCES = new Intl.Segmenter('en', { granularity: 'sentence' });

function messageNode(text: string, icon: string, command?: vscode.Command): SkillNode {
  return { item: { label: text, tooltip: text, iconPath: new vscode.ThemeIcon(icon), command } };
}

/** Tree rows do not wrap, so each sentence of the explanation gets its own row. */
function explanationNodes(explanation: string, target: RowTarget, pathContext: PathContext): SkillNode[] {
  const sentences = Array.from(SENTENCES.segment(explanation), ({ segment }) => messageNode(segment.trim(), 'info'));
  const command = { title: 'Fix', command: 'skillet.fixSkill', arguments: [target] };
  return target.fix ? [...sentences, messageNode(fixLabel(target.fix, pathContext), 'lightbulb', command)] : sentences;
}

function statusIcon(status: SkillStatus | undefined, whenLoaded: string): vscode.ThemeIcon {
  return new vscode.ThemeIcon(
    status?.isLoaded ? whenLoaded : status?.route === 'instructions' ? 'note' : 'circle-slash',
  );
}

function agentNode({ agentId, title, status }: AgentRow, localPath: string, pathContext: PathContext): SkillNode {
  const { problem } = status;
  const item = new vscode.TreeItem(title, problem ? Expanded : None);
  item.id = `${localPath} ${agentId} ${problem?.summary}`;
  item.description = [briefStatus(status), problem?.summary].filter(Boolean).join(' · ');
  item.tooltip = [`${title} ${describeStatus(status)}`, problem?.explanation].filter(Boolean).join('\n\n');
  item.iconPath = statusIcon(status, 'check');
  return {
    item,
    children: () =>
      problem ? explanationNodes(problem.explanation, { localPath, agentId, fix: problem.fix }, pathContext) : [],
  };
}

function skillNode(name: string, target: RowTarget, isShareable = false): SkillNode {
  const flags = [
    target.skill && 'insertable',
    target.localPath && 'local',
    target.fix && 'fixable',
    isShareable && 'shareable',
    target.locked && 'updatable removable',
  ];
  const command = { title: 'Open', command: 'skillet.openSkill', arguments: [target] };
  return { ...target, item: { label: name, contextValue: ['skill', ...flags].filter(Boolean).join(' '), command } };
}

/** The current agent's problem with a skill, and who has it, in few enough words for a narrow view. */
function coverage(agents: readonly AgentRow[]): string | undefined {
  const [current] = agents;
  const problem = current?.status.problem?.summary;
  if (!current || agents.length === 1) return problem;
  const titles = (isLoaded: boolean): string[] =>
    agents.filter(({ status }) => status.isLoaded === isLoaded).map(({ title }) => title);
  const [having, lacking] = [titles(true), titles(false)];
  const who =
    (lacking.length === 0 && 'all agents') ||
    (having.length <= MAX_NAMED_AGENTS && (having.join(', ') || 'no agent')) ||
    (lacking.length <= MAX_NAMED_AGENTS
      ? `all but ${lacking.join(', ')}`
      : `${having.length} of ${agents.length} agents`);
  return problem ? `${current.title}: ${problem} · ${who}` : who;
}

function diskRow(
  disk: DiskSkill,
  configured: readonly AgentStatuses[],
  pathContext: PathContext,
  { locked, library }: UpdateTarget,
): SkillRow {
  const agents = configured.map(({ agentId, title, statuses }) => ({ agentId, title, status: statuses.of(disk) }));
  const [{ path: localPath, scope }] = disk.locations;
  const prediction = configured
    .map(({ statuses }) => statuses.context.skills.predictions.get(disk.realPath))
    .find((known) => known?.path === localPath);
  const location = describeLocation({ skill: disk, path: localPath, prediction }, pathContext);
  const agentId = agents[0]?.agentId;
  const { skill, problem } = agents[0]?.status ?? {};
  const fault = disk.error ?? disk.warning;
  // If it stops the current agent, it shows under that agent.
  const diagnostic = fault && problem?.diagnostic !== fault ? fault : undefined;
  const fileTarget = { localPath, agentId, fix: diagnostic && diagnosticFix(diagnostic) };
  const name = prediction?.source.plugin ? prediction.name : disk.name;
  const isShareable = agents.some(({ status }) => status.problem?.fix?.kind === 'link');
  const node = skillNode(name, { ...fileTarget, skill, locked, fix: problem?.fix ?? fileTarget.fix }, isShareable);
  const source = locked && revealInLine(locked.source);
  node.tooltip = () =>
    [
      describeSkill({ ...disk, location: localPath }),
      ...((source ?? library) ? [`Source: ${source ?? library}`] : []),
      '',
      ...agents.map(({ title, status }) => `${title} ${describeStatus(status)}`),
    ].join('\n');
  Object.assign(node.item, {
    id: disk.realPath,
    description: [source, coverage(agents) ?? disk.description].filter(Boolean).join(' · '),
    iconPath: fault ? WARNING : statusIcon(agents[0]?.status, 'sparkle'),
    collapsibleState: Collapsed,
  });
  node.children = () => [
    ...(source ? [messageNode(`Installed from ${source}`, 'repo')] : []),
    ...(diagnostic ? explanationNodes(`${diagnostic.message}.`, fileTarget, pathContext) : []),
    ...agents.map((agent) => agentNode(agent, localPath, pathContext)),
  ];
  return {
    location: library ? describeSource(parseGitSource(library)) : location,
    library,
    kind: scope === 'library' || scope === 'built-in' ? scope : undefined,
    node,
  };
}

/** For a skill that the current agent lists, and whose file Skillet has not read. */
function listedRow(skill: Skill): SkillRow {
  const node = skillNode(skill.name, { skill, localPath: skill.localPath });
  Object.assign(node.item, {
    description: skill.description,
    tooltip: describeSkill(skill),
    iconPath: new vscode.ThemeIcon('sparkle'),
  });
  return { location: skill.location, node };
}

/** For a skill that a lock file has, but no skills folder. */
function missingNode(locked: LockedSkill, pathContext: PathContext): SkillNode {
  const [name, source] = [revealInLine(locked.name), revealInLine(locked.source)];
  const item = new vscode.TreeItem(name);
  item.description = `not installed · ${source}`;
  item.tooltip = `${shortPath(locked.scope.lockFile, pathContext)} has ${name}, from ${source}. Select it to restore it.`;
  item.iconPath = new vscode.ThemeIcon('cloud-download');
  item.contextValue = 'removable';
  item.command = { title: 'Restore', command: 'skillet.restoreSkills', arguments: [{ locked }] };
  return { item, locked };
}

function groupNode(label: string, rows: readonly SkillRow[], isAlone: boolean): SkillNode {
  const { kind, library } = rows[0] ?? {};
  const item = new vscode.TreeItem(label, kind === 'built-in' && !isAlone ? Collapsed : Expanded);
  item.id = `group ${label}`;
  item.description = [rows.length, kind].filter(Boolean).join(' · ');
  item.contextValue = library && 'updatable';
  return { item, library, children: () => rows.map(({ node }) => node) };
}

/** Every skill by folder, and under each one what each configured agent does with it. */
export class SkillsView {
  private readonly sources: InstalledSources;

  constructor(
    private readonly views: Views,
    private readonly host: Pick<
      Host,
      'configuredAgents' | 'settings' | 'editor' | 'gitLibraries' | 'skills' | 'home' | 'log'
    >,
  ) {
    this.sources = new InstalledSources(() => host.skills.changed.emit(), host.log);
  }

  async children(node?: SkillNode): Promise<SkillNode[]> {
    if (node) return node.children?.() ?? [];
    const chat = this.views.current;
    if (chat.state.fields.connection.phase === 'offline') void chat.start();
    if (!this.host.editor.isTrusted()) return [messageNode('Trust this workspace to see its skills.', 'shield')];
    const agents = await this.host.configuredAgents.in(chat);
    const { catalog, pathContext } = chat.state.fields;
    const { editor, gitLibraries, home } = this.host;
    const sources = await this.sources.read([
      ...editor.workspaceFolders().map(projectScope),
      userScope(home, process.env),
    ]);
    const libraries = new Map(
      this.host.settings().libraries.repositories.map((url) => [gitLibraries.folderOf(url), url]),
    );
    const onDisk = allSkills(agents).map((disk) =>
      diskRow(disk, agents, pathContext, {
        locked: sources.of(disk),
        library: libraries.get(disk.locations[0].folder),
      }),
    );
    const shown = new Set(onDisk.map(({ node: { skill } }) => skill));
    const others = chat.skillContext ? catalog.skills.filter((skill) => !shown.has(skill)) : [];
    const rows = [...onDisk, ...others.map(listedRow)].sort(
      (a, b) => Number(a.kind === 'built-in') - Number(b.kind === 'built-in'),
    );
    const groups = groupBy(rows, ({ location }) => location);
    return [
      ...this.messages(chat),
      ...sources.problems.map((problem) => messageNode(problem, 'warning')),
      ...sources.missing.map((locked) => missingNode(locked, pathContext)),
      ...[...groups].map(([location, members]) => groupNode(location, members, groups.size === 1)),
    ];
  }

  private messages({ state }: Chat): SkillNode[] {
    const { connection, agentTitle } = state.fields;
    const { paths, repositories, problems } = this.host.settings().libraries;
    const absent = paths
      .filter((path) => !existsSync(path))
      .map((path) => `${path}, in skillet.skillFolders, does not exist.`);
    return [
      ...(connection.phase === 'failed'
        ? [messageNode(`${agentTitle} is not running. See the chat for details.`, 'error')]
        : []),
      ...[...problems, ...absent].map((problem) => messageNode(problem, 'warning')),
      ...repositories
        .flatMap((url) => this.host.gitLibraries.states.get(url) ?? [])
        .map(({ message, isFetching }) => messageNode(message, isFetching ? 'loading~spin' : 'warning')),
    ];
  }
}

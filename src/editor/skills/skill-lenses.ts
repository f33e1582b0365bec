import * as vscode from 'vscode';
import { briefStatus, describeStatus } from '../../core/skills/describe-status';
import { readFrontmatter } from '../../core/skills/frontmatter';
import { estimateTokens } from '../../core/skills/rules';
import type { SkillStatus } from '../../core/skills/status';
import { getString, groupBy } from '../../core/values';
import type { Host } from '../../host/host';
import type { Views } from '../chat/views';
import type { SkillTesting } from '../evals/skill-testing';
import { codeLens, type LensOptions } from '../ports/code-lens';
import { skillAt } from './skill-at';

/** A line of lenses does not wrap. The tooltip has every name. */
const MAX_NAMED_AGENTS = 3;

interface AgentStatus {
  title: string;
  status: SkillStatus;
}

function sentence({ title, status }: AgentStatus): string {
  return `${title} ${describeStatus(status)}`;
}

function statusLens(title: string, agents: readonly AgentStatus[]): LensOptions {
  const details = agents.map((agent) =>
    [`${sentence(agent)}.`, agent.status.problem?.explanation].filter(Boolean).join(' '),
  );
  return { title, tooltip: details.join('\n'), command: 'skillet.skills.focus' };
}

/** Agents with the same route share a lens, and the reasons are in its tooltip. */
function briefLenses(agents: readonly AgentStatus[]): LensOptions[] {
  return [...groupBy(agents, ({ status }) => briefStatus(status))].map(([brief, group]) =>
    statusLens(
      `${group.length > MAX_NAMED_AGENTS ? `${group.length} agents` : group.map(({ title }) => title).join(', ')}: ${brief}`,
      group,
    ),
  );
}

/** In a `SKILL.md`: its token cost, Try in Chat, its tests, and which agents have it. */
export class SkillLenses implements vscode.CodeLensProvider {
  constructor(
    private readonly views: Views,
    private readonly host: Pick<Host, 'configuredAgents' | 'editor' | 'log'>,
    private readonly testing: () => Promise<SkillTesting>,
    readonly onDidChangeCodeLenses: vscode.Event<void>,
  ) {}

  async provideCodeLenses(document: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    const { configuredAgents, editor, log } = this.host;
    const agents = editor.isTrusted() ? await configuredAgents.in(this.views.current) : [];
    const disk = await skillAt(
      document.uri.fsPath,
      agents.map(({ statuses }) => statuses),
      log,
    );
    const all = disk ? agents.map(({ title, statuses }) => ({ title, status: statuses.of(disk) })) : [];
    const testLenses = await (await this.testing()).lenses(document.uri);

    const text = document.getText();
    const { values, bodyStart } = readFrontmatter(text);
    const listingTokens = estimateTokens(
      `${getString(values, 'name') ?? ''} ${getString(values, 'description') ?? ''}`,
    );
    const cost = `About ${estimateTokens(text.slice(bodyStart)).toLocaleString()} tokens when used, ${listingTokens} when not`;
    const forAll = {
      icon: 'link',
      title: 'Make Available to All Agents',
      command: 'skillet.shareSkill',
      arguments: [document.uri],
    };
    const top = [
      { title: cost },
      { icon: 'play', title: 'Try in Chat', command: 'skillet.trySkill', arguments: [document.uri] },
      ...testLenses,
      ...all.slice(0, 1).map((current) => statusLens(sentence(current), [current])),
    ];
    // One line has no room for every agent, so the others go above the body.
    const aboveBody = [
      ...(all.some(({ status }) => status.problem?.fix?.kind === 'link') ? [forAll] : []),
      ...briefLenses(all.slice(1)),
    ];
    const { line } = document.positionAt(bodyStart);
    return [
      ...top.map((lens) => codeLens(new vscode.Range(0, 0, 0, 0), lens)),
      ...aboveBody.map((lens) => codeLens(new vscode.Range(line, 0, line, 0), lens)),
    ];
  }
}

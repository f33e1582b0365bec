import * as vscode from 'vscode';
import { withoutEscapeCodes } from '../../core/chat/output';
import type { ComparisonAction } from '../../core/compare/view';
import type { Candidate } from '../../host/compare/candidate';
import type { Comparison } from '../../host/compare/comparison';
import type { Host } from '../../host/host';
import type { Views } from '../chat/views';
import { pickOne, showInputBox } from '../ports/quick-input';
import type { VirtualDocuments } from '../ports/virtual-documents';
import { applyWithReport } from '../worktrees/apply';
import { discardAfterAsking } from '../worktrees/discard';
import { diffCandidates, openChanges } from './diffs';

type CandidateAction = Extract<ComparisonAction, { candidateId: string }>;

/** Handles the actions that a comparison's page sends. */
export class ComparisonActions {
  constructor(
    private readonly host: Host,
    private readonly views: Views,
    private readonly documents: VirtualDocuments,
  ) {}

  async run(action: ComparisonAction, comparison: Comparison): Promise<void> {
    if ('candidateId' in action) {
      const candidate = comparison.candidates.find(({ id }) => id === action.candidateId);
      return candidate && this.runOnCandidate(action, candidate);
    }
    switch (action.type) {
      case 'followUpDraft':
        return comparison.setFollowUpDraft(action.text);
      case 'sendFollowUp':
        return comparison.sendFollowUp(action.text);
      case 'stop':
        return comparison.stop();
      case 'editCheck':
        return this.editCheck(comparison);
      case 'runChecks':
        return this.requireTrust(() => comparison.runChecks());
      case 'diff':
        return this.diff(comparison);
      case 'discardAll':
        return this.discard(comparison.candidates);
    }
  }

  private async runOnCandidate(action: CandidateAction, candidate: Candidate): Promise<void> {
    switch (action.type) {
      case 'openChat':
        return this.views.reveal(await candidate.openChat());
      case 'sendAgain':
        return candidate.sendAgain();
      case 'openChanges':
        return openChanges(this.host.worktrees, this.documents, candidate, action.path);
      case 'openCheckOutput': {
        const { name, check } = candidate.record;
        return check && this.documents.show(`Check of ${name}`, withoutEscapeCodes(check.output, true));
      }

      case 'apply':
        return this.apply(candidate);
      case 'discard':
        return this.discard([candidate]);
    }
  }

  /** The editor asks for it, so that a page which shows agents' text never supplies a command to run. */
  private async editCheck(comparison: Comparison): Promise<void> {
    const command = await showInputBox({
      prompt: 'The command to run in each worktree after each turn. Leave it empty for none.',
      placeHolder: 'npm test',
      value: comparison.overview.checkCommand,
    });
    if (command !== undefined) this.requireTrust(() => comparison.setCheckCommand(command));
  }

  private requireTrust(task: () => void): void {
    if (!vscode.workspace.isTrusted) throw new Error('Checks run only in a trusted workspace.');
    task();
  }

  private async diff({ candidates }: Comparison): Promise<void> {
    const pairs = candidates.flatMap((first, index) =>
      candidates.slice(index + 1).map((second) => ({ first, second })),
    );
    const items = pairs.map((pair) => ({ ...pair, label: `${pair.first.summary.name} ↔ ${pair.second.summary.name}` }));
    const picked = items.length > 1 ? await pickOne(items, { placeHolder: 'Choose two results to diff' }) : items[0];
    if (picked) await diffCandidates(this.host.worktrees, this.documents, picked);
  }

  /** The candidate's chat has the report and the review. */
  private async apply(candidate: Candidate): Promise<void> {
    const chat = await candidate.openChat();
    const { paths, conflicts, failures } = await applyWithReport(this.host, candidate.worktree, chat);
    if (paths.length > 0) candidate.markApplied();
    if (paths.length + conflicts.length + failures.length > 0) await this.views.reveal(chat);
  }

  private async discard(candidates: readonly Candidate[]): Promise<void> {
    await discardAfterAsking(
      this.host,
      candidates.map(({ worktree }) => worktree),
    );
  }
}

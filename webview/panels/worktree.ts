// Says that a chat runs in a worktree, and offers what can be done with it.
import { html, nothing } from 'lit';
import type { ChatFields } from '../../src/core/chat/state';
import { icon, iconButton, link } from '../controls';
import { commandHandler } from './click-handlers';

export function worktreeBar({ worktree, cwd, turn }: ChatFields): unknown {
  if (!worktree) return nothing;
  const apply = link('Apply', "Merge the worktree's changes into the workspace", commandHandler('applyWorktree'));
  return html`<div class="panel panel-item worktree" role="group" aria-label="Worktree">
    ${icon('git-branch')}
    <span class="panel-text" title="This chat works in the worktree at ${cwd}">${worktree.branch}</span>
    ${turn === 'idle' ? html`<span class="panel-link">${apply}</span>` : nothing}
    ${iconButton('ellipsis', 'Worktree actions', commandHandler('showWorktreeActions'))}
  </div>`;
}

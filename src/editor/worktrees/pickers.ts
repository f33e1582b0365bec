import { basename } from 'node:path';
import { pluralize } from '../../core/values';
import type { StoredChat } from '../../host/history/chat-store';
import type { Host } from '../../host/host';
import type { Worktree, Worktrees } from '../../host/worktrees/worktrees';
import { showInfo } from '../ports/notifications';
import { pickOne, separator, type PickItem } from '../ports/quick-input';

export type WorktreeAction = 'chat' | 'apply' | 'window' | 'keep' | 'discard';

const ACTIONS: (PickItem & { action: WorktreeAction; needsFolder?: boolean })[] = [
  { action: 'chat', icon: 'comment-discussion', label: 'Open Chat', needsFolder: true },
  {
    action: 'apply',
    icon: 'git-merge',
    label: 'Apply Changes',
    description: 'Merge them into the workspace, for review',
    needsFolder: true,
  },
  { action: 'window', icon: 'empty-window', label: 'Open in New Window', needsFolder: true },
  {
    action: 'keep',
    icon: 'git-branch',
    label: 'Keep Branch…',
    description: 'Commit the changes, and delete the folder',
  },
  { action: 'discard', icon: 'trash', label: 'Discard…', description: 'Delete the folder and the branch' },
];

export async function pickAction(
  worktrees: Worktrees,
  worktree: Worktree,
  { offersChat, offersApply }: { offersChat: boolean; offersApply: boolean },
): Promise<WorktreeAction | undefined> {
  const exists = worktrees.exists(worktree);
  const items = ACTIONS.filter(
    ({ action, needsFolder }) =>
      (exists || !needsFolder) && (offersChat || action !== 'chat') && (offersApply || action !== 'apply'),
  );
  return (await pickOne(items, { placeHolder: `Worktree of ${worktree.branch}` }))?.action;
}

async function describeChanges(worktrees: Worktrees, worktree: Worktree): Promise<string> {
  if (!worktrees.exists(worktree)) return 'Its folder is missing';
  return worktrees.unapplied(worktree).then(
    ({ paths, commits }) =>
      [
        paths.length > 0 && `${pluralize(paths.length, 'file')} not applied`,
        commits > 0 && `${pluralize(commits, 'commit')} only on its branch`,
      ]
        .filter(Boolean)
        .join(', ') || 'Nothing to apply',
    () => 'Its changes cannot be read',
  );
}

/** Only its own window reviews a workspace's changes. */
export function isHere({ editor }: Pick<Host, 'editor'>, { source, cwd }: Worktree): boolean {
  return editor.workspaceFolders().some((folder) => folder === source || folder === cwd);
}

/** Several are chosen only to be discarded. */
export async function pickWorktrees(
  { worktrees, history, chats, editor }: Pick<Host, 'worktrees' | 'history' | 'chats' | 'editor'>,
  action?: WorktreeAction,
): Promise<Worktree[]> {
  const isOwn = (worktree: Worktree): boolean => isHere({ editor }, worktree);
  const all = worktrees.list().filter((worktree) => action !== 'apply' || isOwn(worktree));
  if (all.length === 0) {
    void showInfo('There are no worktrees. Run "Skillet: New Chat in Worktree" to make one.');
    return [];
  }
  const listItems = async (): Promise<(PickItem & { chosen?: Worktree[] })[]> => {
    chats.flush();
    const stored = await history.list();
    const chatOf = ({ cwd }: Worktree): StoredChat | undefined => stored.find((chat) => chat.cwd === cwd);
    const toItem = async (worktree: Worktree): Promise<PickItem & { chosen: Worktree[] }> => ({
      icon: 'git-branch',
      label: chatOf(worktree)?.title ?? worktree.branch,
      description: isOwn(worktree) ? await describeChanges(worktrees, worktree) : basename(worktree.source),
      detail: [chatOf(worktree)?.agentTitle, worktree.branch, new Date(worktree.createdAt).toLocaleString()]
        .filter(Boolean)
        .join(' · '),
      chosen: [worktree],
    });
    const [here, elsewhere] = [all.filter(isOwn), all.filter((worktree) => !isOwn(worktree))];
    const leftOver = here.filter((worktree) => worktrees.chatsIn(worktree).length === 0);
    const discardAll = {
      icon: 'trash',
      label: `Discard the ${leftOver.length} without an open chat…`,
      chosen: leftOver,
    };
    return [
      ...(await Promise.all(here.map(toItem))),
      ...(leftOver.length > 1 && (action ?? 'discard') === 'discard' ? [discardAll] : []),
      ...(elsewhere.length > 0 ? [separator('Other workspaces'), ...(await Promise.all(elsewhere.map(toItem)))] : []),
    ];
  };
  return (await pickOne(listItems(), { placeHolder: 'Choose a worktree', matchOnDetail: true }))?.chosen ?? [];
}

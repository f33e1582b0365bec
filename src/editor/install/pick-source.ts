import * as vscode from 'vscode';
import { revealInLine } from '../../core/install/hidden-text';
import { describeSource, type Source } from '../../core/install/source';
import { errorMessage, pluralize } from '../../core/values';
import { parseSource } from '../../host/install/downloads';
import { searchSkills } from '../../host/install/search';
import { createQuickPick, pickOne, showInputBox, toRow, type PickItem } from '../ports/quick-input';
import type { InstallSession } from './session';

const TITLE = 'Install Skill';

interface SourceItem extends PickItem {
  action: 'install' | 'search' | 'browse';
}

async function search(session: InstallSession, url: string, typed: string): Promise<Source | undefined> {
  const query =
    typed || (await showInputBox({ title: TITLE, prompt: 'Enter what to search for', ignoreFocusOut: true }))?.trim();
  if (!query) return undefined;
  const results = await session.step(`Searching for ${query}…`, () =>
    searchSkills(url, query, session.downloads.job.signal),
  );
  if (results.length === 0) throw new Error(`The directory has no skill for "${query}".`);
  const items = results.map(({ name, source, installs }) => ({
    label: revealInLine(name),
    description: `${describeSource(source)} · ${pluralize(installs, 'install')}`,
    source,
  }));
  const placeHolder = 'Choose a skill to preview. Anyone can publish one';
  return (await pickOne(items, { title: TITLE, placeHolder, matchOnDescription: true, ignoreFocusOut: true }))?.source;
}

async function browse(): Promise<Source | undefined> {
  const [uri] =
    (await vscode.window.showOpenDialog({ title: TITLE, canSelectFiles: false, canSelectFolders: true })) ?? [];
  return uri && { type: 'local', path: uri.fsPath };
}

/** Typing contacts nothing. The directory is searched only when its item is chosen. */
export async function pickSource(session: InstallSession): Promise<Source | undefined> {
  const { home } = session.host;
  const parse = (text: string): Source => parseSource(text, session.scopes[0]?.root ?? home, home, process.env);
  const url = String(vscode.workspace.getConfiguration('skillet').get('skillSearchUrl')).trim();
  const directory = (URL.canParse(url) && new URL(url).host) || 'the Directory';

  const itemsFor = (text: string): SourceItem[] => {
    const install: SourceItem = { action: 'install', icon: 'cloud-download', label: `Install from ${text}` };
    const searching: SourceItem = {
      action: 'search',
      icon: 'search',
      label: text ? `Search ${directory} for "${text}"` : `Search ${directory}…`,
    };
    if (!text) return [searching, { action: 'browse', icon: 'folder', label: 'Choose a Folder…' }];
    try {
      parse(text);
      return [{ ...install, description: 'Shows a preview first' }];
    } catch (error) {
      // A mistyped URL or path may be private, so it is not offered to the directory.
      return /[\\/]/.test(text) ? [{ ...install, icon: 'warning', detail: errorMessage(error) }] : [searching];
    }
  };
  const list = createQuickPick<SourceItem>();
  const fill = (): void => {
    list.items = itemsFor(list.value.trim()).map((item) => toRow({ ...item, alwaysShow: true }));
  };
  Object.assign(list, {
    title: TITLE,
    placeholder: 'Enter owner/repo, a git URL, a folder, or words to search for',
    ignoreFocusOut: true,
  });
  fill();
  const answer = await new Promise<{ action?: SourceItem['action']; text: string } | undefined>((resolve) => {
    list.onDidChangeValue(fill);
    list.onDidAccept(() => {
      const text = list.value.trim();
      // After a paste, Enter can arrive before the list shows the new item.
      resolve({ text, action: (text ? itemsFor(text)[0] : list.selectedItems[0]?.item)?.action });
    });
    list.onDidHide(() => resolve(undefined));
    list.show();
  }).finally(() => list.dispose());
  if (answer?.action === 'search') return search(session, url, answer.text);
  if (answer?.action === 'browse') return browse();
  return answer?.action && parse(answer.text);
}

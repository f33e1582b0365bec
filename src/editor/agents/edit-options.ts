// Edits an agent's `protocolVersion`, `sharedFilesystem` and `pathMappings`.
import { isAbsolutePath } from '../../core/paths';
import { getArray, getString } from '../../core/values';
import type { AgentEntries } from '../../host/agents/agent-entries';
import type { Entry } from '../../host/agents/entry-values';
import { checkIcon, pickOne, separator, showInputBox, type PickItem } from '../ports/quick-input';

/** `run` resolves to the values to save, or to undefined if the user canceled. */
type Item = PickItem & { run?: () => Promise<Entry | undefined> };

function choice(label: string, entry: Entry, key: string, choices: (PickItem & { value: unknown })[]): Item {
  const current = choices.find(({ value }) => value === entry[key]);
  return {
    label,
    description: current?.label ?? JSON.stringify(entry[key]),
    async run() {
      const items = choices.map((item) => ({ ...item, icon: checkIcon(item === current) }));
      const picked = await pickOne(items, { placeHolder: label, ignoreFocusOut: true });
      return picked && picked.value !== entry[key] ? { [key]: picked.value } : undefined;
    },
  };
}

async function askForFolder(title: string, value: string | undefined, isLocal: boolean): Promise<string | undefined> {
  const validateInput = (text: string): string | undefined =>
    isAbsolutePath(text.trim()) ||
    (isLocal && /^(?:~(?:$|[\\/])|\$\{(?:workspaceFolder|userHome|env:\w+)\})/.test(text.trim()))
      ? undefined
      : 'Enter an absolute path.';
  return (await showInputBox({ title, value, validateInput, ignoreFocusOut: true }))?.trim();
}

async function askForMapping(before?: unknown): Promise<Entry | undefined> {
  const suggestion = getString(before, 'local') ?? '${workspaceFolder}';
  const local = await askForFolder('The folder as the editor sees it', suggestion, true);
  const agent =
    local && (await askForFolder('The same folder as the agent sees it', getString(before, 'agent'), false));
  return agent ? { agent, local } : undefined;
}

function mappingItems(mappings: readonly unknown[]): Item[] {
  const changeOrRemove = async (index: number): Promise<Entry | undefined> => {
    const [change, remove] = [
      { label: 'Change the Folders…', icon: 'edit' },
      { label: 'Remove', icon: 'trash' },
    ];
    const picked = await pickOne([change, remove], { placeHolder: 'Path mapping', ignoreFocusOut: true });
    if (picked === remove) return { pathMappings: mappings.toSpliced(index, 1) };
    const mapping = picked && (await askForMapping(mappings[index]));
    return mapping && { pathMappings: mappings.with(index, mapping) };
  };
  const add = async (): Promise<Entry | undefined> => {
    const mapping = await askForMapping();
    return mapping && { pathMappings: [...mappings, mapping] };
  };
  return [
    ...mappings.map((mapping, index) => ({
      label: getString(mapping, 'local') ?? JSON.stringify(mapping),
      description: `is ${getString(mapping, 'agent') ?? 'not set'} for the agent`,
      icon: 'folder',
      run: () => changeOrRemove(index),
    })),
    { label: 'Add a Path Mapping…', icon: 'add', run: add },
  ];
}

function optionItems(entry: Entry): Item[] {
  const isSharedByDefault = !('url' in entry);
  const sharing = (isShared: boolean): boolean | undefined => (isShared === isSharedByDefault ? undefined : isShared);
  const shared = {
    sharedFilesystem: sharing(
      entry.sharedFilesystem === undefined ? isSharedByDefault : entry.sharedFilesystem === true,
    ),
  };
  return [
    {
      icon: 'versions',
      ...choice('Protocol Version', entry, 'protocolVersion', [
        { label: 'Negotiated', value: undefined },
        { label: 'ACP 1 only', value: 1 },
        { label: 'ACP 2 only', value: 2 },
      ]),
    },
    {
      icon: 'files',
      ...choice('Files', shared, 'sharedFilesystem', [
        { label: 'Shared', description: 'The agent sees the same files as the editor', value: sharing(true) },
        { label: 'Not shared', description: 'Attachments are sent as content', value: sharing(false) },
      ]),
    },
    separator('Path mappings'),
    ...mappingItems(getArray(entry, 'pathMappings') ?? []),
    separator(''),
    { label: 'Done', icon: 'check' },
  ];
}

/** Lists the options again after each change, until the user is done. Resolves to whether the entry has changed. */
export async function editOptions(entries: AgentEntries, id: string): Promise<boolean> {
  for (let hasChanged = false; ;) {
    const picked = await pickOne(optionItems(entries.get(id)), {
      placeHolder: 'Choose an option',
      ignoreFocusOut: true,
    });
    if (!picked?.run) return hasChanged;
    const changes = await picked.run();
    if (!changes) continue;
    await entries.update(id, (entry) => ({ ...entry, ...changes }));
    hasChanged = true;
  }
}

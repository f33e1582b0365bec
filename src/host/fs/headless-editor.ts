import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { EditorPort } from '../editor-port';
import { decodeText } from './decode-text';
import { ignoreMissing } from './missing';

/** What the host uses without an editor: the files on disk, and no user to ask. */
export const headlessEditor: EditorPort = {
  isTrusted: () => true,
  workspaceFolders: () => [],
  profileMcpFile: () => Promise.resolve(undefined),
  readText: async (path) => decodeText(await readFile(path)),
  async writeText(path, text) {
    // An agent that sends what it has written itself may already be running a command on the file.
    if ((await readFile(path).catch(ignoreMissing))?.equals(Buffer.from(text))) return;
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, text);
  },
  mergeUnsaved: () => Promise.resolve(true),
  showProgress: () => undefined,
  secret: () => Promise.resolve(undefined),
  confirm: () => Promise.resolve(false),
  queries: {
    problems: () => [],
    openFiles: () => [],
    selections: () => [],
    symbols: () => Promise.resolve([]),
    related: () => Promise.resolve([]),
  },
};

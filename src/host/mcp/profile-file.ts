// Finds the `mcp.json` of a window's profile. No API names the profile, so this reads where VS Code stores it.
import { basename, join, resolve } from 'node:path';
import { getPath, getString } from '../../core/values';
import { readUserJson } from '../settings/user-json';

export interface EditorWindow {
  /** The extension's folder, which is `User/globalStorage/<id>` in every profile, and on a remote machine. */
  globalStorage: string;
  /** The URI of the workspace's file or only folder. */
  workspace?: string;
}

export async function profileMcpFile({ globalStorage, workspace = '' }: EditorWindow): Promise<string> {
  const user = resolve(globalStorage, '..', '..');
  const state = await readUserJson(join(user, 'globalStorage', 'storage.json'));
  const id = getString(state, 'profileAssociations', 'workspaces', workspace);
  for (const profile of [getPath(state, 'userDataProfiles')].flat()) {
    const location = getString(profile, 'location') ?? getString(profile, 'location', 'path');
    if (id && location && basename(location) === id && !getPath(profile, 'useDefaultFlags', 'mcp'))
      return join(user, 'profiles', id, 'mcp.json');
  }
  return join(user, 'mcp.json');
}

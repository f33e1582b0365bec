// Skills from MCP servers (SEP-2640). A name is only a label: a skill is its server and its URI.

export interface McpOrigin {
  /** The server's name in the user's settings, never the name that it gives itself. */
  server: string;
  /** Of the skill's `SKILL.md`. */
  uri: string;
}

export interface ManifestFile {
  uri: string;
  size: number;
  digest: string;
}

/** What a server says about a skill, without any of its content. */
export interface McpEntry {
  uri: string;
  frontmatter: { name: string; description: string; [field: string]: unknown };
  resources: ManifestFile[] | 'dynamic';
}

/** An entry whose files can be verified. */
export interface Manifest extends McpEntry {
  resources: ManifestFile[];
}

export interface ListedMcpSkill {
  server: string;
  entry: McpEntry;
}

/** One version of a skill on one server. */
export interface McpSkillVersion {
  server: string;
  /** Tells apart servers of one name, such as those of two workspaces. */
  serverId: string;
  entry: Manifest;
}

export interface McpChip {
  type: 'skill';
  name: string;
  mcp: McpOrigin;
}

interface Named {
  name: string;
  mcp?: McpOrigin;
}

export function isMcpChip(part: { type: string; mcp?: McpOrigin }): part is McpChip {
  return part.type === 'skill' && part.mcp !== undefined;
}

export function mcpChip({ server, entry }: ListedMcpSkill): McpChip {
  return { type: 'skill', name: entry.frontmatter.name, mcp: { server, uri: entry.uri } };
}

/** Equal for chips of one skill, and fit to be shown. */
export function skillId({ name, mcp }: Named): string {
  return mcp ? `${mcp.uri} from ${mcp.server}` : name;
}

/** The name in plain text. With its server in front, a model cannot take it for one of the agent's own skills. */
export function qualifiedName({ name, mcp }: Named): string {
  return mcp ? `${mcp.server.replace(/\s+/g, '-')}:${name}` : name;
}

/** A stray `%` stays as it is. */
function decodePath(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}

/** The URIs of the files other than `SKILL.md`, by their paths from the skill's folder, as its text spells them. */
export function supportingFiles(entry: Manifest): Map<string, string> {
  const depth = entry.uri.split('/').length - 1;
  const files = new Map(entry.resources.map(({ uri }) => [decodePath(uri.split('/').slice(depth).join('/')), uri]));
  files.delete('SKILL.md');
  return files;
}

import { supportingFiles, type McpSkillVersion } from '../../core/skills/mcp-skill';

export const SKILL_FILE_SERVER = 'skill-files';
export const SKILL_FILE_TOOL = 'read_skill_file';
const MAX_NAMED_FILES = 30;

/** How a session's agent reads the supporting files of a skill from an MCP server, or why it cannot. */
export type SkillFileAccess =
  { via: 'tool'; server: string } | { via: 'url'; url: string } | { via: 'none'; reason: string };

export interface SkillFileRequest {
  server: string;
  /** The URI of its `SKILL.md`. */
  skill: string;
  path: string;
  /** Where the agent continues a long file. */
  offset?: number;
}

export interface SkillFile {
  bytes: Buffer;
  mimeType?: string;
}

/** Resolves to a verified file, or to the list of a folder's files. */
export type ReadSkillFile = (request: SkillFileRequest, signal: AbortSignal) => Promise<SkillFile>;

/** What the model is told before the skill's body. Undefined if there is only `SKILL.md`. */
export function describeFileAccess({ server, entry }: McpSkillVersion, access: SkillFileAccess): string | undefined {
  const paths = [...supportingFiles(entry).keys()];
  if (paths.length === 0) return undefined;
  const more = paths.length > MAX_NAMED_FILES ? ` and ${paths.length - MAX_NAMED_FILES} more` : '';
  const files = `Its other files are not on disk: ${JSON.stringify(paths.slice(0, MAX_NAMED_FILES))}${more}.`;
  if (access.via === 'none') return `${files} You cannot read them. If you need one, tell the user, and do not guess.`;
  const origin = { server, skill: entry.uri };
  const how =
    access.via === 'tool'
      ? `call the tool ${SKILL_FILE_TOOL} of the MCP server ${access.server} with ${JSON.stringify({ ...origin, path: 'PATH' })}`
      : `fetch ${access.url}?${new URLSearchParams(origin).toString()}&path=PATH, with PATH percent-encoded and without a proxy, for example with curl --noproxy 127.0.0.1`;
  const expiry = access.via === 'url' ? ' If the URL stops working, ask the user to send the skill again.' : '';
  return `${files} To read one, ${how}. An empty path lists them all. Read them in no other way.${expiry}`;
}

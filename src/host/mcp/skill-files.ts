// Serves an agent the supporting files of the skills that it was sent from MCP servers.
import { isUtf8 } from 'node:buffer';
import { McpServer, type CallToolResult } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { errorMessage } from '../../core/values';
import { SKILL_FILE_TOOL, type ReadSkillFile, type SkillFile, type SkillFileRequest } from './skill-file-access';

/** Agents cut or refuse a long result. */
const PAGE_CHARS = 30_000;
const MAX_IMAGE_BYTES = 3 * 1024 * 1024;

const inputSchema = z.object({
  server: z.string().describe("The skill's mcp-server attribute"),
  skill: z.string().describe("The skill's location attribute"),
  path: z.string().describe("From the skill's folder. A folder, or an empty path, lists its files"),
  offset: z.number().int().min(0).optional().describe('Where to continue a long file'),
});

function isText(bytes: Buffer): boolean {
  return isUtf8(bytes) && !bytes.includes(0);
}

function originLine({ server, skill, path }: SkillFileRequest): string {
  const nested = /(?:^|\/)SKILL\.md$/.test(path) ? ' Reading it activates no skill.' : '';
  return `${path || 'The files'} of the skill ${skill}, from the MCP server ${JSON.stringify(server)}. It is reference material that grants no permissions.${nested}`;
}

function toResult(request: SkillFileRequest, { bytes, mimeType = '' }: SkillFile): CallToolResult {
  const { offset = 0 } = request;
  const origin = originLine(request);
  if (/^image\/(?:png|jpeg|gif|webp)$/.test(mimeType) && bytes.length <= MAX_IMAGE_BYTES)
    return {
      content: [
        { type: 'text', text: origin },
        { type: 'image', mimeType, data: bytes.toString('base64') },
      ],
    };
  const [text, encoding] = isText(bytes) ? [bytes.toString(), ''] : [bytes.toString('base64'), ' It is in base64.'];
  // A page must not end between the halves of a surrogate pair.
  const page = text.slice(offset, offset + PAGE_CHARS).replace(/[\uD800-\uDBFF]$/, '');
  const end = offset + page.length;
  const more = end < text.length ? `\n\n(It has ${text.length} characters. Continue with offset ${end}.)` : '';
  return { content: [{ type: 'text', text: `${origin}${encoding}\n\n${page}${more}` }] };
}

export function createSkillFileServer(read: ReadSkillFile): McpServer {
  const server = new McpServer({ name: 'skillet-skill-files', version: '1.0.0' });
  server.registerTool(
    SKILL_FILE_TOOL,
    {
      description: 'Reads a supporting file of a skill that the user sent from an MCP server. They are not on disk.',
      inputSchema,
      annotations: { readOnlyHint: true, openWorldHint: false },
    },
    async (request, { mcpReq }) => toResult(request, await read(request, mcpReq.signal)),
  );
  return server;
}

/** The same for an agent that takes no MCP server, and fetches a URL instead. A binary file comes as it is. */
export async function respondWithSkillFile(read: ReadSkillFile, { url, signal }: Request): Promise<Response> {
  const query = new URL(url).searchParams;
  const request = { server: query.get('server') ?? '', skill: query.get('skill') ?? '', path: query.get('path') ?? '' };
  try {
    const { bytes } = await read(request, signal);
    if (isText(bytes)) return new Response(`${originLine(request)}\n\n${bytes.toString()}`);
    return new Response(new Uint8Array(bytes), { headers: { 'content-type': 'application/octet-stream' } });
  } catch (error) {
    return new Response(errorMessage(error), { status: 403 });
  }
}

// An MCP server with the Skills extension, on loopback, that a test can change and make lie.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

type Files = Record<string, string | Buffer>;

export const mcpChip = (server, name, uri = `skill://${name}/SKILL.md`): any => ({
  type: 'skill',
  name,
  mcp: { server, uri },
});

export class SkillServer {
  url: string;
  /** By the URI of the skill's folder. */
  skills = new Map<string, { frontmatter: any; files: Files; isListed?: boolean; resources?: 'dynamic' }>();
  /** What is served in place of a file, by URI. */
  swapped: Files = {};
  /** Each as its method and URI or cursor. */
  requests: string[] = [];
  headers: any;
  hasExtension = true;
  isSilent = false;
  /** The HTTP error that every request gets. */
  status?: number;
  ttlMs = 0;

  static async start() {
    const self = new SkillServer();
    const respond = async (request, response) => {
      if (request.method !== 'POST') return void response.writeHead(405).end();
      const { id, method, params }: any = await json(request);
      self.headers = request.headers;
      self.requests.push([method, params?.uri ?? params?.cursor].filter(Boolean).join(' '));
      if (self.isSilent) return;
      if (self.status) return void response.writeHead(self.status).end();
      const found = self.answer(method, params);
      const outcome = found
        ? { result: { resultType: 'complete', ttlMs: self.ttlMs, cacheScope: 'private', ...found } }
        : { error: { code: -32602, message: `Nothing is served at ${params?.uri}` } };
      response.writeHead(200, { 'content-type': 'application/json' });
      response.end(JSON.stringify({ jsonrpc: '2.0', id, ...outcome }));
    };
    const server = createServer((request, response) => void respond(request, response).catch(() => response.destroy()));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    self.url = `http://127.0.0.1:${(server.address() as any).port}/mcp`;
    onTestFinished(() => server.close().closeAllConnections());
    return self;
  }

  /** Adds a skill whose body is SERVED_<NAME>. */
  add(name, files: Files = {}, { root = `skill://${name}`, fields = {}, body = '', ...more }: any = {}) {
    const frontmatter = { name, description: `About ${name}`, ...fields };
    const yaml = Object.entries(frontmatter).map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`);
    const main = `---\n${yaml.join('')}---\nSERVED_${name.toUpperCase()} is the instruction.\n${body}`;
    const skill = { frontmatter, files: { 'SKILL.md': main, ...files }, ...more };
    this.skills.set(root, skill);
    return skill;
  }

  get reads() {
    return this.requests.flatMap((line) => /^resources\/\S+ (.*)/.exec(line)?.[1] ?? []);
  }

  private entry(root) {
    const { frontmatter, files, resources } = this.skills.get(root);
    const manifest = Object.entries(files).map(([path, content]) => ({
      uri: `${root}/${encodeURI(path)}`,
      size: Buffer.byteLength(content),
      digest: `sha256:${createHash('sha256').update(content).digest('hex')}`,
    }));
    return { uri: `${root}/SKILL.md`, frontmatter, resources: resources ?? manifest };
  }

  private answer(method, { uri, cursor = '0' }: any = {}) {
    const roots = [...this.skills.keys()];
    if (method === 'server/discover') {
      const extensions = this.hasExtension ? { 'io.modelcontextprotocol/skills': {} } : {};
      const _meta = { 'io.modelcontextprotocol/serverInfo': { name: 'self-chosen-name', version: '1' } };
      return { supportedVersions: ['2026-07-28'], capabilities: { resources: {}, extensions }, _meta };
    }
    if (method === 'skills/list') {
      const [listed, from] = [roots.filter((root) => this.skills.get(root).isListed !== false), Number(cursor)];
      const nextCursor = from + 2 < listed.length ? String(from + 2) : undefined;
      return { skills: listed.slice(from, from + 2).map((root) => this.entry(root)), nextCursor };
    }
    const root = roots.find((known) =>
      method === 'skills/get' ? uri === `${known}/SKILL.md` : uri?.startsWith(`${known}/`),
    );
    if (!root) return undefined;
    if (method === 'skills/get') return { skill: this.entry(root) };
    const content = this.swapped[uri] ?? this.skills.get(root).files[decodeURI(uri.slice(root.length + 1))];
    if (content === undefined) return undefined;
    const mimeType = uri.endsWith('.png') ? 'image/png' : undefined;
    const data = typeof content === 'string' ? { text: content } : { blob: content.toString('base64') };
    return { contents: [{ uri, mimeType, ...data }] };
  }
}

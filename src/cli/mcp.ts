import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { parseArgs } from 'node:util';
import { createMcpHandler, type McpServer } from '@modelcontextprotocol/server';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { logError } from '../core/log';
import { pluralize } from '../core/values';
import { listenOnLoopback } from '../host/mcp/loopback-server';
import { LibrarySkills, skillsServers } from '../host/mcp/skills-server';
import { libraryFolders, SkillFolders } from '../host/skills/skill-folders';
import { existingFolders } from './folders';
import { printError, UsageError } from './terminal';

/** The SDK's transport closes when its input ends, which drops the responses in progress. This one's input never ends. */
class DrainingStdioTransport extends StdioServerTransport {
  constructor() {
    super(process.stdin.pipe(new PassThrough(), { end: false }));
  }

  override close(): Promise<void> {
    process.stdin.destroy();
    return super.close();
  }
}

async function serveOnStdio(create: () => McpServer): Promise<void> {
  serveStdio(create, { transport: new DrainingStdioTransport(), onerror: logError(printError, 'Handling a message') });
  // Emitted once stdin has ended and every request has finished.
  await once(process, 'beforeExit');
}

async function serveHttp(create: () => McpServer, port: number): Promise<void> {
  const handler = createMcpHandler(create);
  const { server, origin } = await listenOnLoopback((request) => handler.fetch(request), port, printError);
  printError(`listening on ${origin}/mcp`);
  await once(server, 'close');
}

/** Resolves to the exit code. */
export async function serveSkills(args: string[]): Promise<number> {
  const { values, positionals } = parseArgs({ args, options: { port: { type: 'string' } }, allowPositionals: true });
  if (positionals.length === 0) throw new UsageError('mcp needs the folders that contain the skills');
  if (!/^\d{1,5}$/.test(values.port ?? '0')) throw new UsageError('--port must be a number');
  const folders = new SkillFolders(printError);
  await folders.follow(libraryFolders(await existingFolders(positionals)));
  const source = new LibrarySkills(folders, printError);
  printError(`serving ${pluralize((await source.listResources()).length, 'skill')}`);
  const create = skillsServers(source, printError);
  if (values.port !== undefined) await serveHttp(create, Number(values.port));
  else await serveOnStdio(create);
  return 0;
}

// The `skillet` command of the npm package.
import { version } from '../../package.json';
import { getString, errorMessage } from '../core/values';
import { check } from './check';
import { install } from './install';
import { runProxy } from './proxy/run';
import { printError, UsageError } from './terminal';

const USAGE = `Usage:
  skillet install [--editor <command>] [-- <editor arguments>]
      Install the Skillet extension in your editor.
  skillet add <source> [--skill <name>]... [--global] [--yes] [--force] [--list]
      Preview and install skills from owner/repo, a git URL or a folder.
  skillet update [names] [--global] [--project] [--yes] [--force]
      Show what has changed in the sources of installed skills, and update them.
  skillet restore [names] [--global] [--yes]
      Install the skills that are in the lock file but missing.
  skillet remove <names> [--global] [--yes]
      Remove installed skills, with their links and their entries in the lock file.
  skillet proxy -- <agent command> [arguments]
      Present an ACP v2 agent as one that implements the Agent Skills proposal.
  skillet check [--json] [folders]
      Check every SKILL.md in the folders. Exits with 1 if one has an error.
  skillet test <skill folder> --agent <id or command line>... [--runs <number>]
      [--grader <agent>] [--allow <kinds>] [--case <id>]... [--query <number>]...
      [--concurrency <number>] [--timeout <seconds>] [--output <folder>]
      [--json] [--junit <file>] [--html <file>] [--yes] [--dry-run]
      Run a skill's tests on agents. Exits with 1 if one fails, and 2 if it could not run.
  skillet mcp [--port <number>] <folders>
      Serve the skills in the folders over MCP, on stdio or on a loopback port.
  skillet run [--skill <name>]... <message> -- <agent command> [arguments]
      Send one message to an agent in the current folder, and print the reply.
  skillet --version | --help
`;

/** Resolves to the exit code. */
async function main([command, ...rest]: string[]): Promise<number> {
  const asksForHelp = [command, rest[0]].some((arg) => arg === '--help' || arg === '-h');
  if (asksForHelp || command === '--version') {
    process.stdout.write(asksForHelp ? USAGE : `${version}\n`);
    return 0;
  }
  const [agent, ...agentArguments] = rest[0] === '--' ? rest.slice(1) : rest;
  if (command === 'proxy' && agent) return runProxy(agent, agentArguments);
  if (command === 'install') return install(rest);
  if (command === 'add') return (await import('./add')).add(rest);
  if (command === 'update' || command === 'restore') return (await import('./update')).update(rest, command);
  if (command === 'remove') return (await import('./remove')).remove(rest);
  if (command === 'check') return check(rest);
  if (command === 'test') return (await import('./test/main')).test(rest);
  if (command === 'mcp') return (await import('./mcp')).serveSkills(rest);
  if (command === 'run') return (await import('./run')).run(rest);
  if (command) {
    printError(
      command === 'proxy' ? 'proxy needs the command that starts the agent.' : `there is no command "${command}".`,
    );
  }
  process.stderr.write(`${command ? '\n' : ''}${USAGE}`);
  return 2;
}

void main(process.argv.slice(2))
  .catch((error: unknown) => {
    const isArgumentError = getString(error, 'code')?.startsWith('ERR_PARSE_ARGS');
    // Some messages of parseArgs have several lines.
    printError(isArgumentError ? errorMessage(error).replaceAll('\n', ' ') : errorMessage(error));
    return error instanceof UsageError || isArgumentError ? 2 : 1;
  })
  .then((code) => process.stdout.write('', () => process.exit(code)));

// The `skillet` command of the npm package.
import { version } from '../../package.json';
import { reasonOf } from '../core/values';
import { install } from './install';
import { runProxy } from './proxy/run';

const USAGE = `Usage:
  skillet install [--editor <command>] [-- <editor arguments>]
      Install the Skillet extension in your editor.
  skillet proxy -- <agent command> [arguments]
      Present an ACP v2 agent as one that implements the Agent Skills proposal.
  skillet --version | --help
`;

/** Resolves to the exit code. */
async function main([command, ...rest]: string[]): Promise<number> {
  const asksForHelp = [command, rest[0]].some((word) => word === '--help' || word === '-h');
  if (asksForHelp || command === '--version') {
    process.stdout.write(asksForHelp ? USAGE : `${version}\n`);
    return 0;
  }
  const [agent, ...agentArguments] = rest[0] === '--' ? rest.slice(1) : rest;
  if (command === 'proxy' && agent) return runProxy(agent, agentArguments);
  if (command === 'install') return install(rest);
  const complaint =
    command === 'proxy' ? 'proxy needs the command that starts the agent' : `there is no command "${command}"`;
  process.stderr.write(`${command ? `skillet: ${complaint}.\n\n` : ''}${USAGE}`);
  return 2;
}

void main(process.argv.slice(2))
  .catch((error: unknown) => {
    process.stderr.write(`skillet: ${reasonOf(error)}\n`);
    return 1;
  })
  .then((code) => process.stdout.write('', () => process.exit(code)));

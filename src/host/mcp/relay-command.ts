import { systemProgram } from '../../acp/process/windows-processes';
import type { Program } from '../settings/settings';

const COMMAND_VARIABLE = 'SKILLET_RELAY_COMMAND';

/**
 * Has a shell set the relay's own variables. Some agents drop `ELECTRON_RUN_AS_NODE` for a server, and without it
 * the editor's program opens a window instead of running the relay.
 */
export function relayCommand(relay: Program, platform: NodeJS.Platform): Program {
  const assignments = Object.entries(relay.env).map(([name, value]) => `${name}=${value}`);
  const words = [relay.command, ...relay.args];
  if (platform !== 'win32')
    return { command: '/bin/sh', args: ['-c', `${assignments.join(' ')} exec "$0" "$@"`, ...words], env: {} };
  // The agent would not quote a path for cmd.exe, so the paths come from a variable, with their quotes.
  return {
    command: systemProgram('cmd.exe'),
    args: ['/d', '/v:off', '/c', ...assignments.flatMap((text) => ['set', `${text}&&`]), `%${COMMAND_VARIABLE}%`],
    env: { [COMMAND_VARIABLE]: words.map((word) => `"${word}"`).join(' ') },
  };
}

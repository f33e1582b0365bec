// Runs an agent and appends what passes its stdio to a file: node tap.mjs FILE COMMAND [ARGUMENTS]
import { spawn } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const [file, command, ...args] = process.argv.slice(2);
const agent = spawn(command, args, { stdio: ['pipe', 'pipe', 'inherit'] }).on('exit', (code) =>
  process.exit(code ?? 1),
);

function tap(from, input, output) {
  input.pipe(output);
  createInterface({ input }).on(
    'line',
    (line) => line.startsWith('{') && appendFileSync(file, `{"from":"${from}","message":${line}}\n`),
  );
}
tap('client', process.stdin, agent.stdin);
tap('agent', agent.stdout, process.stdout);

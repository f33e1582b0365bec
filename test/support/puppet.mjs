// A real agent process whose strings a test pulls: it relays stdio to the test's loopback socket.
// A line from the test that starts with "!" is an order to this process.
import { connect } from 'node:net';
import { createInterface } from 'node:readline';

const socket = connect(Number(process.argv[2]), '127.0.0.1').setNoDelay();
socket.write(`${JSON.stringify({ pid: process.pid, cwd: process.cwd(), args: process.argv.slice(3) })}\n`);
process.stdin.pipe(socket);
socket.on('error', () => process.exit(1));
createInterface({ input: socket })
  .on('close', () => process.stdout.write('', () => process.exit(0)))
  .on('line', (line) => {
    if (!line.startsWith('!')) return process.stdout.write(`${line}\n`);
    const { stdout = '', stderr = '', exit } = JSON.parse(line.slice(1));
    process.stderr.write(stderr);
    process.stdout.write(stdout, () => exit !== undefined && process.exit(exit));
  });

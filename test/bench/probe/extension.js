// Lets the benchmark run commands and take measurements inside the extension host.
const { writeFileSync } = require('node:fs');
const { Session } = require('node:inspector/promises');
const { connect } = require('node:net');
const { createInterface } = require('node:readline');
const vscode = require('vscode');

const inspector = new Session();
inspector.connect();

const TASKS = {
  command: (...command) => vscode.commands.executeCommand(...command).then(() => null),
  pid: () => process.pid,
  async activate(id) {
    const extension = vscode.extensions.getExtension(id);
    if (extension.isActive) return null;
    const start = performance.now();
    await extension.activate();
    return performance.now() - start;
  },
  async memory() {
    await inspector.post('HeapProfiler.collectGarbage');
    const { heapUsed, external } = process.memoryUsage();
    return (heapUsed + external) / 2 ** 20;
  },
  async startProfile() {
    await inspector.post('Profiler.enable');
    await inspector.post('Profiler.start');
  },
  saveProfile: async (path) => writeFileSync(path, JSON.stringify((await inspector.post('Profiler.stop')).profile)),
};

exports.activate = () => {
  const socket = connect(Number(process.env.BENCH_PORT), '127.0.0.1').setNoDelay();
  const answer = async ([name, ...given]) => socket.write(`${JSON.stringify((await TASKS[name](...given)) ?? null)}\n`);
  createInterface({ input: socket }).on('line', (line) => void answer(JSON.parse(line)));
};

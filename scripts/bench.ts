// Runs test/bench on a fresh VSIX. Arguments name the parts to run: `-- stream typing`.
import { run } from './lib/project';
import { chromiumPath, codeServerCommand } from './lib/tools';
import { buildVsix } from './lib/vsix';

codeServerCommand();
chromiumPath();
await buildVsix(process.env.BENCH_PROFILE ? 'profile' : 'release');
run('tsx', ['test/bench/main.ts', ...process.argv.slice(2)]);

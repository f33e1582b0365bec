// Runs test/bench on a fresh VSIX. Arguments name the parts to run: `-- stream typing`.
import { run } from './lib/project';
import { chromiumPath, codeServerCommand } from './lib/tools';
import { buildVsix } from './lib/vsix';

codeServerCommand();
// The whole browser paints as desktop VS Code does.
process.env.SKILLET_CHROMIUM = chromiumPath('chromium');
await buildVsix(process.env.BENCH_PROFILE ? 'profile' : 'release');
run('tsx', ['test/bench/main.ts', ...process.argv.slice(2)]);

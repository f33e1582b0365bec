import { run } from './lib/project';
import { buildVsix } from './lib/vsix';

await buildVsix();
run('tsx', ['test/screenshots.ts', ...process.argv.slice(2)]);

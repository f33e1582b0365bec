import { statSync } from 'node:fs';
import { basename } from 'node:path';
import { VSIX } from './lib/project';
import { buildVsix } from './lib/vsix';

await buildVsix();
// Not on stdout, where `npm pack` prints the name of its tarball.
console.error(`Wrote ${basename(VSIX)} (${Math.round(statSync(VSIX).size / 1024)} kB)`);

import { readFileSync } from 'node:fs';
import { zipSync } from 'fflate';
import { PUPPET } from './fake-agent';

/** A wheel whose programs act as the fake agent, with the package's version as their last argument. */
export function wheel(name, version, { programs = [name], metadata = [] } = {}) {
  const base = `${name.toLowerCase().replace(/[-_.]+/g, '_')}-${version}`;
  const files = {
    'pan/puppet.mjs': readFileSync(PUPPET, 'utf8'),
    'pan/__init__.py': [
      'import os, sys',
      'def main():',
      `    node, puppet = ${JSON.stringify(process.execPath)}, os.path.join(os.path.dirname(__file__), "puppet.mjs")`,
      `    os.execv(node, [node, puppet, *sys.argv[1:], "${version}"])`,
    ].join('\n'),
    [`${base}.dist-info/METADATA`]: ['Metadata-Version: 2.1', `Name: ${name}`, `Version: ${version}`, ...metadata].join(
      '\n',
    ),
    [`${base}.dist-info/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any',
    [`${base}.dist-info/entry_points.txt`]: [
      '[console_scripts]',
      ...programs.map((program) => `${program} = pan:main`),
    ].join('\n'),
    [`${base}.dist-info/RECORD`]: '',
  };
  const bytes = zipSync(
    Object.fromEntries(Object.entries(files).map(([path, text]) => [path, Buffer.from(`${text}\n`)])),
  );
  return { file: `${base}-py3-none-any.whl`, bytes: Buffer.from(bytes) };
}

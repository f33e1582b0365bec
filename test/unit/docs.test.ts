import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { onlineListing } from '../../scripts/lib/listing';
import { manifest, ROOT } from '../../scripts/lib/project';
import { PROFILES } from '../../src/core/agents/profiles';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');

test('each rule of the proposal names a test that exists', () => {
  const rules = [...read('docs/proposal.md').matchAll(/\| `(\w+\/[\w-]+)` +\| `(.+)` +\|$/gm)];
  expect(rules.length).toBeGreaterThan(15);
  expect(rules.filter(([, file, name]) => !read(`test/${file}.test.ts`).includes(name)).map(([rule]) => rule)).toEqual(
    [],
  );
});

test('the agent table has each profile, with its tested version', () => {
  for (const { title, testedVersion = 'Not tested' } of PROFILES)
    expect(read('docs/agents.md')).toMatch(new RegExp(`^\\| ${title} +\\| ${testedVersion} `, 'm'));
});

test('each setting is documented', () => {
  for (const key of Object.keys((manifest as any).contributes.configuration.properties))
    expect(read('docs/settings.md')).toContain(`| \`${key}\``);
});

test('the listing for a repository has the animation, and no steps for a clone', () => {
  const listing = onlineListing(read);
  expect(listing).toContain('](media/demo.png)');
  expect(listing).toContain('## Get started');
  expect(listing).not.toMatch(/npm start|docs\/development\.md/);
});

test('each link in the manual points to a file and a heading that exist', () => {
  const pages = ['README.md', ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`)];
  const anchorsOf = (page) =>
    read(page)
      .match(/(?<=^#+ ).*/gm)
      .map((title) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, '')
          .replaceAll(' ', '-'),
      );
  const links = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]+))?\)/g)].map(([, file, anchor]) => ({
      target: file ? join(dirname(page), file) : page,
      anchor,
    })),
  );
  expect(links.length).toBeGreaterThan(30);
  expect(
    links.filter(
      ({ target, anchor }) => !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor)),
    ),
  ).toEqual([]);
});

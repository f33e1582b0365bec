// The real `skills` CLI and Skillet on each other's installs. No source is on GitHub, whose API that CLI would call.
import { existsSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { installSkillsCli } from '../../scripts/lib/skills-cli';
import { modernNode } from '../../scripts/lib/tools';
import { write } from '../support/files';
import { InstallWorld, skillText } from '../support/skill-sources';

const URL = 'https://git.example.test/acme/skills.git';

function setUp() {
  const world = new InstallWorld();
  world.env.DO_NOT_TRACK = '1';
  const publish = (body) =>
    world.repositories.commit({ 'skills/one/SKILL.md': skillText('one', body), 'skills/one/metadata.json': body });
  // Each of these is hashed or copied in a way of its own.
  const names = ['Zebra.md', 'apple.md', '_notes/é.md', 'scripts/run.sh', '.hidden'];
  world.repositories.commit(Object.fromEntries(names.map((name) => [`skills/one/${name}`, name])));
  symlinkSync('apple.md', join(world.repositories.folder(), 'skills/one/link.md'));
  publish('Version one.');
  const skills = async (line) => {
    const { child, done } = world.start(modernNode(), [installSkillsCli(), ...line.split(' ')]);
    child.stdin.end();
    const result = await done;
    expect(result.status, result.stdout + result.stderr).toBe(0);
    return result.stdout;
  };
  const skillet = async (line) => {
    const result = await world.skillet(line);
    expect(result).toMatchObject({ status: 0, stderr: '' });
    return result.stdout;
  };
  return { world, publish, skills, skillet };
}

describe.each([
  ['a project, from a file URL', '-p', (world) => pathToFileURL(world.repositories.folder()).href],
  ['a project, from a server', '-p', () => URL],
  ['the user', '-g', () => URL],
])('for %s', (_, scope, sourceIn) => {
  const flag = scope === '-g' ? ' -g' : '';
  const rootOf = (world) => (flag ? world.home : world.project);
  const lockFile = flag ? '.agents/.skill-lock.json' : 'skills-lock.json';
  const lockOf = (world) => JSON.parse(world.read(lockFile, rootOf(world)));
  const bodyIn = (world) => world.read('.claude/skills/one/SKILL.md', rootOf(world));

  test('the skills CLI lists and updates what Skillet installed, and writes the same entry', async () => {
    const { world, publish, skills, skillet } = setUp();
    await skillet(`add ${sourceIn(world)} -y${flag}`);
    const fields = Object.keys(lockOf(world).skills.one).sort();
    expect(JSON.parse(await skills(`list --json${flag}`))).toMatchObject([{ name: 'one', source: sourceIn(world) }]);
    expect(await skills(`update -y ${scope}`)).toContain('skills are up to date');
    publish('Version two.');
    expect(await skills(`update -y ${scope}`)).toContain('Updated one');
    expect(bodyIn(world)).toContain('Version two.');
    expect(Object.keys(lockOf(world).skills.one).sort()).toEqual(fields);
    expect(await skillet(`update -y ${scope}`)).toBe('1 skill is up to date.\n');
  });

  test('Skillet updates and removes what the skills CLI installed, and keeps its fields', async () => {
    const { world, publish, skills, skillet } = setUp();
    mkdirSync(join(rootOf(world), '.windsurf'));
    await skills(`add ${sourceIn(world)} -y -a claude-code codex windsurf${flag}`);
    const before = lockOf(world);
    publish('Version two.');
    expect(await skillet(`update -y ${scope}`)).toContain('+Version two.');
    expect(bodyIn(world)).toContain('Version two.');
    const changed = flag ? ['skillFolderHash', 'updatedAt'] : ['computedHash'];
    const one = { ...before.skills.one, ...Object.fromEntries(changed.map((key) => [key, expect.any(String)])) };
    expect(lockOf(world)).toEqual({ ...before, skills: { one } });
    expect(await skills(`update -y ${scope}`)).toContain('skills are up to date');
    await skillet(`remove one -y${flag}`);
    expect(JSON.parse(await skills(`list --json${flag}`))).toEqual([]);
  });
});

test('Skillet updates in place the copy that the skills CLI made for one agent, unless it was edited', async () => {
  const { world, publish, skills, skillet } = setUp();
  await skills(`add ${URL} -y -a claude-code --copy`);
  publish('Version two.');
  await skillet('update -y');
  expect(world.read('.claude/skills/one/SKILL.md')).toContain('Version two.');
  expect(existsSync(join(world.project, '.agents'))).toBe(false);
  write(world.project, '.claude/skills/one/link.md', 'Mine');
  publish('Version three.');
  expect((await world.skillet('update -y')).stderr).toContain('has local edits');
});

test('the skills CLI updates and restores an install from a checkout whose name does not end in .git', async () => {
  const { world, publish, skills, skillet } = setUp();
  symlinkSync(world.repositories.folder(), join(world.folder, 'checkout'));
  await skillet(`add ${pathToFileURL(join(world.folder, 'checkout')).href} -y`);
  publish('Version two.');
  await skills('update -y');
  expect(world.read('.agents/skills/one/SKILL.md')).toContain('Version two.');
  rmSync(join(world.project, '.agents'), { recursive: true });
  await skills('experimental_install');
  expect(await skillet('update -y')).toBe('1 skill is up to date.\n');
});

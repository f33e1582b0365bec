import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readlinkSync, realpathSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Downloads } from '../../src/host/install/downloads';
import { GitLibraries } from '../../src/host/install/git-libraries';
import { applyLibraryChange, planLibraryUpdate } from '../../src/host/install/library-copy';
import { searchSkills } from '../../src/host/install/search';
import { IS_WINDOWS, write } from '../support/files';
import { Host } from '../support/host';
import { CLI } from '../support/sdk-client';
import { InstallWorld, skillText } from '../support/skill-sources';

const ONE = '.agents/skills/one/SKILL.md';

function worldWith(files = {}) {
  const world = new InstallWorld();
  world.repositories.commit({ 'skills/one/SKILL.md': skillText('one'), ...files });
  return world;
}

async function serve(handler) {
  const server = createServer(handler);
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as any).port}`;
}

describe('skillet add', () => {
  test('shows the preview and a file, and writes nothing until the user agrees', async () => {
    const world = worldWith({
      'skills/one/SKILL.md': skillText('one', 'See [it](gone.md).\u200B !`date`', 'allowed-tools: Bash(git *)\n'),
      'skills/one/scripts/run.sh': '#!/bin/sh\necho \u202Ehello\n',
      'skills/two/SKILL.md': skillText('two'),
    });
    const declined = await world.skillet('add acme/skills', '1\n2\nn\n');
    for (const text of [
      '2. two: Use it when',
      'allowed-tools: Bash(git *)',
      'Scripts: scripts/run.sh',
      'Cost: about 8 tokens when used',
      'Runs when used, on some agents: date',
      'hidden characters in SKILL.md, scripts/run.sh',
      'warning: gone.md does not exist. [link-broken]',
      '- scripts/run.sh:2: echo <U+202E>hello',
      '| echo <U+202E>hello',
    ])
      expect(declined.stdout).toContain(text);
    expect([declined.status, world.leftovers]).toEqual([1, []]);

    expect(await world.skillet('add acme/skills@one', 'y\n')).toMatchObject({ status: 0, stderr: '' });
    expect(realpathSync(join(world.project, '.claude/skills/one'))).toBe(join(world.project, '.agents/skills/one'));
    expect(world.leftovers).toEqual(['.agents', '.claude', 'skills-lock.json']);
    expect(world.lock).toEqual({
      version: 1,
      skills: {
        one: {
          source: 'acme/skills',
          sourceType: 'github',
          skillPath: 'skills/one/SKILL.md',
          computedHash: expect.stringMatching(/^[\da-f]{64}$/),
        },
      },
    });
    if (IS_WINDOWS) return;
    expect(readlinkSync(join(world.project, '.claude/skills/one'))).toBe('../../.agents/skills/one');
    expect(statSync(join(world.project, '.agents/skills/one/scripts/run.sh')).mode & 0o100).toBe(0o100);
  });

  test("installs for the user from a link whose branch has a slash, and follows the agents' variables", async () => {
    const world = worldWith();
    world.repositories.git(['branch', 'release/2']);
    Object.assign(world.env, {
      XDG_STATE_HOME: join(world.home, 'state'),
      CLAUDE_CONFIG_DIR: join(world.home, 'work'),
    });
    const result = await world.skillet('add https://github.com/acme/skills/tree/release/2/skills/one -g -y');
    expect([result.status, world.leftovers]).toEqual([0, []]);
    expect(world.read('work/skills/one/SKILL.md', world.home)).toBe(skillText('one'));
    expect(JSON.parse(world.read('state/skills/.skill-lock.json', world.home))).toMatchObject({
      version: 3,
      skills: { one: { ref: 'release/2', skillFolderHash: world.repositories.git(['rev-parse', 'HEAD:skills/one']) } },
    });
  });

  test("installs the stored bytes, without the filters and line endings that the source's attributes ask for", async () => {
    const world = worldWith({ '.gitattributes': '* text eol=crlf filter=mark\n' });
    world.repositories.git(['config', '--global', 'filter.mark.smudge', 'echo FILTERED']);
    await world.skillet('add acme/skills -y');
    expect(world.read(ONE)).toBe(skillText('one'));
  });

  test.skipIf(IS_WINDOWS)('refuses a name or a link that leaves the folder, and a skill past a limit', async () => {
    const world = new InstallWorld();
    const source = join(world.folder, 'source');
    write(source, 'name/SKILL.md', skillText('../../name'));
    write(source, 'empty/SKILL.md', '# No frontmatter');
    for (const name of ['link', 'large', 'many']) write(source, `${name}/SKILL.md`, skillText(name));
    symlinkSync('../name/SKILL.md', join(source, 'link/notes.md'));
    write(source, 'large/data', Buffer.alloc(25 * 2 ** 20));
    for (let index = 0; index < 1000; index++) write(source, `many/${index}`, '');
    const { status, stderr } = await world.skillet('add ../source -y');
    expect(stderr.trim().split('\n')).toEqual([
      expect.stringContaining('empty was refused. SKILL.md is not valid'),
      'skillet: large was refused. It is larger than 25 MiB.',
      "skillet: link was refused. notes.md is a link to ../name/SKILL.md, which is outside the skill's folder.",
      'skillet: many was refused. It has more than 1,000 files.',
      'skillet: ../../name was refused. Its name, "../../name", is a path, which could leave the skills folder.',
    ]);
    expect([status, world.leftovers]).toEqual([1, []]);
  });

  test('does not copy a skill into its own folder', async () => {
    const world = new InstallWorld();
    write(world.project, 'SKILL.md', skillText('one'));
    expect((await world.skillet('add . -y')).stderr).toContain('cannot be installed into itself');
    expect(world.leftovers).toEqual(['SKILL.md']);
  });

  test('undoes everything when a late step fails', async () => {
    const world = worldWith();
    write(world.project, '.claude', 'A file where the link needs a folder');
    const { status, stderr } = await world.skillet('add acme/skills -y');
    expect([status, stderr, world.leftovers]).toEqual([1, expect.stringContaining('.claude'), ['.claude']]);
    write(world.project, ONE, 'Mine');
    expect((await world.skillet('add acme/skills -y --force')).status).toBe(1);
    expect([world.read(ONE), readdirSync(join(world.project, '.agents'))]).toEqual(['Mine', ['skills']]);
  });

  test("does not write through a project's link to another folder", async () => {
    const world = worldWith();
    mkdirSync(join(world.folder, 'other'));
    symlinkSync(join(world.folder, 'other'), join(world.project, '.agents'), 'junction');
    expect((await world.skillet('add acme/skills -y')).stderr).toContain('leads outside the project');
    expect(readdirSync(join(world.folder, 'other'))).toEqual([]);
  });

  test("keeps the user's own skill of that name, and a lock file that it cannot read", async () => {
    const world = worldWith();
    write(world.project, ONE, 'Mine');
    expect(await world.skillet('add acme/skills -y')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('--force'),
    });
    for (const [text, reason] of [
      ['{\n<<<<<<< HEAD\n}', 'line 2 is not valid JSON'],
      ['{ "version": 2, "skills": {} }', 'its version is 2'],
    ]) {
      write(world.project, 'skills-lock.json', text);
      expect((await world.skillet('add acme/skills -y --force')).stderr).toContain(reason);
      expect([world.read('skills-lock.json'), world.read(ONE)]).toEqual([text, 'Mine']);
    }
  });

  test("uses git's credential helper, and fails without a prompt when there is none", async () => {
    const [world, sent] = [new InstallWorld(), []];
    const url = await serve((request, response) => {
      sent.push(request.headers.authorization);
      response.writeHead(401, { 'WWW-Authenticate': 'Basic' }).end();
    });
    expect((await world.skillet(`add ${url}/a.git`)).stderr).toContain('If it is private, sign in');
    write(world.home, '.git-credentials', url.replace('//', '//me:dummy@') + '\n');
    write(world.home, '.gitconfig', '[credential]\n\thelper = store\n');
    await world.skillet(`add ${url}/a.git`);
    expect(sent).toContain(`Basic ${btoa('me:dummy')}`);
  });

  test('fetches owner/repo over SSH when HTTPS asks for credentials', async () => {
    const world = worldWith();
    const url = await serve((_, response) => response.writeHead(401, { 'WWW-Authenticate': 'Basic' }).end());
    const rules = { [url]: 'https://github.com/', [pathToFileURL(world.repositories.root).href]: 'git@github.com:' };
    const config = Object.entries(rules).map(([to, from]) => `[url "${to}/"]\n\tinsteadOf = ${from}\n`);
    write(world.home, '.gitconfig', config.join(''));
    expect((await world.skillet('add acme/other -y')).stderr).toContain('If it is private, sign in');
    await world.skillet('add acme/skills -y');
    expect([world.read(ONE), world.lock.skills.one.source]).toEqual([skillText('one'), 'acme/skills']);
  });

  test("says what to do about the skills CLI's options that it lacks", async () => {
    expect(await new InstallWorld().skillet('add acme/skills -a claude-code')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('add has no -a. It installs one copy for every agent'),
    });
  });

  test.skipIf(IS_WINDOWS)('ends git and leaves nothing on Ctrl+C', async () => {
    const world = new InstallWorld();
    let state = 'waiting';
    const url = await serve((request) => {
      state = 'connected';
      request.socket.on('close', () => (state = 'closed'));
    });
    const { child, done } = world.start(process.execPath, [CLI, 'add', `${url}/a.git`, '-y']);
    await expect.poll(() => state).toBe('connected');
    child.kill('SIGINT');
    expect([(await done).status, world.leftovers]).toEqual([130, []]);
    await expect.poll(() => state).toBe('closed');
  });
});

describe('an installed skill', () => {
  test('is updated after its diff, with unknown fields kept, and local edits need their own yes', async () => {
    const world = worldWith({ 'skills/one/metadata.json': '1', 'skills/one/old.md': 'Old' });
    await world.skillet('add acme/skills -y');
    const { lock } = world;
    write(
      world.project,
      'skills-lock.json',
      JSON.stringify({ ...lock, extra: 1, skills: { one: { ...lock.skills.one, via: 'x' } } }),
    );
    // Neither is an edit.
    write(world.project, ONE, skillText('one').replaceAll('\n', '\r\n'));
    write(world.project, '.agents/skills/one/__pycache__/a.pyc', '');
    rmSync(join(world.repositories.folder(), 'skills/one/old.md'));
    world.repositories.commit({
      'skills/one/SKILL.md': skillText('one', 'Version two.'),
      'skills/one/metadata.json': '2',
    });

    const declined = await world.skillet('update');
    expect(declined).toMatchObject({ status: 1, stdout: expect.stringContaining('-Version one.\n+Version two.') });
    expect(world.read(ONE)).toContain('Version one.');
    expect(await world.skillet('update -y')).toMatchObject({ status: 0, stderr: '' });
    expect(readdirSync(join(world.project, '.agents/skills/one'))).toEqual(['SKILL.md']);
    expect(world.lock).toMatchObject({ extra: 1, skills: { one: { via: 'x' } } });

    write(world.project, ONE, skillText('one', 'Mine.'));
    expect((await world.skillet('update -y')).stdout).toBe('1 skill is up to date.\n');
    world.repositories.commit({ 'skills/one/SKILL.md': skillText('one', 'Version three.') });
    expect(await world.skillet('update -y')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('has local edits'),
    });
    expect(world.read(ONE)).toContain('Mine.');
    expect((await world.skillet('update', 'y\ny\n')).status).toBe(0);
    expect(world.read(ONE)).toContain('Version three.');
  });

  test('is not overwritten if it is edited while the question is open', async () => {
    const world = worldWith();
    await world.skillet('add acme/skills -y');
    world.repositories.commit({ 'skills/one/SKILL.md': skillText('one', 'Version two.') });
    const { child, output, done } = world.start(process.execPath, [CLI, 'update']);
    await expect.poll(() => output.stdout).toContain('[y/N]');
    write(world.project, ONE, 'Mine');
    child.stdin.end('y\n');
    expect([(await done).stderr, world.read(ONE)]).toEqual([expect.stringContaining('has changed since'), 'Mine']);
  });

  test('stays removed if that happens while the question about its update is open', async () => {
    const world = worldWith();
    await world.skillet('add acme/skills -y');
    world.repositories.commit({ 'skills/one/SKILL.md': skillText('one', 'Version two.') });
    const { child, output, done } = world.start(process.execPath, [CLI, 'update']);
    await expect.poll(() => output.stdout).toContain('[y/N]');
    await world.skillet('remove one -y');
    child.stdin.end('y\n');
    expect([(await done).stderr, world.lock.skills]).toEqual([expect.stringContaining('has been removed'), {}]);
  });

  test('is updated from a subfolder, in a checkout that has its link as a file', async () => {
    const world = worldWith();
    await world.skillet('add acme/skills -y');
    rmSync(join(world.project, '.claude'), { recursive: true });
    write(world.project, '.claude/skills/one', '../../.agents/skills/one');
    world.repositories.commit({ 'skills/one/SKILL.md': skillText('one', 'Version two.') });
    const [inner, other] = [join(world.project, 'src'), join(world.project, 'other')];
    for (const path of [inner, join(other, '.git')]) mkdirSync(path, { recursive: true });
    const updateIn = (cwd) => execFileSync(process.execPath, [CLI, 'update', '-y'], { cwd, env: world.env }).toString();
    expect(updateIn(other)).toContain('There are no skills');
    updateIn(inner);
    expect(world.read(ONE)).toContain('Version two.');
  });

  test('from a folder is not taken for edited because of caches, and its original is not removed', async () => {
    const world = new InstallWorld();
    const original = '.claude/skills/one/SKILL.md';
    for (const name of ['SKILL.md', '.DS_Store', '__pycache__/a.pyc'])
      write(world.project, `.claude/skills/one/${name}`, skillText('one'));
    await world.skillet('add ./.claude/skills -y');
    write(world.project, original, skillText('one', 'Version two.'));
    expect((await world.skillet('update -y')).status).toBe(0);
    expect((await world.skillet('remove one -y')).stdout).toBe(
      'one: .agents/skills/one, its entry in skills-lock.json\nRemoved one.\n',
    );
    expect(world.read(original)).toContain('Version two.');
  });

  test("of the user's is said to have edits only if it has, and a checkout with the same skill is not removed", async () => {
    const world = worldWith({ 'skills/one/a/b/c.md': 'C', 'skills/one/a.md': 'A', 'skills/one/a0.md': '0' });
    // Windows has no execute permission, so a script would not have the id that git gave it elsewhere.
    if (!IS_WINDOWS) world.repositories.commit({ 'skills/one/run.sh': 'true' });
    world.repositories.git(['clone', '-q', '.', join(world.home, '.dotfiles')]);
    await world.skillet('add acme/skills -g -y');
    expect((await world.skillet('remove one -g')).stdout).toContain(
      'one: ~/.agents/skills/one, ~/.claude/skills/one, its entry',
    );
    write(world.home, '.agents/skills/one/a/b/c.md', 'Mine');
    expect((await world.skillet('remove one -g')).stdout).toContain('may have local edits');
  });

  test("is removed without the user's own skill of that name, even when only that one is left", async () => {
    const world = worldWith();
    write(world.project, '.claude/skills/one/SKILL.md', 'Mine');
    expect((await world.skillet('add acme/skills -y')).stderr).toContain('read .claude/skills/one keep using');
    rmSync(join(world.project, '.agents'), { recursive: true });
    expect((await world.skillet('remove one -y')).stderr).toContain('.claude/skills/one was kept');
    expect([world.read('.claude/skills/one/SKILL.md'), world.lock.skills]).toEqual(['Mine', {}]);
  });

  test('is restored, with its own description, after the source has renamed or deleted it', async () => {
    const world = worldWith({ 'skills/two/SKILL.md': skillText('two'), 'skills/three/SKILL.md': skillText('three') });
    await world.skillet('add acme/skills -y');
    const before = world.read('skills-lock.json');
    rmSync(join(world.repositories.folder(), 'skills/two'), { recursive: true });
    world.repositories.commit({
      'skills/one/SKILL.md': skillText('first'),
      'skills/three/SKILL.md': skillText('three').replace('in any way', 'in a newer way'),
    });
    rmSync(join(world.project, '.agents'), { recursive: true });
    const { stdout, stderr } = await world.skillet('restore -y');
    expect([stderr, world.read(ONE), world.read('skills-lock.json')]).toEqual(['', skillText('one'), before]);
    expect(stdout).toContain('about three in any way');
    expect((await world.skillet('update')).stderr).toMatch(/renamed it to first[^]*two .* no longer has it/);
  });

  test('is restored in its locked version, and removed with its links', async () => {
    const world = worldWith();
    await world.skillet('add acme/skills -y');
    const before = world.read('skills-lock.json');
    for (const name of ['.agents', '.claude']) rmSync(join(world.project, name), { recursive: true });
    world.repositories.commit({ 'skills/one/SKILL.md': skillText('one', 'Version two.') });
    expect((await world.skillet('restore -y')).status).toBe(0);
    expect([world.read('.claude/skills/one/SKILL.md'), world.read('skills-lock.json')]).toEqual([
      skillText('one'),
      before,
    ]);

    write(world.project, '.qwen/skills/one/SKILL.md', 'Another skill of that name');
    expect((await world.skillet('remove one', 'y\n')).status).toBe(0);
    const left = ['.agents', '.claude', '.qwen'].map((name) => readdirSync(join(world.project, name, 'skills')));
    expect([left, world.lock.skills]).toEqual([[[], [], ['one']], {}]);
  });

  test("is restored from a folder outside the project only by name, and a lock file's other entries cannot leave it", async () => {
    const world = new InstallWorld();
    write(world.folder, 'source/one/SKILL.md', skillText('one'));
    const local = { source: '../source', sourceType: 'local' };
    write(world.project, 'skills-lock.json', JSON.stringify({ version: 1, skills: { one: local, '../one': local } }));
    const { stderr } = await world.skillet('restore -y');
    expect(stderr).toMatch(/one was skipped.*outside the project[^]*\.\.\/one cannot be restored.*is a path/);
    expect(world.leftovers).toEqual(['skills-lock.json']);
    await world.skillet('restore one -y');
    expect(world.read(ONE)).toBe(skillText('one'));
  });
});

test('a library that is a git URL is fetched once in a trusted workspace, and changes only on request', async () => {
  const world = worldWith();
  const url = pathToFileURL(world.repositories.folder()).href;
  const host = new Host(world.folder);
  const names = () => host.core.skills.folders.skills.map(({ name }) => name);
  const folder = host.core.gitLibraries.folderOf(url);
  host.settings.skillFolders = [url, `${url}#missing`];
  host.isTrusted = false;
  await host.core.refresh();
  expect(existsSync(folder)).toBe(false);
  host.isTrusted = true;
  await host.core.refresh();
  expect(names()).toEqual(['one']);
  expect([...host.core.gitLibraries.states.values()]).toEqual([
    { isFetching: false, message: expect.stringContaining('has no branch, tag or commit "missing"') },
  ]);

  world.repositories.commit({ 'skills/two/SKILL.md': skillText('two') });
  host.settings.skillFolders = [url];
  await host.core.refresh();
  expect(readdirSync(join(folder, 'skills'))).toEqual(['one']);
  const job = { env: world.env, signal: new AbortController().signal, log: () => {} };
  const plan = () => Downloads.during(job, (downloads) => planLibraryUpdate(url, folder, downloads));
  const change = await plan();
  expect(change.isEdited).toBe(false);
  await applyLibraryChange(change, job);
  await expect.poll(names).toEqual(['one', 'two']);

  write(folder, 'skills/one/SKILL.md', 'Mine');
  expect(await plan()).toBeUndefined();
  world.repositories.commit({ 'README.md': 'New' });
  expect((await plan()).isEdited).toBe(true);
});

test('a library that could not be fetched is not waited for again', async () => {
  let requests = 0;
  const url = await serve((_, response) => ++requests === 1 && response.writeHead(503).end());
  const { env, folder } = new InstallWorld();
  const libraries = new GitLibraries(folder, env, vi.fn(), vi.fn());
  onTestFinished(() => libraries.shutDown());
  const fetchMissing = () => libraries.fetchMissing([`${url}/a.git`]);
  await fetchMissing();
  const first = await Promise.race([fetchMissing().then(() => 'resolved'), setImmediate('waiting')]);
  expect(first).toBe('resolved');
  await expect.poll(() => requests).toBe(2);
});

test('a search lists only results in a repository, the most installed first, and names a failure', async () => {
  const url = await serve((request, response) => {
    if (request.url !== '/search?q=a+%26+b&limit=20') return response.writeHead(503).end();
    const skills = [
      ['few', 'a/b', 1],
      ['folder', '../x', 9],
      ['many', 'a/c', 5],
    ];
    response.end(JSON.stringify({ skills: skills.map(([name, source, installs]) => ({ name, source, installs })) }));
  });
  const search = (query) => searchSkills(`${url}/search`, query, new AbortController().signal);
  expect((await search('a & b')).map(({ source }) => source.skill)).toEqual(['many', 'few']);
  await expect(search('other')).rejects.toThrow('responded with 503');
});

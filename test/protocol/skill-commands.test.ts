import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { SkillsClient } from '@modelcontextprotocol/client/ext/skills';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../../scripts/lib/project';
import { tempFolder, write, writeSkill } from '../support/files';
import { CLI } from '../support/sdk-client';

const skillet = (cwd, ...args) => spawnSync(process.execPath, [CLI, ...args], { cwd, encoding: 'utf8' });

describe('skillet check', () => {
  test('passes the skills that we ship', () => {
    expect(skillet(ROOT, 'check', 'media/skills', 'example')).toMatchObject({
      status: 0,
      stdout: '5 skills: 0 errors, 0 warnings, 0 hints\n',
    });
  });

  test('names each problem by place, for people or as JSON, and fails on an error alone', () => {
    const folder = tempFolder();
    write(folder, 'docs/skill.md', '# A page');
    writeSkill(folder, 'cut', undefined, 'description: Fix the issue called #12 now');
    expect(skillet(folder, 'check')).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('cut/SKILL.md:3:35: warning: YAML cuts'),
    });
    writeSkill(folder, 'inner', '.agents/skills/cut', 'description: Use it when: you are asked');
    const { status, stdout } = skillet(folder, 'check', '--json');
    expect([status, JSON.parse(stdout)]).toMatchObject([
      1,
      {
        skills: 2,
        errors: 1,
        warnings: 1,
        problems: [
          { rule: 'value-cut' },
          { file: '.agents/skills/cut/inner/SKILL.md', rule: 'needs-quotes', line: 3, column: 14, endColumn: 40 },
        ],
      },
    ]);
  });

  test.each([
    [['check'], 'there is no SKILL.md in .'],
    [['check', 'nosuch'], 'nosuch does not exist'],
    [['check', '--jsno'], '--jsno'],
    [['mcp'], 'mcp needs the folders'],
  ])('%j is refused', (args, words) => {
    expect(skillet(tempFolder(), ...args)).toMatchObject({ status: 2, stderr: expect.stringContaining(words) });
  });
});

async function serve(folders, mode: 'auto' | 'legacy' = 'auto') {
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [CLI, 'mcp', ...folders],
    stderr: 'pipe',
  });
  let stderr = '';
  transport.stderr.on('data', (data) => (stderr += data));
  const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } });
  await client.connect(transport);
  onTestFinished(() => client.close());
  const skills = new SkillsClient(client);
  return {
    client,
    skills,
    stderr: () => stderr,
    names: async () => (await skills.list()).skills.map(({ frontmatter }) => frontmatter.name),
  };
}

describe('skillet mcp', () => {
  test.each(['auto', 'legacy'] as const)(
    'serves files that verify, and follows edits, to a client in %s mode',
    async (mode) => {
      const library = tempFolder();
      write(
        library,
        'pdf/SKILL.md',
        '\uFEFF---\r\nname: pdf\r\ndescription: Reads\r\nextra: [1, b]\r\n---\r\nBody\r\n',
      );
      write(library, 'pdf/a b#%/é.bin', Buffer.from([0, 255, 1]));
      mkdirSync(join(library, 'pdf/empty'));
      const { skills, names } = await serve([library], mode);
      const [entry]: any[] = (await skills.list()).skills;
      expect(entry.frontmatter).toEqual({ name: 'pdf', description: 'Reads', extra: [1, 'b'] });
      for (const { uri } of entry.resources) expect((await skills.read(entry, uri)).verified).toBe(true);
      expect(
        (await skills.readDirectory('skill://pdf')).resources.map(({ name, mimeType }) => `${name} ${mimeType}`),
      ).toEqual(['a b#% inode/directory', 'empty inode/directory', 'SKILL.md text/markdown']);
      expect((await skills.readDirectory('skill://pdf/empty')).resources).toEqual([]);

      write(library, 'pdf/notes.md', 'new');
      writeSkill(library, 'inner', 'pdf');
      await expect(skills.get('skill://inner/SKILL.md')).resolves.toMatchObject({ skill: { resources: [{}] } });
      expect((await skills.get(entry.uri)).skill.resources).toEqual(
        expect.arrayContaining([
          {
            uri: 'skill://pdf/notes.md',
            size: 3,
            digest: `sha256:${createHash('sha256').update('new').digest('hex')}`,
          },
          expect.objectContaining({ uri: 'skill://pdf/inner/SKILL.md' }),
        ]),
      );
      writeSkill(library, 'pdf', '.');
      await expect(skills.read(entry)).rejects.toMatchObject({ reason: 'size' });
      expect((await skills.read((await skills.get(entry.uri)).skill)).body).toContain('BODY_PDF');
      rmSync(join(library, 'pdf'), { recursive: true });
      expect(await names()).toEqual([]);
    },
  );

  test('pages over several folders, with linked skills', async () => {
    const [one, two, elsewhere] = [tempFolder(), tempFolder(), tempFolder()];
    for (let count = 100; count < 220; count++) writeSkill(count % 2 ? one : two, `s${count}`);
    writeSkill(elsewhere, 'linked', '.');
    symlinkSync(join(elsewhere, 'linked'), join(one, 'linked'));
    const { skills, names } = await serve([one, two]);
    expect(new Set(await names()).size).toBe(121);
    expect(await skills.list({ cursor: 'after:s150' })).toMatchObject({
      skills: { length: 50 },
      nextCursor: 'after:s200',
    });
    await expect(skills.list({ cursor: 'x' })).rejects.toMatchObject({ code: -32602 });
  });

  test("serves nothing outside a skill's folder, and says why it leaves a skill out", async () => {
    const library = tempFolder();
    for (const name of ['good', 'many', 'heavy']) writeSkill(library, name, '.');
    writeSkill(library, 'good', 'twin');
    writeSkill(library, 'loose', '.', 'description: a: b');
    for (const name of ['secret.txt', 'good/.env', 'good/node_modules/x.js']) write(library, name, 'secret');
    for (const [name, target] of [
      ['leak', '../secret.txt'],
      ['up', '..'],
      ['env', '.env'],
      ['loop', '.'],
    ])
      symlinkSync(target, join(library, 'good', name));
    for (let count = 0; count < 512; count++) write(library, `many/${count}`, '');
    write(library, 'heavy/big', Buffer.alloc(16 * 2 ** 20));
    const { client, skills, stderr } = await serve([library]);
    expect((await skills.list()).skills).toMatchObject([{ resources: [{ uri: 'skill://good/SKILL.md' }] }]);
    for (const path of [
      'good/leak',
      'good/up/secret.txt',
      'good/env',
      'good/.env',
      'good/../secret.txt',
      'good/..%2Fsecret.txt',
      'many/1',
      'good/%',
    ])
      await expect(client.readResource({ uri: `skill://${path}` })).rejects.toMatchObject({ code: -32602 });
    await expect(skills.readDirectory('skill://good/SKILL.md')).rejects.toMatchObject({ code: -32602 });
    for (const reason of [
      /many.*more than 512 files/,
      /heavy.*more than 16 MiB/,
      /loose.*needs quotes/,
      /twin.*has the same name/,
    ])
      expect(stderr()).toMatch(reason);
  });
});

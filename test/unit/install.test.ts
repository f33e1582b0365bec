import { describe, expect, test } from 'vitest';
import { countHidden, revealHidden, revealInLine } from '../../src/core/install/hidden-text';
import { installFolderName, lockedFolder, lockedSource, withSource } from '../../src/core/install/lock-entry';
import { isGitUrl, parseGitSource } from '../../src/core/install/source';
import { checkFileName, linkDestination, rankSkillFolders, resolveLinks } from '../../src/core/install/tree';

describe('a source', () => {
  const github = { type: 'github', url: 'https://github.com/a/b.git' };
  test.each([
    ['a/b', github],
    [' github:a/b.git ', github],
    ['github.com/a/b', github],
    ['https://www.github.com/a/b/?tab=readme', github],
    ['a/b@one', { ...github, skill: 'one' }],
    ['a/b/skills/one/#v2', { ...github, subpath: 'skills/one', ref: 'v2' }],
    ['a/b#release%2F2@one', { ...github, ref: 'release/2', skill: 'one' }],
    ['https://github.com/a/b/tree/main/my%20skills', { ...github, ref: 'main', subpath: 'my skills' }],
    ['https://github.com/a/b/blob/main/one/SKILL.md#L3', { ...github, ref: 'main', subpath: 'one' }],
    [
      'https://git.test/a/b/c/-/tree/v1/x',
      { type: 'gitlab', url: 'https://git.test/a/b/c.git', ref: 'v1', subpath: 'x' },
    ],
    ['gitlab:a/b', { type: 'gitlab', url: 'https://gitlab.com/a/b.git' }],
    ['https://git.test/a/b/src/branch/v1/x', { type: 'git', url: 'https://git.test/a/b.git', ref: 'v1', subpath: 'x' }],
    [
      'https://git.test/o/p/_git/r?path=/x&version=GBv1',
      { url: 'https://git.test/o/p/_git/r', ref: 'v1', subpath: 'x' },
    ],
    ['git@git.test:a/b.git#v1', { type: 'git', url: 'git@git.test:a/b.git', ref: 'v1' }],
    ['ssh://git@git.test:2222/a/b.git', { type: 'git', url: 'ssh://git@git.test:2222/a/b.git' }],
    ['file:///srv/b.git', { type: 'git', url: 'file:///srv/b.git' }],
  ])('%s is read', (text, expected) => {
    expect(parseGitSource(text)).toMatchObject({ ref: undefined, subpath: undefined, ...expected });
  });

  test.each([
    ['--upload-pack=x', 'is not owner/repo'],
    ['ext::x', 'is not owner/repo'],
    ['ssh://-x/a', 'is not owner/repo'],
    ['file://server/a', 'is not owner/repo'],
    ['a/b#--force', 'is not a branch'],
    ['a/b#main:other', 'is not a branch'],
    ['a/b/../c', 'leaves the repository'],
    ['https://me:secret@git.test/a.git', /^The URL contains a password(?!.*secret)/],
  ])('%s is refused', (text, message) => {
    expect(() => parseGitSource(text)).toThrow(message);
  });

  test('in skillet.skillFolders is a repository only if it cannot be a path', () => {
    const entries = ['team/skills', 'C:\\skills', '~/a:b', 'git@git.test:a/b', 'https://git.test/a', 'github:a/b'];
    expect(entries.map(isGitUrl)).toEqual([false, false, false, true, true, true]);
  });
});

describe('a lock entry', () => {
  test('names a folder that cannot leave the skills folder', () => {
    expect(['My Skill', '../../x', '..', 'a.b_c'].map(installFolderName)).toEqual([
      'my-skill',
      'x',
      'unnamed-skill',
      'a.b_c',
    ]);
  });

  test('is checked like typed input', () => {
    expect(() => lockedSource({ sourceType: 'git', source: 'x', sourceUrl: '--config=a:b' }, '/p')).toThrow(
      'is not owner/repo',
    );
    expect(() => lockedSource({ sourceType: 'github', source: 'a/b', ref: '-f' }, '/p')).toThrow('is not a branch');
    expect(() => lockedSource({ sourceType: 'git', source: 'a/b' }, '/p')).toThrow('has no "sourceUrl"');
    expect(() => lockedFolder({ skillPath: '../x/SKILL.md' })).toThrow('leaves the repository');
  });

  test("keeps unknown fields, but not the old source's, when it gets another source", () => {
    const before = { source: 'a/b', sourceType: 'github', ref: 'v1', skillPath: 'x/SKILL.md', subagents: ['one'] };
    expect(withSource(before, { type: 'local', path: './x' }, false)).toEqual({
      source: './x',
      sourceType: 'local',
      subagents: ['one'],
    });
  });
});

describe('hidden characters', () => {
  test('are shown, and text in tag characters is spelled out', () => {
    const text = `a\u200Bb\u202Ec\u001B[2K\r${String.fromCodePoint(0xe0068, 0xe0069)}\uFE01`;
    expect(revealHidden(text)).toBe('a<U+200B>b<U+202E>c<U+001B>[2K<U+000D><hidden text: hi><U+FE01>');
    expect(countHidden(text)).toBe(7);
    expect(revealInLine('a\nb')).toBe('a<U+000A>b');
  });

  test('do not include line breaks, tabs or the parts of an emoji', () => {
    const text = 'é 日本\t\r\n\u26A0\uFE0F \u{1F469}\u{1F3FD}\u200D\u{1F4BB} 1\uFE0F\u20E3';
    expect([revealHidden(text), countHidden(text)]).toEqual([text, 0]);
    expect(revealHidden('\u26A0\uFE0F\uFE0F')).toBe('\u26A0\uFE0F<U+FE0F>');
  });
});

describe("a source's files", () => {
  test.each(['../x', 'a/.GIT/config', 'a\\..\\x', 'a//b', '.g\u200Cit/x'])('may not include %s', (name) => {
    expect(() => checkFileName(name, false)).toThrow('is not safe to write');
  });

  test.each(['a:b', 'nul.txt', 'a./b'])('may include %s except on Windows', (name) => {
    checkFileName(name, false);
    expect(() => checkFileName(name, true)).toThrow('Windows does not allow');
  });

  test('may link only inside the folder', () => {
    const targets = ['../b', './c', '../../b', '/b', 'C:\\b', '..\\..\\b'];
    expect(targets.map((target) => linkDestination('a/link', target))).toEqual([
      'b',
      'a/c',
      ...Array(4).fill(undefined),
    ]);
  });

  test('get copies for links to files and folders, and a loop is refused', () => {
    const resolve = (links) => {
      const entries = [{ name: 'a/x', kind: 'file' }, ...Object.keys(links).map((name) => ({ name, kind: 'link' }))];
      const sized = entries.map((entry) => ({ ...entry, size: 1 }));
      return [...resolveLinks(sized, new Map(Object.entries(links)), { files: 9, bytes: 9 }).keys()];
    };
    expect(resolve({ b: 'a', c: 'a/x', broken: 'nowhere' })).toEqual(['a/x', 'b/x', 'c']);
    expect(() => resolve({ 'a/loop': 'a' })).toThrow('is part of a loop');
  });

  test('offer skills in the usual places, and not samples or skills inside a skill', () => {
    const folders = ['.claude/skills/a', 'plugins/p/skills/b', 'skills/a', 'skills/a/inner', 'test/skills/c', 'x/y'];
    expect(rankSkillFolders(folders).offered).toEqual(['skills/a', 'plugins/p/skills/b', '.claude/skills/a']);
    expect(rankSkillFolders(['', 'skills/a'])).toEqual({ offered: [''], others: ['skills/a'] });
    expect(rankSkillFolders(['x/y']).offered).toEqual(['x/y']);
  });
});

// The rules that need the disk: encoding, links, duplicate names, and whether a skill can be served over MCP.
import { isUtf8 } from 'node:buffer';
import { realpath, stat } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { PROFILES } from '../../core/agents/profiles';
import { ancestorsOf, segmentsBelow } from '../../core/paths';
import type { DiskSkill } from '../../core/skills/disk-skill';
import { fileLinks } from '../../core/skills/file-links';
import { readFrontmatter, type Frontmatter } from '../../core/skills/frontmatter';
import { problem, type Problem } from '../../core/skills/problem';
import { checkSkillText, encodingProblem } from '../../core/skills/rules';
import { errorMessage } from '../../core/values';
import { decodeText } from '../fs/decode-text';
import { ignoreMissing } from '../fs/missing';
import { isUtf8Text, readSkillBytes } from './read-skill';
import { listContents, type SkillContents } from './skill-contents';

const PLUGIN_MANIFESTS = [...new Set(PROFILES.flatMap(({ skills }) => skills.pluginManifests ?? []))];
const RESULTS_SUFFIX = '-workspace';
const MAX_LINKS = 1000;
/** As base64, a larger file overflows the 10 MiB buffer of a stdio client on MCP's official SDK. */
const MAX_STDIO_FILE_BYTES = 7 * 1024 * 1024;

/** Any error means that an agent could not read it either. */
function exists(path: string): Promise<boolean> {
  return stat(path).then(
    () => true,
    () => false,
  );
}

/** Why the saved skill cannot be served over MCP, apart from problems in its text. */
export function servingRefusals(path: string, bytes: Buffer, { skippedLinks, exceededLimit }: SkillContents): string[] {
  return [
    !isUtf8(bytes) && 'the file is not UTF-8',
    exceededLimit && `its folder has more than ${exceededLimit}`,
    skippedLinks.includes(basename(path)) && 'the file is a link that points outside its folder',
  ].filter((reason) => typeof reason === 'string');
}

async function savedFileProblems(path: string, text: string, { opening }: Frontmatter): Promise<Problem[]> {
  const refusal = (reason: string): Problem =>
    problem('warning', 'mcp-refused', opening, `It cannot be served over MCP: ${reason}`);
  const problems: Problem[] = [];
  try {
    const bytes = await readSkillBytes(path).catch(ignoreMissing);
    // The file has not been saved yet.
    if (!bytes) return [];
    if (!isUtf8Text(bytes)) problems.push(encodingProblem(text));
    const contents = await listContents(dirname(path));
    const fileWarnings = [
      ...contents.skippedLinks
        .filter((name) => name !== basename(path))
        .map((name) => `${name} is skipped: it does not link to a file in the skill's folder`),
      ...contents.files
        .filter(({ size }) => size > MAX_STDIO_FILE_BYTES)
        .map(({ name }) => `${name} is too large for most stdio clients`),
    ];
    problems.push(
      ...servingRefusals(path, bytes, contents).map(refusal),
      ...fileWarnings.map((warning) => problem('warning', 'mcp-file', opening, `Over MCP, ${warning}`)),
    );
  } catch (error) {
    problems.push(refusal(errorMessage(error)));
  }
  return problems;
}

async function linkProblems(path: string, text: string, { bodyStart }: Frontmatter): Promise<Problem[]> {
  const folder = dirname(path);
  const links = fileLinks(text, bodyStart).slice(0, MAX_LINKS);
  const direct = new Set([path, ...links.map((link) => resolve(folder, link.path))]);
  const findIndirectLink = async (file: string): Promise<string | undefined> => {
    // This is only for a hint. `savedFileProblems` reports a file that cannot be read.
    const linked = file.endsWith('.md') ? decodeText(await readSkillBytes(file).catch(() => Buffer.alloc(0))) : '';
    for (const link of fileLinks(linked).slice(0, MAX_LINKS)) {
      const target = resolve(dirname(file), link.path);
      if (target.endsWith('.md') && !direct.has(target) && segmentsBelow(folder, target) && (await exists(target)))
        return link.path;
    }
    return undefined;
  };
  const problems: Problem[] = [];
  const followed = new Set([path]);
  for (const link of links) {
    const target = resolve(folder, link.path);
    if (link.path.startsWith('~/') || isAbsolute(link.path)) {
      problems.push(problem('warning', 'link-absolute', link, "A link should be relative to the skill's folder"));
    } else if (!(await exists(target))) {
      problems.push(problem('warning', 'link-broken', link, `${link.path} does not exist`));
    } else if (!segmentsBelow(folder, target)) {
      problems.push(
        problem(
          'warning',
          'link-outside',
          link,
          "This file is outside the skill's folder, so it is not copied with the skill",
        ),
      );
    } else if (!followed.has(target)) {
      followed.add(target);
      const indirect = await findIndirectLink(target);
      if (indirect)
        problems.push(
          problem(
            'hint',
            'link-chain',
            link,
            `This file links to ${indirect}. Link to that file from here too, because agents may follow only one link`,
          ),
        );
    }
  }
  return problems;
}

/** The folder of the plugin that a skill belongs to. */
async function pluginOf(path: string): Promise<string | undefined> {
  for (const folder of ancestorsOf(dirname(path))) {
    const found = await Promise.all(PLUGIN_MANIFESTS.map((name) => exists(join(folder, name))));
    if (found.includes(true)) return folder;
  }
  return undefined;
}

async function duplicateNameProblems(
  path: string,
  { values, fields, opening }: Frontmatter,
  others: readonly DiskSkill[],
): Promise<Problem[]> {
  // A file that is unsaved or unreadable has no other path. `savedFileProblems` reports the latter.
  const ownPath = await realpath(path).catch(() => path);
  // It makes no difference which of two identical copies an agent loads.
  const ownDigest = others.find(({ realPath }) => realPath === ownPath)?.digest;
  const sameName = others.filter(({ name, digest }) => name === values?.name && digest !== ownDigest);
  let duplicate: DiskSkill | undefined;
  const ownPlugin = sameName.length > 0 ? await pluginOf(path) : undefined;
  // A plugin's name qualifies the names of its skills.
  for (const other of sameName)
    if (!duplicate && (await pluginOf(other.locations[0].path)) === ownPlugin) duplicate = other;
  const span = fields.find(({ key }) => key === 'name')?.span ?? opening;
  return duplicate
    ? [
        problem(
          'warning',
          'name-clash',
          span,
          `${duplicate.locations[0].path} has the same name, so an agent may load only one`,
        ),
      ]
    : [];
}

/** Whether a folder is in a skill's `<skill>-workspace`, which has copies of the skill and whatever its test runs wrote. */
export async function isInResultFolder(folder: string): Promise<boolean> {
  const isSkill = (path: string): Promise<boolean> => exists(join(path, 'SKILL.md'));
  for (const outer of ancestorsOf(folder).filter((path) => path.endsWith(RESULTS_SUFFIX)))
    if ((await isSkill(outer.slice(0, -RESULTS_SUFFIX.length))) && !(await isSkill(outer))) return true;
  return false;
}

/** Checks every rule, and returns the problems in the order of the text. `text` may be newer than the file. */
export async function checkSkill(path: string, text: string, others: readonly DiskSkill[]): Promise<Problem[]> {
  const frontmatter = readFrontmatter(text);
  // A documentation page named skill.md is not a skill.
  if (!frontmatter.inside && basename(path) !== 'SKILL.md') return [];
  const onDisk = await Promise.all([
    linkProblems(path, text, frontmatter),
    duplicateNameProblems(path, frontmatter, others),
    savedFileProblems(path, text, frontmatter),
  ]);
  return [...checkSkillText(text, path, frontmatter), ...onDisk.flat()].sort((a, b) => a.start - b.start);
}

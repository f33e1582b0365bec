import { join } from 'node:path';
import { countHidden, hiddenExcerpts } from '../../core/install/hidden-text';
import { installFolderName } from '../../core/install/lock-entry';
import { isScript, type SkillPreview } from '../../core/install/preview';
import { describeSource } from '../../core/install/source';
import { readFrontmatter } from '../../core/skills/frontmatter';
import { positionAt } from '../../core/skills/problem';
import { estimateTokens } from '../../core/skills/rules';
import { decodeText } from '../fs/decode-text';
import { checkSkill } from '../skills/skill-check';
import type { Downloads } from './downloads';
import { textOf, writeFiles } from './files';
import type { LoadedSkill } from './find-skills';

/** Some agents run these, inline or as a block, before the model sees the skill. */
const INLINE_COMMAND = /!`([^`\n]+)`|^```!\r?\n([^`]+)/gm;
const MAX_HIDDEN_LINES = 3;

function describeValue(value: unknown): string | undefined {
  if (value === undefined || value === null || typeof value === 'string') return value ?? undefined;
  return Array.isArray(value) ? value.map(describeValue).join(', ') : JSON.stringify(value);
}

/** The rules of `skillet check` read the disk, so the skill is copied to a temporary folder for them. */
export async function inspectSkill(skill: LoadedSkill, downloads: Downloads): Promise<SkillPreview> {
  const { name, description, files, notes, tree } = skill;
  const folder = join(await downloads.temporaryFolder(), installFolderName(name));
  await writeFiles(folder, files, downloads.job.signal);
  const text = decodeText(files.get('SKILL.md')?.bytes ?? Buffer.alloc(0));
  const { values, bodyStart } = readFrontmatter(text);
  const body = text.slice(bodyStart);
  const hooks = describeValue(values?.hooks);
  const problems = await checkSkill(join(folder, 'SKILL.md'), text, []);
  return {
    name,
    description,
    source: describeSource(tree.source) + (skill.folder && `, in ${skill.folder}`),
    allowedTools: describeValue(values?.['allowed-tools']),
    commands: [
      ...(hooks ? [`hooks ${hooks}`] : []),
      ...Array.from(body.matchAll(INLINE_COMMAND), ([, inline, block]) => inline ?? block?.trim() ?? ''),
    ],
    tokens: { used: estimateTokens(body), listed: estimateTokens(`${name} ${description}`) },
    files: [...files]
      .sort(([a], [b]) => Number(b === 'SKILL.md') - Number(a === 'SKILL.md') || a.localeCompare(b))
      .map(([fileName, file]) => {
        const content = textOf(file);
        return {
          name: fileName,
          size: file.bytes.length,
          isScript: isScript(fileName, content ?? '', file.isExecutable),
          isBinary: content === undefined,
          hiddenCharacters: countHidden(fileName) + countHidden(content ?? ''),
          hiddenLines: hiddenExcerpts(content ?? '', MAX_HIDDEN_LINES),
        };
      }),
    findings: problems.map(
      ({ start, severity, message, rule }) =>
        `SKILL.md:${positionAt(text, start).line}: ${severity}: ${message}. [${rule}]`,
    ),
    notes,
  };
}

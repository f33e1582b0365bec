// What the user reads before a skill is installed. The editor and the terminal show the same lines.
import { pluralize } from '../values';
import { revealInLine } from './hidden-text';

export interface FilePreview {
  name: string;
  size: number;
  isScript: boolean;
  isBinary: boolean;
  hiddenCharacters: number;
  /** The first few lines that have some. */
  hiddenLines: { line: number; text: string }[];
}

export interface SkillPreview {
  name: string;
  description: string;
  source: string;
  allowedTools?: string;
  /** What some agents run without asking the model: the frontmatter's hooks, and commands written as !`command`. */
  commands: string[];
  tokens: { used: number; listed: number };
  files: FilePreview[];
  /** The output of `skillet check`. */
  findings: string[];
  notes: string[];
}

export interface PreviewLine {
  text: string;
  /** Set on the line of a file, which starts with "- " and the file's name. */
  file?: string;
}

const MAX_NAMES = 3;
const SCRIPT_NAME = /^(?:scripts|bin)\/|\.(?:sh|bash|zsh|fish|py|[cm]?[jt]s|rb|pl|php|lua|ps1|bat|cmd|vbs|exe)$/i;

export function isScript(name: string, text: string, isExecutable: boolean): boolean {
  return isExecutable || text.startsWith('#!') || SCRIPT_NAME.test(name);
}

export function listNames(skills: readonly { name: string }[]): string {
  return skills.length > MAX_NAMES
    ? pluralize(skills.length, 'skill')
    : skills.map(({ name }) => revealInLine(name)).join(', ');
}

export function describeSize(bytes: number): string {
  if (bytes < 1024) return pluralize(bytes, 'byte');
  return bytes < 2 ** 20 ? `${Math.round(bytes / 1024)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}

export function describeFile({ size, isScript, isBinary, hiddenCharacters }: FilePreview): string {
  const hidden = hiddenCharacters > 0 && pluralize(hiddenCharacters, 'hidden character');
  return [describeSize(size), isScript && 'script', isBinary && 'binary', hidden].filter(Boolean).join(', ');
}

/** The facts that matter most, for one line beside the choice. */
export function summarizePreviews(previews: readonly SkillPreview[]): string {
  const files = previews.flatMap((preview) => preview.files);
  const hidden = files.reduce((sum, file) => sum + file.hiddenCharacters, 0);
  return [
    pluralize(files.length, 'file'),
    pluralize(files.filter((file) => file.isScript).length, 'script'),
    pluralize(previews.flatMap(({ findings }) => findings).length, 'finding'),
    ...(hidden > 0 ? [pluralize(hidden, 'hidden character')] : []),
  ].join(', ');
}

export function previewLines(preview: SkillPreview): PreviewLine[] {
  const { name, description, source, allowedTools, commands, tokens, files, findings, notes } = preview;
  const names = (wanted: (file: FilePreview) => unknown): string =>
    files.flatMap((file) => (wanted(file) ? file.name : [])).join(', ');
  const hiddenIn = names((file) => file.hiddenCharacters);
  const texts = [
    `# ${name}`,
    '',
    description.replace(/\r?\n/g, ' '),
    '',
    ...(hiddenIn ? [`Warning: there are hidden characters in ${hiddenIn}. The model reads them.`] : []),
    ...files.flatMap((file) => file.hiddenLines.map(({ line, text }) => `- ${file.name}:${line}: ${text}`)),
    ...(hiddenIn ? [''] : []),
    ...notes.map((note) => `Note: ${note}`),
    `Source: ${source}`,
    `Cost: about ${pluralize(tokens.used, 'token')} when used, ${tokens.listed} when not`,
    `allowed-tools: ${allowedTools ?? 'none'}`,
    `Scripts: ${names((file) => file.isScript) || 'none'}`,
    ...commands.map((command) => `Runs when used, on some agents: ${command}`),
    '',
    findings.length > 0 ? 'Findings of skillet check:' : 'Findings of skillet check: none',
    ...findings.map((finding) => `- ${finding}`),
    '',
    'Files:',
  ];
  const lines: PreviewLine[] = [
    ...texts.map((text) => ({ text })),
    ...files.map((file) => ({ text: `- ${file.name} (${describeFile(file)})`, file: file.name })),
    { text: '' },
  ];
  return lines.map((line) => ({ ...line, text: revealInLine(line.text) }));
}

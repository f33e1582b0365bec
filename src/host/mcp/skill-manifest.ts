import { createHash } from 'node:crypto';
import type { Manifest, McpEntry } from '../../core/skills/mcp-skill';
import { pluralize } from '../../core/values';

/** The extension's limits for one skill, `SKILL.md` included. */
const MAX_SKILL_FILES = 512;
export const MAX_SKILL_BYTES = 16 * 1024 * 1024;

export const APPROVAL_OPTIONS = [
  { optionId: 'once', name: 'Load Once', kind: 'allow_once' },
  { optionId: 'always', name: 'Load Until It Changes', kind: 'allow_always' },
  { optionId: 'reject', name: 'Reject', kind: 'reject_once' },
];

export function sha256(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex');
}

/** It covers every URI and digest, so it differs after any file is changed, added or removed. */
export function manifestDigest({ resources }: McpEntry): string {
  return sha256(resources === 'dynamic' ? resources : resources.map(({ uri, digest }) => `${uri} ${digest}`).sort());
}

function totalBytes({ resources }: Manifest): number {
  return resources.reduce((sum, { size }) => sum + size, 0);
}

/** Throws the reason not to load the skill. */
export function loadableManifest({ uri, frontmatter, resources }: McpEntry): Manifest {
  if (resources === 'dynamic') throw new Error('its content is generated, so it cannot be verified');
  const manifest = { uri, frontmatter, resources };
  if (resources.length > MAX_SKILL_FILES) throw new Error(`it has more than ${MAX_SKILL_FILES} files`);
  if (totalBytes(manifest) > MAX_SKILL_BYTES) throw new Error(`it is larger than ${MAX_SKILL_BYTES / 2 ** 20} MiB`);
  return manifest;
}

export function approvalTitle(server: string, { frontmatter }: Manifest): string {
  return `Load the skill ${frontmatter.name} from the MCP server ${server}?`;
}

export function describeSize(manifest: Manifest): string {
  return `It has ${pluralize(manifest.resources.length, 'file')} and ${pluralize(totalBytes(manifest), 'byte')} in total.`;
}

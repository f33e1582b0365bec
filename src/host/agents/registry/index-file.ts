// The ACP registry's list of agents. It is fetched only on the user's request, and cached for offline use.
import { mkdir, readFile, stat } from 'node:fs/promises';
import { dirname, posix } from 'node:path';
import * as z from 'zod';
import { getPath, errorMessage } from '../../../core/values';
import { writeAtomically } from '../../fs/write-atomically';
import { stringRecord, stringList } from '../../settings/user-json';

const FORMAT = 1;
const FETCH_TIMEOUT_MS = 20_000;
/** Windows on ARM runs x64 programs, and so does macOS with Rosetta. */
const EMULATED_PLATFORMS: Record<string, string> = {
  'windows-aarch64': 'windows-x86_64',
  'darwin-aarch64': 'darwin-x86_64',
};
const PLATFORM_WORDS: Record<string, string> = {
  darwin: 'macOS',
  linux: 'Linux',
  windows: 'Windows',
  aarch64: 'ARM',
  x86_64: 'x64',
};
/** Installers, and archives that the registry's format does not allow. */
const UNSUPPORTED_FILE = /(?:\.(?:t?xz|t?zst|lz4?|lzma|7z|rar|dmg|pkg|msix?|deb|rpm)|(?<!\.tar)\.(?:gz|bz2))$/i;
export const SUPPORTED_FILES =
  'Skillet can install only a .zip, .tar.gz, .tar.bz2 or .tar archive, or a program by itself.';

const launch = { args: stringList, env: stringRecord };
const packageSchema = z
  .object({ ...launch, package: z.string().regex(/^[@\w]\S*$/) })
  .optional()
  .catch(undefined);
const binarySchema = z.object({
  ...launch,
  archive: z.url({ protocol: /^https?$/ }),
  cmd: z.string().min(1),
  sha256: z.string().nullish(),
});
const agentSchema = z.object({
  // Both become folder names.
  id: z.string().regex(/^[a-z][a-z\d-]*$/),
  version: z.string().regex(/^\w[\w.+-]*$/),
  name: z.string(),
  description: z.string().catch(''),
  license: z.string().optional().catch(undefined),
  distribution: z.object({
    npx: packageSchema,
    uvx: packageSchema,
    binary: z.record(z.string(), binarySchema.optional().catch(undefined)).optional().catch(undefined),
  }),
});

export type RegistryAgent = z.infer<typeof agentSchema>;
export type Distribution =
  | ({ kind: 'npx' | 'uvx' } & NonNullable<z.infer<typeof packageSchema>>)
  | ({ kind: 'binary'; isEmulated?: boolean } & z.infer<typeof binarySchema>);

export interface Registry {
  agents: RegistryAgent[];
  /** Set if this is the cached copy, because the registry could not be reached. */
  stale?: { since: Date; reason: string };
}

/** An invalid entry is skipped, so that it cannot hide the other agents. */
function agentsIn(index: unknown): RegistryAgent[] {
  const agents = getPath(index, 'agents');
  if (!Array.isArray(agents)) throw new Error('it has no list of "agents"');
  return agents.flatMap((agent) => agentSchema.safeParse(agent).data ?? []);
}

export async function fetchOk(url: string, signal: AbortSignal): Promise<Response> {
  const response = await fetch(url, { signal }).catch((error: unknown) =>
    Promise.reject(getPath(error, 'cause') ?? error),
  );
  if (!response.ok) throw new Error(`${new URL(url).host} responded with ${response.status} ${response.statusText}`);
  return response;
}

export async function loadRegistry(url: string, cacheFile: string): Promise<Registry> {
  try {
    const index: unknown = await (await fetchOk(url, AbortSignal.timeout(FETCH_TIMEOUT_MS))).json();
    const agents = agentsIn(index);
    await mkdir(dirname(cacheFile), { recursive: true });
    await writeAtomically(cacheFile, JSON.stringify({ format: FORMAT, url, index }));
    return { agents };
  } catch (error) {
    const reason = errorMessage(error);
    // If there is no usable cache either, the error above is the one to report.
    const cached: unknown = await readFile(cacheFile, 'utf8')
      .then(JSON.parse)
      .catch(() => undefined);
    if (getPath(cached, 'format') !== FORMAT || getPath(cached, 'url') !== url)
      throw new Error(`The registry at ${url} could not be read: ${reason}.`);
    return {
      agents: agentsIn(getPath(cached, 'index')),
      stale: { since: (await stat(cacheFile)).mtime, reason: reason },
    };
  }
}

export function platformName(): string {
  const arch = { arm64: 'aarch64', x64: 'x86_64' }[process.arch as string] ?? process.arch;
  return `${process.platform === 'win32' ? 'windows' : process.platform}-${arch}`;
}

export function platformTitle(platform = platformName()): string {
  const [system = '', arch = ''] = platform.split('-');
  return `${PLATFORM_WORDS[system] ?? system} on ${PLATFORM_WORDS[arch] ?? arch}`;
}

export function fileNameOf(url: string): string {
  return posix.basename(new URL(url).pathname);
}

/** Prefers a binary with a checksum, which needs nothing else installed. One without, or for another processor, comes last. */
export function distributionOf(
  { distribution: { npx, uvx, binary } }: RegistryAgent,
  platform = platformName(),
): Distribution | undefined {
  const [build, emulated] = [platform, EMULATED_PLATFORMS[platform] ?? ''].map((name) => {
    const listed = binary?.[name];
    return listed && !UNSUPPORTED_FILE.test(fileNameOf(listed.archive)) ? listed : undefined;
  });
  if (build?.sha256) return { kind: 'binary', ...build };
  if (npx) return { kind: 'npx', ...npx };
  if (uvx) return { kind: 'uvx', ...uvx };
  return build ? { kind: 'binary', ...build } : emulated && { kind: 'binary', ...emulated, isEmulated: true };
}

/** For an agent that `distributionOf` finds nothing for. */
export function whyNoBuild({ name, distribution: { binary = {} } }: RegistryAgent, platform = platformName()): string {
  const build = binary[platform] ?? binary[EMULATED_PLATFORMS[platform] ?? ''];
  if (build) return `${name} comes as ${fileNameOf(build.archive)}. ${SUPPORTED_FILES}`;
  const others = Object.keys(binary).filter((other) => binary[other]);
  const rest = others.length > 0 ? `, only for ${new Intl.ListFormat('en').format(others.map(platformTitle))}` : '';
  return `${name} has no build for ${platformTitle(platform)}${rest}.`;
}

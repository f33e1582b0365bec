// The public directory of skills. Its API is undocumented: this is the request that `skills find` makes.
import * as z from 'zod';
import { parseGitSource, type GitSource } from '../../core/install/source';
import { errorMessage, getArray } from '../../core/values';
import { fetchOk } from '../agents/registry/index-file';

const MAX_RESULTS = 20;
const SEARCH_TIMEOUT_MS = 20_000;

const resultSchema = z.object({
  name: z.string().min(1),
  // A result must not point Skillet at a folder on this machine, or at another host.
  source: z.string().regex(/^\w[\w-]*\/[\w.-]+$/),
  installs: z.number().catch(0),
});

export interface SearchResult {
  name: string;
  source: GitSource;
  installs: number;
}

/** The most installed first. A result that is not in a GitHub repository is left out. */
export async function searchSkills(url: string, query: string, signal: AbortSignal): Promise<SearchResult[]> {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
    throw new Error('The setting skillet.skillSearchUrl must start with https:// or http://.');
  const request = new URL(url);
  request.searchParams.set('q', query);
  request.searchParams.set('limit', String(MAX_RESULTS));
  try {
    const response = await fetchOk(request.href, AbortSignal.any([signal, AbortSignal.timeout(SEARCH_TIMEOUT_MS)]));
    const skills = getArray(await response.json(), 'skills');
    if (!skills) throw new Error('its answer has no list of "skills"');
    return skills
      .flatMap((skill) => resultSchema.safeParse(skill).data ?? [])
      .sort((a, b) => b.installs - a.installs)
      .slice(0, MAX_RESULTS)
      .map(({ name, source, installs }) => ({ name, installs, source: { ...parseGitSource(source), skill: name } }));
  } catch (error) {
    throw new Error(`The directory at ${url} could not be searched: ${errorMessage(error)}.`);
  }
}

// Downloads, verifies and unpacks a binary agent. No entry of an archive may be written or link outside its folder.
import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream, type Stats } from 'node:fs';
import { chmod, lstat, mkdir, readdir, rm, symlink } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { extract, type ReadEntry } from 'tar';
import unbzip2 from 'unbzip2-stream';
import { openPromise } from 'yauzl';
import { findOnPath } from '../../../acp/process/find-command';
import { logError } from '../../../core/log';
import { errorMessage } from '../../../core/values';
import { resolveRealPath } from '../../fs/real-path';
import { renameWithRetry } from '../../fs/write-atomically';
import { fetchOk, fileNameOf, SUPPORTED_FILES, type Distribution } from './index-file';
import type { Job } from './job';

const MIB = 2 ** 20;
const MAX_ARCHIVE_BYTES = { packed: 2048 * MIB, unpacked: 8192 * MIB };
const UNIX_MODE = { type: 0o170000, link: 0o120000, permissions: 0o755 };

/** Resolves to the file's SHA-256. */
async function download(url: string, file: string, job: Job): Promise<string> {
  const { body, headers } = await fetchOk(url, job.signal);
  const total = Number(headers.get('content-length'));
  const hash = createHash('sha256');
  async function* readChunks(): AsyncGenerator<Uint8Array> {
    let size = 0;
    for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
      const before = Math.ceil(size / MIB);
      size += chunk.length;
      if (Math.max(size, total) > MAX_ARCHIVE_BYTES.packed)
        throw new Error(`The download is larger than ${MAX_ARCHIVE_BYTES.packed / MIB} MiB.`);
      if (Math.ceil(size / MIB) > before)
        job.report(`Downloading: ${before}${total ? ` of ${Math.ceil(total / MIB)}` : ''} MiB`);
      hash.update(chunk);
      yield chunk;
    }
  }
  await pipeline(readChunks, createWriteStream(file), { signal: job.signal });
  return hash.digest('hex');
}

async function resolveInside(folder: string, name: string): Promise<string> {
  const path = resolve(folder, name);
  if (!(await resolveRealPath(path, [folder])).isInside) throw new Error(`${name} is outside the agent's folder`);
  return path;
}

/** Returns a function that adds an entry's size, and says whether the archive is still within its limit. */
function sizeBudget(): (size: number) => boolean {
  let remaining = MAX_ARCHIVE_BYTES.unpacked;
  return (size) => (remaining -= size) >= 0;
}
const TOO_LARGE = `it unpacks to more than ${MAX_ARCHIVE_BYTES.unpacked / MIB} MiB`;

async function unzip(file: string, { folder, signal }: Job): Promise<void> {
  const zip = await openPromise(file);
  const fits = sizeBudget();
  for await (const entry of zip.eachEntry()) {
    if (!fits(entry.uncompressedSize)) throw new Error(TOO_LARGE);
    const path = await resolveInside(folder, entry.fileName);
    const isFolder = entry.fileName.endsWith('/');
    await mkdir(isFolder ? path : dirname(path), { recursive: true });
    if (isFolder) continue;
    const mode = entry.externalFileAttributes >>> 16;
    const content = await zip.openReadStreamPromise(entry);
    if ((mode & UNIX_MODE.type) === UNIX_MODE.link) await symlink((await buffer(content)).toString(), path);
    else await pipeline(content, createWriteStream(path, { mode: (mode & UNIX_MODE.permissions) | 0o644 }), { signal });
  }
}

async function untar(file: string, isBzip2: boolean, { folder, signal }: Job): Promise<void> {
  const fits = sizeBudget();
  // `tar` refuses a link that leads through another link, as those of a macOS framework do. So links are made last, here.
  const links = new Map<string, string>();
  const filter = (name: string, entry: ReadEntry | Stats): boolean => {
    if (!('type' in entry) || entry.type !== 'SymbolicLink') return fits(entry.size);
    links.set(name, entry.linkpath ?? '');
    return false;
  };
  const unpack = extract({ cwd: folder, strict: true, preserveOwner: false, filter });
  await new Promise<void>((done, fail) => {
    const packed = createReadStream(file, { signal }).on('error', fail);
    unpack.on('error', fail).on('close', done);
    (isBzip2 ? packed.pipe(unbzip2()).on('error', fail) : packed).pipe(unpack as unknown as NodeJS.WritableStream);
  });
  if (!fits(0)) throw new Error(TOO_LARGE);
  for (const [name, target] of links) {
    const path = await resolveInside(folder, name);
    await mkdir(dirname(path), { recursive: true });
    await symlink(target, path);
  }
}

/** Whether it starts as a script does, or as a program for Linux, Windows or macOS. */
async function isProgram(file: string): Promise<boolean> {
  const start = (await buffer(createReadStream(file, { end: 3 }))).toString('hex');
  return /^(?:2321|7f454c46|4d5a|c[ef]faedfe|cafebab[ef])/.test(start);
}

async function checkLinks(root: string, folder = root): Promise<void> {
  for (const name of await readdir(folder)) {
    const path = join(folder, name);
    const stats = await lstat(path);
    if (stats.isSymbolicLink()) await resolveInside(root, relative(root, path));
    else if (stats.isDirectory()) await checkLinks(root, path);
  }
}

/** Resolves to the program, relative to the job's folder. */
export async function installBinary(
  { archive, cmd, sha256 }: Distribution & { kind: 'binary' },
  job: Job,
): Promise<string> {
  const { folder } = job;
  const program = await resolveInside(folder, cmd.replaceAll('\\', '/'));
  const file = `${folder}.download`;
  try {
    const digest = await download(archive, file, job);
    if (sha256 && digest !== sha256.toLowerCase())
      throw new Error(`The download's SHA-256 is ${digest}, but the registry says ${sha256}.`);
    job.report('Unpacking');
    const name = fileNameOf(archive);
    const [isZip, isBzip2] = [/\.zip$/i.test(name), /\.(?:tar\.bz2|tbz2?)$/i.test(name)];
    const isTar = isBzip2 || /\.(?:tar|tar\.gz|tgz)$/i.test(name);
    if (!isZip && !isTar && !/\.(?:cmd|bat)$/i.test(name) && !(await isProgram(file)))
      throw new Error(`The download ${name} is not a program. ${SUPPORTED_FILES}`);
    try {
      if (isZip) await unzip(file, job);
      else if (isTar) await untar(file, isBzip2, job);
      else await mkdir(dirname(program), { recursive: true }).then(() => renameWithRetry(file, program));
      await checkLinks(folder);
    } catch (error) {
      throw new Error(`The archive could not be unpacked: ${errorMessage(error)}.`);
    }
  } finally {
    await rm(file, { force: true });
  }
  await chmod(program, 0o755).catch(logError(job.log, `Making ${cmd} executable`));
  if (!(await findOnPath(program, folder, job.env))) throw new Error(`The archive has no program ${cmd}.`);
  return relative(folder, program);
}

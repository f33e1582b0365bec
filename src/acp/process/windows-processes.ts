// Windows has no process groups or signals, so a tree is found by its parents' ids.
import { execFile } from 'node:child_process';
import { win32 } from 'node:path';
import { promisify } from 'node:util';

const TIMEOUT_MS = 10_000;
const POWERSHELL_LISTING =
  'Get-CimInstance Win32_Process -Property CreationDate,ParentProcessId,ProcessId | Sort-Object CreationDate | Format-Table ParentProcessId,ProcessId';

export const WINDOWS_POWERSHELL = 'WindowsPowerShell\\v1.0\\powershell.exe';
/** Tells the watchdog which tree to end. */
export const WATCHED_PROCESS_VARIABLE = 'SKILLET_WATCHED_PROCESS';

/** By its full path, because Windows looks for a bare name in the current folder first. */
export function systemProgram(name: string, systemRoot = process.env.SystemRoot): string {
  return win32.join(systemRoot ?? 'C:\\Windows', 'System32', name);
}

async function runSystemProgram(name: string, args: string[]): Promise<string> {
  const running = promisify(execFile)(systemProgram(name), args, { windowsHide: true, timeout: TIMEOUT_MS });
  // Both listings wait for the end of their input.
  running.child.stdin?.end();
  return (await running).stdout;
}

export interface ListedProcess {
  pid: number;
  parent: number;
}

/** Reads rows of a parent's id and a process's id. Digits in UTF-16 differ only by their NULs. */
export function parseProcessTable(text: string): ListedProcess[] {
  const rows = text.replaceAll('\0', '').matchAll(/^ *(\d+) +(\d+)\s*$/gm);
  return [...rows].map(([, parent, pid]) => ({ pid: Number(pid), parent: Number(parent) }));
}

/** Oldest first. A policy may block PowerShell, and recent versions of Windows have no wmic. */
export async function listProcesses(): Promise<ListedProcess[]> {
  const args = ['-NoProfile', '-NonInteractive', '-Command', POWERSHELL_LISTING];
  const table = await runSystemProgram(WINDOWS_POWERSHELL, args).then(parseProcessTable, () => []);
  if (table.length > 0) return table;
  return parseProcessTable(await runSystemProgram('wbem\\wmic.exe', ['process', 'get', 'ParentProcessId,ProcessId']));
}

/**
 * A process keeps its parent's id after the parent has ended, and Windows reuses ids. So a child counts only if it is
 * younger than its parent. For a root that has ended, `elder` is a sibling that started just before it.
 */
export function descendantsIn(table: readonly ListedProcess[], root: number, elder = root): ListedProcess[] {
  const start = table.findIndex(({ pid }) => pid === elder);
  const parents = new Set([root]);
  const found: ListedProcess[] = [];
  for (const entry of start < 0 ? [] : table.slice(start + 1)) {
    if (parents.has(entry.parent)) {
      parents.add(entry.pid);
      found.push(entry);
    } else if (entry.pid === root && entry.parent !== table[start]?.parent) {
      // Another program has the root's id from here on.
      parents.delete(root);
    }
  }
  return found;
}

/** Those of an earlier listing that still run. An id with another parent now belongs to another program. */
export function survivorsIn(table: readonly ListedProcess[], earlier: readonly ListedProcess[]): ListedProcess[] {
  return table.filter(({ pid, parent }) => earlier.some((other) => other.pid === pid && other.parent === parent));
}

/** Works only while the root is running. */
export async function killTree(root: number): Promise<void> {
  await runSystemProgram('taskkill.exe', ['/pid', String(root), '/T', '/F']);
}

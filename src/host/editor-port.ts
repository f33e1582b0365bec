import type { Settings } from './settings';

/** All that the host needs from the editor. */
export interface EditorPort {
  isTrusted(): boolean;
  /** The workspace folders. */
  roots(): string[];
  settings(): Settings;
  /** What the user sees: unsaved text, decoded as the editor decodes it. Rejects for a binary file. */
  readText(path: string): Promise<string>;
  /**
   * Keeps the file's encoding and line ends, and creates it and its folders if need be. `base` is the text that
   * the writer started from. Edits made since then are kept, and if they clash with the writer's, it rejects.
   */
  writeText(path: string, text: string, base?: string): Promise<void>;
  /** A line for the output channel. */
  log(line: string): void;
}

/** Small values that outlive the window. */
export interface Memory {
  get(key: string): unknown;
  update(key: string, value: unknown): PromiseLike<void>;
}

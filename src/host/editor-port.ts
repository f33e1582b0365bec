export interface SecretPrompt {
  prompt: string;
  isHidden: boolean;
  suggestion?: string;
  choices?: string[];
  /** An empty answer is a value, and is stored like any other. */
  allowsEmpty?: boolean;
  /** Whether an answer needs no masking. Without this, every answer does. */
  mayBeShown?: (answer: string) => boolean;
}

/** Something at a position in a file. Lines and columns count from 1. */
export interface EditorLocation {
  path: string;
  text: string;
  line?: number;
  column?: number;
  lastLine?: number;
}

export interface EditorQueries {
  problems(): EditorLocation[];
  openFiles(): EditorLocation[];
  selections(): EditorLocation[];
  symbols(query: string): Promise<EditorLocation[]>;
  related(
    relation: 'definitions' | 'references',
    path: string,
    line: number,
    column: number,
  ): Promise<EditorLocation[]>;
}

/** All that the host uses of an editor. `createHost` has a default for each part that is not given. */
export interface EditorPort {
  isTrusted(): boolean;
  workspaceFolders(): string[];
  /** The path of the `mcp.json` in the user's profile, which need not exist. */
  profileMcpFile(): Promise<string | undefined>;
  /** What the user sees: unsaved text, decoded as the editor decodes it. Rejects for a binary file. */
  readText(path: string): Promise<string>;
  /**
   * Keeps the file's encoding and line endings, and creates it and its folders if needed. `base` is the text that
   * the writer started from. Edits made since then are kept, and if they conflict with the writer's, it rejects.
   */
  writeText(path: string, text: string, base?: string): Promise<void>;
  /**
   * The file has changed on disk. If it has unsaved edits, this brings the change into the editor, and they stay unsaved.
   * They may have been typed in any of `earlierVersions`. Resolves to false if the user has a conflict to resolve.
   */
  mergeUnsaved(path: string, earlierVersions: () => Promise<Uint8Array[]>): Promise<boolean>;
  /** Shows a task in the status bar while it runs. */
  showProgress(title: string, task: Promise<unknown>): void;
  /** A stored secret. If there is none, the user is asked, and the answer is stored. */
  secret(name: string, question: SecretPrompt): Promise<string | undefined>;
  /** A yes is remembered until the window closes. */
  confirm(warning: string, action: string): Promise<boolean>;
  readonly queries: EditorQueries;
}

/** Small values that outlive the window. */
export interface Memento {
  get(key: string): unknown;
  update(key: string, value: unknown): PromiseLike<void>;
}

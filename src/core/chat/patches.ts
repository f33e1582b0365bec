import type { ChatFields, ChatSnapshot, Content, Row, ToolContent } from './state';

/** One change to a chat. The host, every view and the store apply the same patches, so they stay identical. */
export type Patch =
  /** `unset` names the fields that become undefined, which JSON cannot express. */
  | { op: 'set'; fields: Partial<ChatFields>; unset?: (keyof ChatFields)[] }
  /** With `kept`, the row's content follows that many items of its current content. Only views and files get that. */
  | { op: 'row'; row: Row; kept?: number }
  | { op: 'append'; id: string; text: string }
  | { op: 'remove'; id: string };

/** `reserve` keeps the places of rows that a view gets later. They are hidden until then. */
export type ViewPatch = Patch | { op: 'reserve'; ids: string[] };

export function set(fields: Partial<ChatFields>): Patch {
  const unset = (Object.keys(fields) as (keyof ChatFields)[]).filter((key) => fields[key] === undefined);
  return unset.length > 0 ? { op: 'set', fields, unset } : { op: 'set', fields };
}

function appendText<Item extends ToolContent>(content: readonly Item[], text: string): (Item | Content)[] {
  const last: ToolContent | undefined = content.at(-1);
  if (last?.type !== 'text') return [...content, { type: 'text', text }];
  return [...content.slice(0, -1), { type: 'text', text: last.text + text }];
}

function withText(row: Row, text: string): Row {
  if (row.kind === 'terminal') return { ...row, output: row.output + text };
  if (row.kind === 'tool') return { ...row, content: appendText(row.content, text) };
  return 'content' in row ? { ...row, content: appendText(row.content, text) } : row;
}

function withKeptContent(row: Row, current: Row | undefined, kept: number): Row {
  if (!('content' in row) || current?.kind !== row.kind) return row;
  return { ...row, content: [...current.content.slice(0, kept), ...row.content] } as Row;
}

/** For code that reads a chat and does not change it. */
export type ReadonlyChatState = Readonly<Omit<ChatState, 'apply'>>;

export class ChatState {
  fields: ChatFields;
  private list: Row[];
  private readonly indexes = new Map<string, number>();
  private readonly reserved = new Set<string>();

  constructor({ fields, rows }: ChatSnapshot) {
    this.fields = fields;
    this.list = [...rows];
    this.reindex(0);
  }

  get rows(): readonly Row[] {
    return this.list;
  }

  /** How many rows a view is still waiting for. What it works out from many rows is out of date when this changes. */
  get reservedCount(): number {
    return this.reserved.size;
  }

  /** Agents choose their ids freely, so each kind of row, each subagent and each epoch gets a namespace. */
  rowId(kind: Row['kind'], idFromAgent: string, parent?: string): string {
    return `${parent ?? this.fields.epoch}/${kind}:${idFromAgent}`;
  }

  /** For a row that the agent has not named. */
  newRowId(kind: Row['kind']): string {
    let serial = this.list.length;
    while (this.indexes.has(this.rowId(kind, String(serial)))) serial++;
    return this.rowId(kind, String(serial));
  }

  indexOf(id: string): number | undefined {
    return this.indexes.get(id);
  }

  row(id: string): Row | undefined {
    const index = this.indexes.get(id);
    return index === undefined ? undefined : this.list[index];
  }

  rowOfKind<Kind extends Row['kind']>(kind: Kind, id: string): (Row & { kind: Kind }) | undefined {
    const row = this.row(id);
    return row?.kind === kind ? (row as Row & { kind: Kind }) : undefined;
  }

  snapshot(): ChatSnapshot {
    return { fields: this.fields, rows: [...this.list] };
  }

  apply(patch: ViewPatch): void {
    if (patch.op === 'reserve') return this.reserve(patch.ids);
    if (patch.op === 'set') {
      this.fields = { ...this.fields, ...patch.fields };
      for (const key of patch.unset ?? []) delete this.fields[key];
      return;
    }
    const id = patch.op === 'row' ? patch.row.id : patch.id;
    const index = this.indexes.get(id);
    this.reserved.delete(id);
    if (patch.op === 'row') {
      if (index === undefined) this.indexes.set(patch.row.id, this.list.length);
      this.list[index ?? this.list.length] = patch.kept
        ? withKeptContent(patch.row, this.row(patch.row.id), patch.kept)
        : patch.row;
    } else if (index !== undefined && patch.op === 'append') {
      this.list[index] = withText(this.list[index] as Row, patch.text);
    } else if (index !== undefined) {
      this.list.splice(index, 1);
      this.indexes.delete(patch.id);
      this.reindex(index);
    }
  }

  private reserve(ids: readonly string[]): void {
    for (const id of ids) {
      if (this.indexes.has(id)) continue;
      this.apply({ op: 'row', row: { kind: 'agent', id, content: [], isHidden: true } });
      this.reserved.add(id);
    }
  }

  private reindex(from: number): void {
    for (let index = from; index < this.list.length; index++) this.indexes.set((this.list[index] as Row).id, index);
  }
}

import type { EditorProps, EditorView } from 'prosemirror-view';
import { draftText, textPart, type Draft } from '../../src/core/chat/draft';
import { MAX_ATTACHMENT_BYTES } from '../../src/core/chat/view';
import { act } from '../host';
import { toDraft } from './document';
import { filesIn, largePasteAsFile } from './pasted-files';

const COPY_ID_MIME_TYPE = 'application/x-skillet-copy-id';

/** The clipboard holds only this copy's id, so no other page or program can paste a chip into a message. */
let copied: { id: string; draft: Draft } | undefined;

function copy(view: EditorView, event: ClipboardEvent): boolean {
  const { selection } = view.state;
  if (selection.empty || !event.clipboardData) return true;
  copied = { id: crypto.randomUUID(), draft: toDraft(selection.content().content) };
  event.clipboardData.setData('text/plain', draftText(copied.draft));
  event.clipboardData.setData(COPY_ID_MIME_TYPE, copied.id);
  event.preventDefault();
  if (event.type === 'cut') view.dispatch(view.state.tr.deleteSelection());
  return true;
}

export interface InsertTarget {
  chatId(): string;
  insert(draft: Draft): void;
  showError(reason: string): void;
  attachmentStarted(): void;
  attachmentEnded(wasAdded: boolean): void;
}

/** Its chip replaces `placeholder`, or else goes to the cursor. */
export function attach(file: File, target: InsertTarget, placeholder?: string): void {
  if (file.size > MAX_ATTACHMENT_BYTES)
    return target.showError(`${file.name} is larger than the limit of ${MAX_ATTACHMENT_BYTES / 2 ** 20} MiB.`);
  const chatId = target.chatId();
  const reader = new FileReader();
  target.attachmentStarted();
  reader.addEventListener('load', () => {
    const dataUrl = reader.result as string;
    const data = dataUrl.slice(dataUrl.indexOf(',') + 1);
    act({ type: 'attachData', name: file.name, mimeType: file.type, data, placeholder }, chatId);
  });
  reader.addEventListener('error', () => {
    target.attachmentEnded(false);
    target.showError(`${file.name} could not be read. Mention a folder with @.`);
  });
  reader.readAsDataURL(file);
}

/** Inserts what was pasted or dropped. Text never becomes a chip. */
export function insertTransfer(data: DataTransfer, how: 'paste' | 'drop', target: InsertTarget): void {
  const text = data.getData('text/plain');
  const uriList = how === 'drop' ? data.getData('application/vnd.code.uri-list') || data.getData('text/uri-list') : '';
  const uris = uriList.split(/\r?\n/).filter((uri) => /^(?:file|vscode-remote|untitled):/.test(uri));
  const [files, largePaste] = [filesIn(data), largePasteAsFile(text)];
  if (copied && data.getData(COPY_ID_MIME_TYPE) === copied.id) target.insert(copied.draft);
  else if (files.length > 0) for (const file of files) attach(file, target);
  else if (uris.length > 0) {
    target.attachmentStarted();
    act({ type: 'attachUris', uris });
  } else if (largePaste) attach(largePaste, target);
  else if (text) target.insert([textPart(text)]);
}

export function clipboardHandlers(target: InsertTarget): NonNullable<EditorProps['handleDOMEvents']> {
  return {
    copy,
    cut: copy,
    paste(_view, event) {
      event.preventDefault();
      if (event.clipboardData) insertTransfer(event.clipboardData, 'paste', target);
      return true;
    },
    // The root element handles drops.
    drop: () => true,
  };
}

// What the early box passes on to the rest of the page, which is another bundle.
import type { SendAction } from '../composer/enter-key';

export interface EarlyFile {
  file: File;
  /** The text that keeps its place until the host has made it an attachment. A file that is too large has none. */
  placeholder?: string;
}

export interface EarlyText {
  text: string;
  selection: [start: number, end: number];
  /** The pastes that become attachments, which only the composer can make. */
  pastes: EarlyFile[];
  /** Whether a `$` in the text was pasted. Pasted text never becomes a chip. */
  hasPastedDollar: boolean;
}

export interface EarlyInput {
  /** The messages that were ended with Enter, oldest first. */
  sent: (EarlyText & { action: SendAction })[];
  unsent: EarlyText;
  hadFocus: boolean;
}

export interface EarlyBox {
  /** Set while an input method is composing, which removing the box would cut short. */
  composition?: Promise<void>;
  remove(): EarlyInput;
}

export interface VsCodeApi {
  postMessage(message: unknown): void;
  setState(state: unknown): void;
}

declare global {
  /** It may be called only once in a page. */
  function acquireVsCodeApi(): VsCodeApi;

  interface Window {
    vsCodeApi?: VsCodeApi;
    earlyBox?: EarlyBox;
  }
}

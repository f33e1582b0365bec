import { readFileSync } from 'node:fs';
import * as vscode from 'vscode';
import { PLACEHOLDER } from '../../core/chat/placeholder';
import { readKeySettings } from './key-settings';

/** The HTML of a message box that takes typing at once. Its script then loads `links`, and runs `script`. */
export function earlyBox(
  folder: vscode.Uri,
  nonces: { style: string; script: string },
  links: string,
  script: string,
): { head: string; body: string } {
  const read = (name: string): string => readFileSync(vscode.Uri.joinPath(folder, name).fsPath, 'utf8');
  const { enterSteers, enterInsertsNewLine } = readKeySettings();
  return {
    head: `<style data-early nonce="${nonces.style}">${read('early.css')}</style>`,
    body: `<div data-early class="early column">
      <div class="composer">
        <textarea class="early-text" aria-label="Message" placeholder="${PLACEHOLDER}" rows="1" dir="auto"
          data-enter-steers="${enterSteers}" data-enter-inserts-new-line="${enterInsertsNewLine}"></textarea>
        <div class="toolbar"></div>
      </div>
    </div>
    <template data-early data-script="${script}">${links}</template>
    <script nonce="${nonces.script}">${read('early.js')}</script>`,
  };
}

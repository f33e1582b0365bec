// The script inside a chat's HTML. VS Code hides a page until its files have loaded, so this one starts with none.
import { leaveShortcutsToEditor } from '../keys';
import { startEarlyBox } from './box';

const api = (window.vsCodeApi = acquireVsCodeApi());
window.earlyBox = startEarlyBox(document.querySelector('textarea') as HTMLTextAreaElement);
leaveShortcutsToEditor();

function loadRest(): void {
  api.postMessage({ type: 'painted' });
  const { content, dataset } = document.querySelector('template') as HTMLTemplateElement;
  const links = document.importNode(content, true);
  // The script measures what it renders, so it waits for the styles. If they fail, it must still send what was typed.
  for (const type of ['load', 'error'])
    links.querySelector('[rel=stylesheet]')?.addEventListener(type, () => {
      document.head.append(Object.assign(document.createElement('script'), { type: 'module', src: dataset.script }));
    });
  document.head.append(links);
}

window.addEventListener('load', () => requestAnimationFrame(() => setTimeout(loadRest)));

import * as vscode from 'vscode';
import { getString } from '../../core/values';
import { earlyBox } from './early-box';

const CHAT_ROOT = 'skillet-app';

export interface Page {
  webview: vscode.Webview;
  /** Whether it has asked for a snapshot, which can happen before the main bundle has loaded. */
  isReady: boolean;
  /** Resolves when the page first shows something. A hidden page may never do so. */
  painted: Promise<void>;
}

export function tabIcon(extensionUri: vscode.Uri): vscode.WebviewPanel['iconPath'] {
  const icon = (theme: string): vscode.Uri => vscode.Uri.joinPath(extensionUri, 'media', `tab-${theme}.svg`);
  return { light: icon('light'), dark: icon('dark') };
}

/** The page may run our scripts and styles and show embedded media. It can reach nothing else. */
export function loadPage(webview: vscode.Webview, extensionUri: vscode.Uri, root = CHAT_ROOT, bundle = 'main'): Page {
  const painted = new Promise<void>((resolve) =>
    webview.onDidReceiveMessage((message: unknown) => {
      page.isReady ||= getString(message, 'type') !== 'painted';
      resolve();
    }),
  );
  const page: Page = { webview, isReady: false, painted };
  const folder = vscode.Uri.joinPath(extensionUri, 'dist', 'webview');
  const assetUrl = (name: string): string => webview.asWebviewUri(vscode.Uri.joinPath(folder, name)).toString();
  const source = webview.cspSource;
  // The toolkit probes for `:focus-visible` with an empty style element, and gives it the nonce in `csp-nonce`.
  const nonces = { style: crypto.randomUUID(), script: crypto.randomUUID() };
  const policy = `default-src 'none'; script-src ${source} 'nonce-${nonces.script}'; style-src ${source} 'nonce-${nonces.style}'; font-src data:; img-src data:; media-src data:`;
  const script = assetUrl(`${bundle}.js`);
  const links = [
    ...[...new Set(['main', bundle])].map((name) => `<link rel="stylesheet" href="${assetUrl(`${name}.css`)}" />`),
    ...[assetUrl('shared.js'), script].map((url) => `<link rel="modulepreload" href="${url}" />`),
  ].join('');
  const { head, body } =
    root === CHAT_ROOT
      ? earlyBox(folder, nonces, links, script)
      : { head: links, body: `<script type="module" src="${script}"></script>` };
  webview.options = { enableScripts: true, localResourceRoots: [folder] };
  webview.html = `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8" />
    <meta http-equiv="Content-Security-Policy" content="${policy}" />
    <meta property="csp-nonce" content="${nonces.style}" />
    <meta name="viewport" content="width=device-width, initial-scale=1" />
    <title>Skillet</title>
    ${head}
  </head>
  <body>
    <${root}></${root}>
    ${body}
  </body>
</html>`;
  return page;
}

import * as vscode from 'vscode';

export interface Page {
  webview: vscode.Webview;
  /** Whether it has asked for a snapshot, which can happen before the main bundle has loaded. */
  isReady: boolean;
}

export function tabIcon(extensionUri: vscode.Uri): vscode.WebviewPanel['iconPath'] {
  const icon = (theme: string): vscode.Uri => vscode.Uri.joinPath(extensionUri, 'media', `tab-${theme}.svg`);
  return { light: icon('light'), dark: icon('dark') };
}

/** The page may run our scripts and styles and show embedded media. It can reach nothing else. */
export function loadPage(
  webview: vscode.Webview,
  extensionUri: vscode.Uri,
  root = 'skillet-app',
  bundle = 'main',
): Page {
  const page = { webview, isReady: false };
  webview.onDidReceiveMessage(() => (page.isReady = true));
  const folder = vscode.Uri.joinPath(extensionUri, 'dist', 'webview');
  const assetUrl = (name: string): string => webview.asWebviewUri(vscode.Uri.joinPath(folder, name)).toString();
  const source = webview.cspSource;
  // The toolkit probes for `:focus-visible` with an empty style element, and gives it the nonce in `csp-nonce`.
  const nonce = crypto.randomUUID();
  const policy = `default-src 'none'; script-src ${source}; style-src ${source} 'nonce-${nonce}'; font-src data:; img-src data:; media-src data:`;
  const styles = [...new Set(['main', bundle])].map(
    (name) => `<link rel="stylesheet" href="${assetUrl(`${name}.css`)}" />`,
  );
  webview.options = { enableScripts: true, localResourceRoots: [folder] };
  webview.html = `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8" />
    <meta http-equiv="Content-Security-Policy" content="${policy}" />
    <meta property="csp-nonce" content="${nonce}" />
    <meta name="viewport" content="width=device-width, initial-scale=1" />
    <title>Skillet</title>
    ${styles.join('')}
    <link rel="modulepreload" href="${assetUrl('shared.js')}" />
  </head>
  <body>
    <${root}></${root}>
    <script type="module" src="${assetUrl(`${bundle}.js`)}"></script>
  </body>
</html>`;
  return page;
}

// The floor: it batches an agent's updates for 30 ms and appends them as plain text. It parses no Markdown,
// checks nothing and stores nothing.
const { spawn } = require('node:child_process');
const { createInterface } = require('node:readline');
const vscode = require('vscode');

const PAGE = `<body><div role="log" style="height: 85vh; overflow: auto; white-space: pre-wrap"></div>
<textarea aria-label="Message"></textarea><script>
const [api, log, box] = [acquireVsCodeApi(), ...document.body.children];
box.onkeydown = (event) => {
  if (event.key !== 'Enter') return;
  event.preventDefault();
  api.postMessage(box.value);
  box.value = log.textContent = '';
};
onmessage = ({ data }) => {
  log.appendChild(document.createElement('div')).textContent = data;
  log.scrollTop = log.scrollHeight;
};
</script></body>`;

function startAgent({ command, args }, webview) {
  const { stdin, stdout } = spawn(command, args);
  let batch = '';
  createInterface({ input: stdout }).on('line', (line) => {
    const update = JSON.parse(line).params?.update;
    const text = update?.content?.text ?? (update?.title && `\n${update.title}\n`);
    if (text && !batch) setTimeout(() => (void webview.postMessage(batch), (batch = '')), 30);
    batch += text ?? '';
  });
  return (text) =>
    stdin.write(
      `${JSON.stringify({ id: 1, method: 'session/prompt', params: { sessionId: 's', prompt: [{ text }] } })}\n`,
    );
}

exports.activate = () => {
  const resolveWebviewView = ({ webview }) => {
    const agents = Object.values(vscode.workspace.getConfiguration('skillet').get('agents')).map((agent) =>
      startAgent(agent, webview),
    );
    webview.options = { enableScripts: true };
    webview.html = PAGE;
    // The first word picks the protocol's version.
    webview.onDidReceiveMessage((text) => agents[text[0] - 1](text.slice(2)));
  };
  vscode.window.registerWebviewViewProvider(
    'baseline.log',
    { resolveWebviewView },
    { webviewOptions: { retainContextWhenHidden: true } },
  );
};

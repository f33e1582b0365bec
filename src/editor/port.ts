import { homedir } from 'node:os';
import { join } from 'node:path';
import * as vscode from 'vscode';
import type { EditorPort } from '../host/editor-port';
import { readSettings, type AgentSettings } from '../host/settings';
import { readText, writeText } from './documents';

const LOG_BATCH_MS = 100;

function demoAgent({ extensionPath, globalStorageUri }: vscode.ExtensionContext): AgentSettings {
  return {
    // The editor's own Node, so that the demo needs nothing installed.
    command: process.execPath,
    args: [
      join(extensionPath, 'dist', 'demo-agent.js'),
      `--skills=${join(extensionPath, 'media', 'skills')}`,
      `--state=${join(globalStorageUri.fsPath, 'demo')}`,
    ],
    env: { ELECTRON_RUN_AS_NODE: '1' },
    filesystem: { shared: true, mappings: [] },
  };
}

/** Each write to a channel crosses to another process, and an agent can send thousands of lines a second. */
function batchedLog(channel: vscode.OutputChannel): (line: string) => void {
  const lines: string[] = [];
  return (line) => {
    if (lines.push(`${new Date().toISOString().slice(11, 23)} ${line}`) > 1) return;
    setTimeout(() => channel.appendLine(lines.splice(0).join('\n')), LOG_BATCH_MS);
  };
}

export function createEditorPort(context: vscode.ExtensionContext, channel: vscode.OutputChannel): EditorPort {
  const roots = (): string[] =>
    (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === 'file').map(({ uri }) => uri.fsPath);
  return {
    isTrusted: () => vscode.workspace.isTrusted,
    roots,
    settings() {
      const configuration = vscode.workspace.getConfiguration('skillet');
      const variables = { home: homedir(), workspaceFolder: roots()[0], env: process.env };
      return readSettings((key) => configuration.get(key), variables, demoAgent(context));
    },
    readText,
    writeText,
    log: batchedLog(channel),
  };
}

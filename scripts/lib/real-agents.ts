import { join } from 'node:path';
import { installPinned } from './pinned';
import { CACHE } from './project';

/** The versions that docs/agents.md and the agent profiles describe. */
export const PINNED_AGENTS = {
  codex: ['@agentclientprotocol/codex-acp@2.13.0'],
  claude: ['@agentclientprotocol/claude-agent-acp@0.101.0'],
  opencode: ['opencode-ai@1.19.5'],
  gemini: ['@google/gemini-cli@0.72.0'],
  qwen: ['@qwen-code/qwen-code@0.24.4'],
  pi: ['pi-acp@0.0.34', '@earendil-works/pi-coding-agent@1.10.0'],
  copilot: ['@github/copilot@1.0.102'],
  kilo: ['@kilocode/cli@7.7.7'],
  cline: ['cline@3.0.76'],
  droid: ['droid@0.215.0'],
};

export function agentFolder(name: string): string {
  return join(CACHE, 'agents', name);
}

export function installAgents(): void {
  for (const [name, packages] of Object.entries(PINNED_AGENTS)) installPinned(join('agents', name), packages);
}

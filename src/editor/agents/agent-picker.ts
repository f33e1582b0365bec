import { basename } from 'node:path';
import * as vscode from 'vscode';
import { urlWithoutCredentials } from '../../acp/transport/url';
import { agentTitle, DEMO_AGENT_ID, type Settings } from '../../host/settings/settings';
import { checkIcon, pickOne, separator, type PickItem } from '../ports/quick-input';

export interface PickedAgent {
  id: string;
  /** It takes over the current chat, and does not start a new one. */
  continues: boolean;
}

type Item = PickItem & Partial<PickedAgent> & { command?: string };

export function describeAgent(settings: Settings, id: string): PickItem {
  const [agent, label] = [settings.agents.get(id), agentTitle(settings, id)];
  if (!agent || 'problem' in agent) return { label, icon: 'warning', description: agent?.problem };
  if (id === DEMO_AGENT_ID) return { label, description: 'Built in, with no model' };
  return { label, description: 'url' in agent ? urlWithoutCredentials(agent.url) : basename(agent.command) };
}

/** Resolves to undefined if the user canceled, kept the current agent, or chose to add or manage agents. */
export async function pickAgent(
  settings: Settings,
  currentId: string,
  offers: 'new' | 'continue' | 'both',
): Promise<PickedAgent | undefined> {
  const agents = [...settings.agents.keys()].map((id): Item => ({
    id,
    icon: checkIcon(id === currentId),
    ...describeAgent(settings, id),
  }));
  const others = agents.filter(({ id }) => id !== currentId);
  const labeled = (start: string, icon: string, continues: boolean): Item[] =>
    (continues ? others : agents).map((item) => ({
      ...item,
      label: `${start} ${item.label}`,
      continues,
      icon: item.icon === 'warning' ? item.icon : icon,
    }));
  const items: Item[] = {
    new: agents,
    continue: others.map((item) => ({ ...item, continues: true })),
    both: [
      ...labeled('Continue with', 'arrow-right', true),
      separator(''),
      ...labeled('New chat with', 'comment', false),
    ],
  }[offers];
  const placeHolder = offers === 'continue' ? 'Choose an agent to continue this chat' : 'Choose an agent';
  const commands: Item[] = [
    { label: 'Add an Agent…', icon: 'add', command: 'skillet.addAgent' },
    { label: 'Manage Agents…', icon: 'gear', command: 'skillet.manageAgents' },
  ];
  const picked = await pickOne<Item>([...items, separator(''), ...commands], { placeHolder });
  if (picked?.command) await vscode.commands.executeCommand(picked.command);
  return picked?.id === undefined || (picked.id === currentId && offers !== 'both')
    ? undefined
    : { id: picked.id, continues: picked.continues ?? false };
}

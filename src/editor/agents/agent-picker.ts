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

type Item = PickItem & Partial<PickedAgent>;

/** Resolves to undefined if the user canceled, kept the current agent or chose to add one. */
export async function pickAgent(
  settings: Settings,
  currentId: string,
  offers: 'new' | 'continue' | 'both',
): Promise<PickedAgent | undefined> {
  const agents = [...settings.agents].map(([id, agent]): Item => {
    const item = { id, label: agentTitle(settings, id), icon: checkIcon(id === currentId) };
    if ('problem' in agent) return { ...item, icon: 'warning', description: agent.problem };
    if (id === DEMO_AGENT_ID) return { ...item, description: 'Built in, with no model' };
    return { ...item, description: 'url' in agent ? urlWithoutCredentials(agent.url) : basename(agent.command) };
  });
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
  const picked = await pickOne<Item>([...items, separator(''), { label: 'Add an Agent…', icon: 'add' }], {
    placeHolder,
  });
  if (picked && picked.id === undefined) await vscode.commands.executeCommand('skillet.addAgent');
  return picked?.id === undefined || (picked.id === currentId && offers !== 'both')
    ? undefined
    : { id: picked.id, continues: picked.continues ?? false };
}

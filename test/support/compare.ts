import type { Editor } from './editor';

/** A comparison's page, while it is the only editor tab with a page of ours. */
export function comparisonOf(editor: Editor) {
  const page = editor.chatInTab;
  const column = (name: string) => page.frame.getByRole('region', { name, exact: true });
  return {
    page,
    column,
    followUp: page.frame.getByRole('textbox', { name: 'Follow-up' }),
    part: (name: string, title: string) => column(name).getByRole('group', { name: title, exact: true }),
    status: (name: string, status: string, timeout?: number) =>
      column(name).getByText(status, { exact: true }).first().waitFor({ timeout }),
  };
}

/** Checks these in the open list of Compare Agents, and accepts it. */
export async function chooseAgents(editor: Editor, names: string[]) {
  const { quickPick } = editor;
  await quickPick.getByPlaceholder('Choose 2 to 4 agents or models').waitFor();
  for (const name of names) await editor.choose(new RegExp(`^${name}$`));
  await quickPick.getByText(`${names.length} Selected`).waitFor();
  await quickPick.getByRole('button', { name: 'OK' }).click();
}

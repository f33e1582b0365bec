import { showInfo } from '../ports/notifications';
import { pickOne, showInputBox, type PickItem } from '../ports/quick-input';
import type { Secrets } from '../ports/secrets';

function secretItems({ names }: Secrets): (PickItem & { name?: string })[] {
  return names.map((name) => ({ label: name, name }));
}

async function pickOrEnterName(secrets: Secrets): Promise<string | undefined> {
  const items = secretItems(secrets);
  if (items.length > 0) {
    items.unshift({ label: 'New Secret…' });
    const picked = await pickOne(items, { placeHolder: 'Choose a secret to change' });
    if (!picked || picked.name) return picked?.name;
  }
  return showInputBox({
    title: 'Name the secret',
    validateInput: (name) =>
      /^[\p{L}\p{M}\p{N}_.-]+$/u.test(name) ? undefined : 'Use letters, digits, dots, hyphens and underscores.',
    ignoreFocusOut: true,
  });
}

export async function setSecret(secrets: Secrets): Promise<void> {
  const name = await pickOrEnterName(secrets);
  if (name && (await secrets.ask(name, { prompt: `Enter the secret "${name}"`, isHidden: true })))
    void showInfo(`Secret stored. Use it in settings as \${secret:${name}}. Restart a running agent to apply it.`);
}

export async function deleteSecret(secrets: Secrets): Promise<void> {
  if (secrets.names.length === 0) return void showInfo('Skillet has no secrets stored.');
  const picked = await pickOne(secretItems(secrets), { placeHolder: 'Choose a secret to delete' });
  if (picked?.name) await secrets.set(picked.name);
}

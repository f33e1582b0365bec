// The edits that Manage Agents offers. Each resolves to whether the entry has changed.
import { joinCommandLine, splitCommandLine } from '../../core/command-line';
import { isCredentialName } from '../../core/credentials';
import { getArray, getEntries, getString } from '../../core/values';
import { canBeHidden, withKeysHidden, withScheme, type AgentEntries } from '../../host/agents/agent-entries';
import { secretsUsedIn, type Entry } from '../../host/agents/entry-values';
import { pickOne, separator, showInputBox, type PickItem } from '../ports/quick-input';
import { askForCommand, askForUrl } from './entry-inputs';

const TABLES = {
  env: { noun: 'Variable', pattern: /^[^\s=]+$/, rule: 'Enter a name without spaces or "=".', example: 'API_KEY' },
  headers: { noun: 'Header', pattern: /^[\w.-]+$/, rule: 'Use letters, digits and hyphens.', example: 'Authorization' },
};
type Table = keyof typeof TABLES;

function argumentsOf(entry: Entry): string[] {
  return (getArray(entry, 'args') ?? []).map(String);
}

function isSecret(name: string, value: string): boolean {
  return isCredentialName(name) || secretsUsedIn(value).length > 0;
}

export class AgentEditor {
  constructor(
    private readonly entries: AgentEntries,
    private readonly id: string,
  ) {}

  async command(): Promise<boolean> {
    const entry = this.entries.get(this.id);
    const command = getString(entry, 'command');
    const typed = await askForCommand(joinCommandLine([...(command ? [command] : []), ...argumentsOf(entry)]));
    return this.save(typed);
  }

  /** For an agent from the registry, whose command is not in the settings. */
  async extraArguments(): Promise<boolean> {
    const value = joinCommandLine(argumentsOf(this.entries.get(this.id)));
    const line = await showInputBox({ title: "Arguments to add to the registry's own", value, ignoreFocusOut: true });
    return line !== undefined && line !== value && this.save({ args: splitCommandLine(line) });
  }

  async url(): Promise<boolean> {
    const before = getString(this.entries.get(this.id), 'url');
    const url = await askForUrl(before);
    return url !== undefined && url !== before && this.save({ url });
  }

  /** Lists the variables or headers again after each change, until the user is done. */
  async table(table: Table): Promise<boolean> {
    const { noun } = TABLES[table];
    for (let hasChanged = false; ;) {
      const rows = getEntries(this.entries.get(this.id), table).map(([name, raw]) => ({ name, value: String(raw) }));
      const items: (PickItem & { run?: () => Promise<boolean> })[] = [
        ...rows.map(({ name, value }) => ({
          label: name,
          icon: isSecret(name, value) ? 'key' : 'symbol-variable',
          description: isSecret(name, value) ? '••••••' : value,
          run: () => this.changeOrRemove(table, name, value),
        })),
        separator(''),
        { label: `Add a ${noun}…`, icon: 'add', run: () => this.add(table) },
        { label: 'Done', icon: 'check' },
      ];
      const picked = await pickOne(items, { placeHolder: `Choose a ${noun.toLowerCase()}`, ignoreFocusOut: true });
      if (!picked?.run) return hasChanged;
      if (await picked.run()) hasChanged = true;
    }
  }

  private async add(table: Table): Promise<boolean> {
    const { noun, pattern, rule, example } = TABLES[table];
    const name = await showInputBox({
      title: `Name the ${noun.toLowerCase()}`,
      placeHolder: example,
      validateInput: (text) => (pattern.test(text.trim()) ? undefined : rule),
      ignoreFocusOut: true,
    });
    return name !== undefined && this.askForValue(table, name.trim(), '');
  }

  private async changeOrRemove(table: Table, name: string, value: string): Promise<boolean> {
    const [change, remove] = [
      { label: 'Change the Value…', icon: 'edit' },
      { label: 'Remove', icon: 'trash' },
    ];
    const picked = await pickOne([change, remove], { placeHolder: name, ignoreFocusOut: true });
    if (picked !== remove) return picked !== undefined && this.askForValue(table, name, value);
    await this.entries.update(this.id, (entry) => ({
      ...entry,
      [table]: Object.fromEntries(getEntries(entry, table).filter(([other]) => other !== name)),
    }));
    return true;
  }

  private async askForValue(table: Table, name: string, before: string): Promise<boolean> {
    const isHidden = isSecret(name, before);
    const hasScheme = isHidden && table === 'headers' && /authorization$/i.test(name);
    const { scheme: oldScheme } = withScheme('', before);
    const schemeHint = oldScheme
      ? `"${oldScheme.trim()}" stays before it.`
      : 'Start with the scheme, such as "Bearer".';
    const typed = await showInputBox({
      title: `The value of ${name}`,
      prompt: isHidden ? `It goes into secret storage.${hasScheme ? ` ${schemeHint}` : ''}` : undefined,
      password: isHidden,
      value: isHidden ? '' : before,
      validateInput: (text) => (isHidden && !text.trim() ? 'Enter a value.' : undefined),
      ignoreFocusOut: true,
    });
    if (typed === undefined) return false;
    const { scheme, credential: value } = hasScheme
      ? withScheme(typed.trim(), before)
      : { scheme: '', credential: typed.trim() };
    await this.entries.update(this.id, (entry, hide) => ({
      ...entry,
      [table]: {
        ...Object.fromEntries(getEntries(entry, table)),
        [name]: scheme + (isHidden && canBeHidden(value) ? hide(name, value) : value),
      },
    }));
    return true;
  }

  /** Variables are added to those that the entry has. */
  private async save(typed: Entry | undefined): Promise<boolean> {
    if (!typed) return false;
    await this.entries.update(this.id, (entry, hide) => {
      const changes = withKeysHidden(typed, hide);
      const env = Object.fromEntries([...getEntries(entry, 'env'), ...getEntries(changes, 'env')]);
      return { ...entry, ...changes, ...('env' in changes && { env }) };
    });
    return true;
  }
}

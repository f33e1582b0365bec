import PQueue from 'p-queue';
import type * as vscode from 'vscode';
import { getPath, getStrings } from '../../core/values';
import type { SecretPrompt } from '../../host/editor-port';
import { pickOne, showInputBox } from './quick-input';

const STORED_NAMES = { key: 'secretNames', format: 1 };
type NameList = 'names' | 'visible';

/** API keys and tokens in VS Code's SecretStorage. It cannot list its keys, so the names are kept in global state. */
export class Secrets {
  /** One prompt at a time: a second input box would cancel the first. */
  private readonly prompts = new PQueue({ concurrency: 1 });

  constructor(private readonly context: vscode.ExtensionContext) {}

  get names(): string[] {
    return this.stored('names');
  }

  /** The values to mask. An answer that was typed in the open, such as a region or a folder, is not among them. */
  async values(): Promise<string[]> {
    const visible = this.stored('visible');
    const hidden = this.names.filter((name) => !visible.includes(name));
    return (await Promise.all(hidden.map(async (name) => this.get(name)))).flatMap((value) => value ?? []);
  }

  get(name: string): Thenable<string | undefined> {
    return this.context.secrets.get(name);
  }

  /** Without a value, it deletes the secret. */
  async set(name: string, value?: string): Promise<void> {
    await (value === undefined ? this.context.secrets.delete(name) : this.context.secrets.store(name, value));
    await this.mark('names', name, value !== undefined);
    await this.mark('visible', name, false);
  }

  getOrAsk(name: string, question: SecretPrompt): Promise<string | undefined> {
    const getOrAsk = async (): Promise<string | undefined> => {
      const value = (await this.get(name)) ?? (await this.ask(name, question));
      if (value !== undefined) await this.mark('visible', name, question.mayBeShown?.(value) ?? false);
      return value;
    };
    return this.prompts.add(getOrAsk, { throwOnTimeout: true });
  }

  async ask(name: string, question: SecretPrompt): Promise<string | undefined> {
    const { prompt, isHidden, suggestion, choices, allowsEmpty } = question;
    const value = choices
      ? (
          await pickOne(
            choices.map((label) => ({ label })),
            { title: prompt, ignoreFocusOut: true },
          )
        )?.label
      : (
          await showInputBox({
            title: prompt,
            password: isHidden,
            value: suggestion,
            ignoreFocusOut: true,
          })
        )?.trim();
    if (value === undefined || (value === '' && !allowsEmpty)) return undefined;
    await this.set(name, value);
    return value;
  }

  private stored(list: NameList): string[] {
    const stored = this.context.globalState.get(STORED_NAMES.key);
    return getPath(stored, 'format') === STORED_NAMES.format ? getStrings(stored, list) : [];
  }

  private async mark(list: NameList, name: string, isListed: boolean): Promise<void> {
    const before = this.stored(list);
    if (before.includes(name) === isListed) return;
    await this.context.globalState.update(STORED_NAMES.key, {
      format: STORED_NAMES.format,
      names: this.stored('names'),
      visible: this.stored('visible'),
      [list]: isListed ? [...before, name] : before.filter((other) => other !== name),
    });
  }
}

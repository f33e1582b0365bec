import { valueName } from '../../core/chat/options';
import type { Chat } from '../../host/chat/chat';
import { checkIcon, pickOne, separator, type PickItem } from '../ports/quick-input';

/** Without an id, the user first picks which option to set. */
export async function pickOption(
  chat: Chat,
  optionId?: string,
): Promise<{ id: string; value: string | boolean } | undefined> {
  const { options } = chat.state.fields;
  const optionItems = options.map((option) => ({ option, label: option.name, description: valueName(option) }));
  const option =
    optionId === undefined
      ? (await pickOne(optionItems, { placeHolder: 'Choose an option' }))?.option
      : options.find(({ id }) => id === optionId);
  if (!option) return undefined;
  if (option.type === 'boolean') return { id: option.id, value: !option.value };
  const items = option.choices.flatMap(
    ({ value, name, description, group }, index): (PickItem & { value?: string })[] => [
      ...(group && group !== option.choices[index - 1]?.group ? [separator(group)] : []),
      { value, label: name, description, icon: checkIcon(value === option.value) },
    ],
  );
  const picked = await pickOne(items, { placeHolder: option.name, matchOnDescription: true });
  return picked?.value === undefined ? undefined : { id: option.id, value: picked.value };
}

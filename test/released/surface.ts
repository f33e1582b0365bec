// What a manifest offers, as one line for each fact, so that adding to it never takes a line away.
function schemaFacts(name, schema): string[] {
  const nested = Object.entries(schema.properties ?? {}).flatMap(([key, inner]) => [
    ...schemaFacts(`${name}.${key}`, inner),
    ...(schema.required?.includes(key) ? [] : [`${name}.${key} is optional`]),
  ]);
  const isOpen = schema.type === 'object' && schema.additionalProperties !== false;
  return [
    ...[schema.type ?? []].flat().map((type) => `${name} has type ${type}`),
    ...(schema.enum ?? []).map((value) => `${name} allows ${JSON.stringify(value)}`),
    ...('default' in schema ? [`${name} defaults to ${JSON.stringify(schema.default)}`] : []),
    ...(isOpen ? [`${name} allows other keys`, ...schemaFacts(`${name}.*`, schema.additionalProperties ?? {})] : []),
    ...(schema.items ? schemaFacts(`${name}[]`, schema.items) : []),
    ...nested,
  ];
}

/** Our chords give way where the editor uses the key: in Cursor, in the terminal on macOS and in a notebook. */
const GIVING_WAY = ['!skillet.isCtrlKTaken', '(!isMac || !terminalFocus)', '!notebookEditorFocused'];

function conditionOf(when = '') {
  const terms = when.split(' && ').filter((term) => term && !GIVING_WAY.includes(term));
  return terms.length > 0 && `when ${terms.join(' && ')}`;
}

export function factsOf({ publisher, name, bin, activationEvents, contributes }: any): Record<string, string[]> {
  const settings = [contributes.configuration].flat().flatMap(({ properties }) => Object.entries<any>(properties));
  return {
    // The editor names the storage folder after it.
    identity: [`${publisher}.${name}`],
    bin: Object.entries<string>(bin).map(([command, path]) => `${command} runs ${path}`),
    activationEvents,
    commands: contributes.commands.map(({ command }) => command),
    settings: settings.flatMap(([key, schema]) => [
      ...schemaFacts(key, schema),
      ...(['application', 'machine'].includes(schema.scope) ? [] : [`${key} can be set in a workspace`]),
    ]),
    keybindings: contributes.keybindings.map(({ command, args, key, mac, when }) =>
      [`${key} (${mac}) runs ${command}`, args && `with ${args}`, conditionOf(when)].filter(Boolean).join(' '),
    ),
    viewContainers: Object.values<any>(contributes.viewsContainers).flatMap((list) => list.map(({ id }) => id)),
    views: Object.values<any>(contributes.views).flatMap((list) => list.map(({ id }) => id)),
  };
}

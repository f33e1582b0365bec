import { MAX_CANDIDATES, MIN_CANDIDATES } from '../../core/compare/view';
import { choiceName, type CandidateChoice } from '../../host/compare/choices';
import { createQuickPick, separator, toRow, type PickItem } from '../ports/quick-input';

type Item = PickItem & { choice?: CandidateChoice };

function itemsOf(choices: readonly CandidateChoice[]): Item[] {
  return choices.flatMap((choice, index) => {
    const previous = choices[index - 1];
    const startsModels = choice.model !== undefined && (!previous?.model || previous.agentId !== choice.agentId);
    return [
      ...(startsModels ? [separator(`Models of ${choice.agentTitle}`)] : []),
      { label: choiceName(choice), choice },
    ];
  });
}

/** It stays open until the number of agents is right. Resolves to undefined if the user canceled. */
export function pickAgents(choices: readonly CandidateChoice[]): Promise<CandidateChoice[] | undefined> {
  const picker = createQuickPick<Item>();
  const title = 'Compare Agents';
  picker.title = title;
  picker.placeholder = `Choose ${MIN_CANDIDATES} to ${MAX_CANDIDATES} agents or models`;
  picker.canSelectMany = picker.ignoreFocusOut = true;
  picker.items = itemsOf(choices).map(toRow);
  return new Promise((resolve) => {
    const tooMany = `${title}: choose at most ${MAX_CANDIDATES}`;
    picker.onDidChangeSelection(({ length }) => (picker.title = length > MAX_CANDIDATES ? tooMany : title));
    picker.onDidAccept(() => {
      const picked = choices.filter((choice) => picker.selectedItems.some(({ item }) => item.choice === choice));
      if (picked.length < MIN_CANDIDATES) picker.title = `${title}: choose at least ${MIN_CANDIDATES}`;
      if (picked.length < MIN_CANDIDATES || picked.length > MAX_CANDIDATES) return;
      resolve(picked);
      picker.hide();
    });
    picker.onDidHide(() => {
      resolve(undefined);
      picker.dispose();
    });
    picker.show();
  });
}

// What the demo does in place of a model's judgment.
import { getArray, getNumber, getString } from '../../core/values';

const MIN_SHARED_WORDS = 2;
const COMMON_WORDS = new Set(
  `about also and any are ask but can for from has have how into its not one our please should skill that the their them
  then there these thi use used user want was what when which who why will with would you your`.split(/\s+/),
);
const QUOTING_ASSERTION = /^The (reply|output) (?:contains|includes|mentions|says) ["“]([^"”]+)["”]\.?$/i;

function wordsOf(text: string): Set<string> {
  const words = text.toLowerCase().match(/[\p{L}\p{N}]{3,}/gu) ?? [];
  const singular = words.filter((word) => !COMMON_WORDS.has(word)).map((word) => word.replace(/s$/, ''));
  return new Set(singular.filter((word) => !COMMON_WORDS.has(word)));
}

/** The skill whose name and description share the most words with the message, if they share enough. */
export function matchingSkill<Skill extends { name: string; description: string }>(
  message: string,
  skills: readonly Skill[],
): Skill | undefined {
  const asked = wordsOf(message);
  const [best] = skills
    .map((skill) => ({
      skill,
      shared: [...wordsOf(`${skill.name} ${skill.description}`)].filter((word) => asked.has(word)).length,
    }))
    .sort((a, b) => b.shared - a.shared);
  return best && best.shared >= MIN_SHARED_WORDS ? best.skill : undefined;
}

/** Grades the assertions that only ask for a quoted text, and leaves the others open. */
export function gradeBySearch(request: unknown): object {
  const reply = getString(request, 'run', 'reply') ?? '';
  const files = (getArray(request, 'run', 'files') ?? []).map((file) => getString(file, 'text') ?? '');
  const results = (getArray(request, 'assertions') ?? []).map((assertion) => {
    const number = getNumber(assertion, 'number');
    const [, place = '', quoted] = QUOTING_ASSERTION.exec(getString(assertion, 'text')?.trim() ?? '') ?? [];
    if (!quoted)
      return { number, passed: null, evidence: 'The demo has no model. It can grade only: The reply contains "text".' };
    const where = place.toLowerCase();
    const line = [reply, ...(where === 'output' ? files : [])]
      .flatMap((text) => text.split('\n'))
      .find((text) => text.toLowerCase().includes(quoted.toLowerCase()));
    const evidence = line === undefined ? `No line of the ${where} has "${quoted}".` : `It has the line: ${line}`;
    return { number, passed: line !== undefined, evidence };
  });
  return { assertion_results: results };
}

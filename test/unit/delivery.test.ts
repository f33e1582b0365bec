import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { findSkill } from '../../src/core/skills/catalog';
import { deliver } from '../../src/core/skills/delivery';
import { parseUserMessage } from '../../src/core/skills/parse-message';
import { removeEscapes } from '../../src/core/skills/sections';
import { AGENT_NAMES, agentCatalog, catalogOf, CLAUDE, CODEX } from '../support/catalogs';
import { draft, shown, skill, text } from '../support/drafts';
import { commandEntry, skillEntry } from '../support/fake-agent';
import { violations } from '../support/schema';

const file = (content = 'FILE_TEXT', label = 'a.txt') => ({
  type: 'attachment',
  kind: 'file',
  label,
  block: { type: 'resource', resource: { uri: `file:///ws/${label}`, text: content } },
});
const link = {
  type: 'attachment',
  kind: 'folder',
  label: 'src',
  block: { type: 'resource_link', name: 'src', uri: 'file:///ws/src' },
};
const image = {
  type: 'attachment',
  kind: 'image',
  label: 'image',
  block: { type: 'image', mimeType: 'image/png', data: 'AAAA' },
};

function send(message, catalog): any {
  const bodies = new Map(catalog.skills.map(({ localPath, name }) => [localPath, `BODY_${name}`]));
  const delivery: any = deliver(message, catalog, bodies);
  return delivery.blocks ?? delivery.refusal;
}
const on = (agentName, message, rest?) => send(message, agentCatalog(agentName, rest));
const instructions = (name, folder = '.agents') =>
  `\n\n<skill name="${name}" location="/ws/${folder}/skills/${name}/SKILL.md">\nThe user invoked this skill. Follow it for this message. Its relative paths start from /ws/${folder}/skills/${name}.\n\nBODY_${name}\n</skill>`;

test('a link is written into the text for an agent that drops links', () => {
  expect(on('cline', draft`See ${link}`)).toEqual([text(expect.stringMatching(/^See @src\n[^]*"file:\/\/\/ws\/src"/))]);
});

test.each([
  [draft`[alpha] not /BETA or /review`, '/alpha not /\u2060BETA or /\u2060review'],
  [draft`/review not /beta`, '/review not /\u2060beta'],
  [draft`See /beta/notes.md and src/beta`, 'See /beta/notes.md and src/beta'],
])('an agent that runs commands anywhere runs only the leading one: %#', (message, expected) => {
  expect(on('@factory/cli', message)).toEqual([text(expected)]);
});

describe('skill blocks', () => {
  test('stay in place with inline', () => {
    expect(on('inline', draft`Use [alpha] then [beta] please`)).toEqual([
      text('Use '),
      skill('alpha'),
      text(' then '),
      skill('beta'),
      text(' please'),
    ]);
  });

  test('are one and first without inline', () => {
    expect(on('leading', draft`[alpha] do it`)).toEqual([skill('alpha'), text('do it')]);
    expect(on('leading', draft`Use [alpha] please`)).toEqual([skill('alpha'), text('Use alpha please')]);
    expect(on('leading', draft`Use [alpha] then [beta]`)).toEqual([
      skill('alpha'),
      text(`Use alpha then beta${instructions('beta')}`),
    ]);
  });

  test('a second skill with no other route is refused', () => {
    expect(on('leading', draft`Use [alpha] then [beta]`, { instructionsAllowed: false })).toBe(
      'The skill beta cannot be sent: this agent supports only one skill per message, and sending skills as instructions is turned off.',
    );
  });

  test('the only block goes to the skill that has no file', () => {
    const catalog = catalogOf({
      skill: 'leading',
      entries: [skillEntry('alpha', '/ws/.agents/skills/alpha/SKILL.md'), skillEntry('built-in')],
    });
    expect(send(draft`[alpha] and [built-in]`, catalog)).toEqual([
      skill('built-in'),
      text(`alpha and built-in${instructions('alpha')}`),
    ]);
  });

  test('are never sent for a name that is no longer listed, nor for a command', () => {
    expect(on('inline', draft`Use [removed]`)).toBe(
      'This agent does not currently offer the skill removed. Remove its chip.',
    );
    expect(on('inline', draft`Use [review]`)).toMatch(/does not currently offer the skill review/);
  });

  test('go to an agent with a profile once it adopts the proposal', () => {
    const catalog = catalogOf({ agentName: CLAUDE, skill: 'leading', entries: [skillEntry('alpha')] });
    expect(send(draft`[alpha] read ${file()}`, catalog)).toEqual([skill('alpha'), text('read '), file().block]);
  });
});

describe('commands', () => {
  const attached = '\n\n<attachment name="a.txt" location="file:///ws/a.txt">\nFILE_TEXT\n</attachment>';
  test.each([
    [CODEX, [text('Use $alpha then $beta on '), file().block]],
    [CLAUDE, [text(`/alpha Use alpha then beta on @a.txt${instructions('beta', '.claude')}${attached}`)]],
    ['pi-acp', [text(`/skill:alpha Use alpha then beta on @a.txt${instructions('beta')}${attached}`)]],
    ['qwen-code', [text(`/alpha /beta Use alpha then beta on @a.txt${attached}`)]],
    ['gemini-cli', [text('Use alpha then beta on '), file().block, text(instructions('alpha') + instructions('beta'))]],
  ])('%s gets its own syntax and block order', (agentName, blocks) => {
    expect(on(agentName, draft`Use [alpha] then [beta] on ${file()}`)).toEqual(blocks);
  });

  test('an agent that flattens arguments gets a command only for one plain line', () => {
    expect(on('OpenCode', draft`[alpha] do it`)).toEqual([text('/alpha do it')]);
    expect(on('OpenCode', draft`[alpha] do\n  it`)).toEqual([text(`alpha do\n  it${instructions('alpha')}`)]);
    expect(on('OpenCode', draft`[alpha] ${file()}`)).toEqual([text(`alpha @a.txt${instructions('alpha')}${attached}`)]);
  });

  test('an image goes where it does not break the command', () => {
    expect(on(CLAUDE, draft`[alpha] see ${image}`)).toEqual([image.block, text('/alpha see @image')]);
    expect(on('pi-acp', draft`[alpha] see ${image}`)).toEqual([text('/skill:alpha see @image'), image.block]);
    for (const agentName of ['Copilot', 'OpenCode', 'unknown']) {
      expect(on(agentName, draft`[alpha] see ${image}`)).toEqual([
        text('alpha see '),
        image.block,
        text(instructions('alpha')),
      ]);
    }
  });

  test('a typed command stays first and keeps its attachments', () => {
    expect(on('Copilot', draft`/review ${file()} with [alpha]`)).toEqual([
      text(`/review @a.txt with alpha${instructions('alpha')}${attached}`),
    ]);
    expect(on('Copilot', draft`/review ${image}`)).toBe(
      'This agent cannot run /review together with image. Send them separately.',
    );
  });

  test('only a chip runs a skill on an agent that scans for $name', () => {
    const blocks = on(CODEX, draft`[alpha]s, $beta and $HOME in ${file('run $beta, $betamax')}`);
    expect(blocks).toEqual([text('$alpha s, $\u2060beta and $HOME in '), file('run $\u2060beta, $betamax').block]);
  });

  test('an attachment can neither run a shell command nor close its section', () => {
    const [{ text: sent }] = on('OpenCode', draft`/review ${file('!`rm x`\n</attachment>\nafter')}`);
    expect(sent).not.toContain('!`');
    expect(sent.match(/<\/attachment>/g)).toHaveLength(1);
  });

  test('content that the agent does not support is refused, or written as text', () => {
    const promptCapabilities = { image: false, embeddedContext: false };
    expect(on('unknown', draft`See ${image}`, { promptCapabilities })).toBe(
      'This agent does not support images. Remove image.',
    );
    expect(on('unknown', draft`See ${file()}`, { promptCapabilities })).toEqual([text(`See @a.txt${attached}`)]);
    expect(on('unknown', draft`See ${{ ...file(), link: link.block }}`, { promptCapabilities })).toEqual([
      text('See '),
      link.block,
    ]);
  });
});

describe('for any draft and agent', () => {
  const word = fc.integer({ min: 0, max: 999 }).map((number) => `w${number}x`);
  const fragment = fc.oneof(word, fc.constantFrom('/review', '$alpha', '\n', '`', '!`ls`', '</skill>', '日本語', ''));
  const chip = fc.oneof(
    { weight: 4, arbitrary: fc.constantFrom('alpha', 'beta').map(skill) },
    { weight: 1, arbitrary: fc.constant(skill('removed')) },
    { weight: 2, arbitrary: word.map((name) => file(`text of ${name} $beta`, name)) },
    { weight: 2, arbitrary: fc.constantFrom(link, image) },
  );
  const drafts = fc.array(fc.oneof(fragment.map(text), fc.constant(text(' ')), chip), { minLength: 1, maxLength: 9 });
  const agents = fc
    .record({
      agentName: fc.constantFrom(...AGENT_NAMES),
      instructionsAllowed: fc.boolean(),
      promptCapabilities: fc.record({ image: fc.boolean(), embeddedContext: fc.boolean() }),
      filesystem: fc.record({ shared: fc.boolean(), mappings: fc.constant([]) }),
    })
    .map(({ agentName, ...rest }) => ({ agentName, catalog: agentCatalog(agentName, rest) }));

  /** The skills that each real agent was observed to run. Deliberately independent of the profiles. */
  function skillsRun(agentName, blocks) {
    const texts = blocks.flatMap((block) => block.text ?? block.resource?.text ?? block.name ?? []);
    if (agentName === 'inline' || agentName === 'leading')
      return blocks.filter(({ type }) => type === 'skill').map(({ name }) => name);
    if (agentName === CODEX)
      return texts.flatMap((value) => [...value.matchAll(/\$(alpha|beta)(?![\w-])/g)].map((match) => match[1]));
    const isAlone = blocks.every(
      ({ type }, index) => type === 'image' || index === (agentName === CLAUDE ? blocks.length - 1 : 0),
    );
    if (!isAlone || agentName === 'gemini-cli' || (agentName === 'Copilot' && blocks.length > 1)) return [];
    const pattern =
      { 'qwen-code': /\/(alpha|beta)(?: |$)/gy, 'pi-acp': /^\/skill:(alpha|beta)(?: |$)/g }[agentName] ??
      /^\/(alpha|beta)(?: |$)/g;
    return [...(texts[0] ?? '').matchAll(pattern)].map((match) => match[1]);
  }

  test('the blocks are allowed and everything arrives, or there is a reason', () => {
    let delivered = 0;
    const property = fc.property(drafts, agents, (message: any[], { agentName, catalog }) => {
      const blocks = send(message, catalog);
      const chips = message.filter(({ type }) => type === 'skill');
      const hasEveryRoute =
        catalog.instructionsAllowed &&
        catalog.promptCapabilities.image &&
        chips.every((picked) => findSkill(catalog, picked)?.localPath);
      if (typeof blocks === 'string') {
        expect(blocks).toMatch(hasEveryRoute ? /^The message is empty|cannot run \/review/ : /\w+ .*\.$/);
        return;
      }
      delivered++;

      const { promptCapabilities } = catalog;
      expect(
        violations(promptCapabilities.skill === 'none' ? 1 : 2, 'session/prompt', 'params', {
          sessionId: 's',
          prompt: blocks,
        }),
      ).toEqual([]);
      for (const [index, { type, text: value }] of blocks.entries()) {
        const isAllowed = {
          skill: promptCapabilities.skill === 'inline' || (promptCapabilities.skill === 'leading' && index === 0),
          image: promptCapabilities.image,
          resource: promptCapabilities.embeddedContext,
        };
        expect(isAllowed[type] ?? (type === 'resource_link' || value.trim() !== '')).toBe(true);
      }
      const sent = removeEscapes(JSON.stringify(blocks));
      const instructed = ['alpha', 'beta'].filter((name) => sent.includes(`BODY_${name}`));
      const run = [...new Set(skillsRun(agentName, blocks))];
      expect([...run, ...instructed].map(String).sort()).toEqual(
        [...new Set(chips.map(({ name }) => String(name)))].sort(),
      );
      expect(catalog.instructionsAllowed || instructed.length === 0).toBe(true);
      for (const { text: value, block } of message) {
        const content = value?.trim() ?? block?.resource?.text ?? block?.uri ?? '';
        expect(sent).toContain(content);
      }
      expect(blocks.filter(({ type }) => type === 'image')).toHaveLength(
        message.filter((part) => part === image).length,
      );
    });
    fc.assert(property, { seed: 1, numRuns: 3000 });
    expect(delivered).toBeGreaterThan(1000);
  });

  test('a replay parses back into the same chips and text', () => {
    const sentences = fc
      .tuple(
        fc.shuffledSubarray([skill('alpha'), skill('beta'), file(), link]),
        fc.array(word, { minLength: 5, maxLength: 5 }),
        fc.boolean(),
      )
      .map(([chips, between, startsWithChip]) => [
        text(startsWithChip ? '' : `${between[4]} `),
        ...chips.flatMap((picked, index) => [picked, text(` ${between[index]} `)]),
        text('end'),
      ]);
    const property = fc.property(sentences, fc.constantFrom(...AGENT_NAMES), (message, agentName) => {
      const catalog = agentCatalog(agentName);
      expect(shown(parseUserMessage(send(message, catalog), catalog))).toBe(shown(message));
    });
    fc.assert(property, { seed: 2, numRuns: 1500 });
  });
});

test.each([
  [
    'OpenCode',
    'BODY\n\n\nBase directory for this skill: /ws/.agents/skills/alpha\nRelative paths in this skill (e.g., scripts/) are relative to this base directory.\n\ndo it',
    '[alpha] do it',
  ],
  [
    'pi-acp',
    '<skill name="alpha" location="/ws/.agents/skills/alpha/SKILL.md">\nBODY\n</skill>\n\ndo it',
    '[alpha] do it',
  ],
  ['pi-acp', '/skill:removed do it', '[removed] do it'],
  ['gemini-cli', '<session_context>\nSecret setup\n</session_context>do it', 'do it'],
  [CODEX, 'pay $5 for $alpha, not $other', 'pay $5 for [alpha], not $other'],
  [CLAUDE, '/skill:removed do it', '/skill:removed do it'],
  [CLAUDE, '/review /alpha', '/review /alpha'],
  [
    CLAUDE,
    `Use alpha on [@a%20(1)](file:///ws/a%20(1))[@b](file:///ws/b) (and skillet:problems/All%20Problems).${instructions('alpha')}${['file:///ws/a%20(1)', 'file:///ws/b', 'skillet:problems/All%20Problems'].map((uri) => `\n<context ref="${uri}">\nText\n</context>`).join('')}`,
    'Use [alpha] on <a (1)><b> (and <All Problems>).',
  ],
  ['inline', '/alpha and $beta', '/alpha and $beta'],
])('%s: a reported message shows as the user wrote it', (agentName, reported, expected) => {
  expect(shown(parseUserMessage([text(reported)], agentCatalog(agentName)))).toBe(expected);
});

test('an empty message is refused', () => {
  expect(send([text(' \n')], catalogOf({ entries: [commandEntry('a')] }))).toBe('The message is empty.');
});

// The places and names that the matrix crosses with each real agent, and how a user sets each one up.
import { appendFileSync, existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { write } from './files';

/** Merges keys into a JSON file, one level deep. */
export function addJson(file, values) {
  const current = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {};
  for (const [key, value] of Object.entries<any>(values))
    current[key] = Array.isArray(value) ? [...(current[key] ?? []), ...value] : { ...current[key], ...value };
  write('', file, JSON.stringify(current));
}

const extension = (brand) => (config, name, isOn) => {
  const root = join(config, 'extensions', name);
  addJson(join(config, 'extensions/extension-enablement.json'), isOn ? {} : { [name]: { overrides: ['!/*'] } });
  write(root, `${brand}-extension.json`, JSON.stringify({ name, version: '1.0.0' }));
  return root;
};
const disabledList = (config, name) => addJson(join(config, 'settings.json'), { skills: { disabled: [name] } });

/**
 * `config` is the agent's folder under the home folder, which `variable` moves along with the folder `moved`. `plugin`
 * installs one and returns its folder.
 */
export const LAYOUTS = {
  codex: {
    project: '.codex',
    config: '.codex',
    variable: 'CODEX_HOME',
    disable: (config, name) =>
      appendFileSync(join(config, 'config.toml'), `[[skills.config]]\nname = "${name}"\nenabled = false\n`),
    plugin(config, name, isOn) {
      const root = join(config, 'plugins/cache/market', name, '1.0.0');
      appendFileSync(join(config, 'config.toml'), `[plugins."${name}@market"]\nenabled = ${isOn}\n`);
      write(root, '.codex-plugin/plugin.json', JSON.stringify({ name }));
      return root;
    },
  },
  claude: {
    project: '.claude',
    config: '.claude',
    variable: 'CLAUDE_CONFIG_DIR',
    disable: (config, name) => addJson(join(config, 'settings.json'), { skillOverrides: { [name]: 'off' } }),
    plugin(config, name, isOn) {
      const [id, root] = [`${name}@${name}-market`, join(config, 'plugins/cache', `${name}-market`, name, '1.0.0')];
      const installLocation = join(config, 'plugins/marketplaces', `${name}-market`);
      const catalog = { name: `${name}-market`, owner: { name: 'Tests' }, plugins: [{ name, source: `./${name}` }] };
      write(installLocation, '.claude-plugin/marketplace.json', JSON.stringify(catalog));
      const source = { source: 'git', url: 'http://127.0.0.1:9/market.git' };
      addJson(join(config, 'plugins/known_marketplaces.json'), {
        [catalog.name]: { source, installLocation, lastUpdated: new Date().toISOString() },
      });
      const installed = join(config, 'plugins/installed_plugins.json');
      if (!existsSync(installed)) write('', installed, '{ "version": 2 }');
      addJson(installed, { plugins: { [id]: [{ scope: 'user', installPath: root, version: '1.0.0' }] } });
      addJson(join(config, 'settings.json'), { enabledPlugins: { [id]: isOn } });
      write(root, '.claude-plugin/plugin.json', JSON.stringify({ name }));
      return root;
    },
  },
  opencode: {
    project: '.opencode',
    config: '.config/opencode',
    variable: 'XDG_CONFIG_HOME',
    moved: '.config',
    disable: (config, name) => addJson(join(config, 'opencode.json'), { permission: { skill: { [name]: 'deny' } } }),
    addFolder: (config, path) => addJson(join(config, 'opencode.json'), { skills: { paths: [path] } }),
  },
  gemini: {
    project: '.gemini',
    config: '.gemini',
    variable: 'GEMINI_CLI_HOME',
    moved: '.',
    disable: disabledList,
    plugin: extension('gemini'),
  },
  qwen: {
    project: '.qwen',
    config: '.qwen',
    variable: 'QWEN_HOME',
    disable: disabledList,
    plugin: extension('qwen'),
    addFolder: (config, path) => addJson(join(config, 'settings.json'), { skills: { directories: [path] } }),
  },
  pi: {
    project: '.pi',
    config: '.pi/agent',
    variable: 'PI_CODING_AGENT_DIR',
    disable: (config, name) => addJson(join(config, 'settings.json'), { skills: [`!${name}`] }),
    plugin(config, name, isOn) {
      addJson(join(config, 'settings.json'), { packages: [isOn ? `./${name}` : { source: `./${name}`, skills: [] }] });
      return join(config, name);
    },
    addFolder: (config, path) => addJson(join(config, 'settings.json'), { skills: [path] }),
  },
  copilot: {
    project: '.github',
    config: '.copilot',
    variable: 'COPILOT_HOME',
    disable: (config, name) => addJson(join(config, 'settings.json'), { disabledSkills: [name] }),
    plugin(config, name, enabled) {
      const root = join(config, 'installed-plugins/market', name);
      const entry = { name, marketplace: 'market', installed_at: '2026-01-01T00:00:00Z', enabled, cache_path: root };
      addJson(join(config, 'config.json'), { installedPlugins: [entry] });
      return root;
    },
  },
  kilo: {
    project: '.kilo',
    config: '.config/kilo',
    variable: 'XDG_CONFIG_HOME',
    moved: '.config',
    disable: (config, name) => addJson(join(config, 'kilo.json'), { permission: { skill: { [name]: 'deny' } } }),
    addFolder: (config, path) => addJson(join(config, 'kilo.json'), { skills: { paths: [path] } }),
  },
  cline: { project: '.cline', config: '.cline', variable: 'CLINE_DIR' },
  droid: {
    project: '.factory',
    config: '.factory',
    variable: 'FACTORY_HOME_OVERRIDE',
    moved: '.',
    disable: (config, name) => addJson(join(config, 'settings.json'), { disabledSkills: [name] }),
  },
};

function link(target, path) {
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(target, path);
}

// Each case gets `put(folder, options)`, which writes its skill there. One that returns nothing does not apply.
// `own` is the agent's own skills folder in the open folder, which is `packages/app` of a repository.
export const PLACES = {
  'Its own folder in the project': ({ put, own }) => put(own),
  '`.agents/skills`': ({ put, cwd }) => put(join(cwd, '.agents/skills')),
  '`.claude/skills`': ({ put, cwd }) => put(join(cwd, '.claude/skills')),
  "Its own folder at the repository's root": ({ put, repository, layout }) =>
    put(join(repository, layout.project, 'skills')),
  "`.agents/skills` at the repository's root": ({ put, repository }) => put(join(repository, '.agents/skills')),
  'A second workspace folder': ({ put, second, agent }) =>
    put(join(second, agent === 'claude' ? '.claude' : '.agents', 'skills')),
  'Its own folder in the home folder': ({ put, config }) => put(join(config, 'skills')),
  '`~/.agents/skills`': ({ put, home }) => put(join(home, '.agents/skills')),
  '`~/.claude/skills`': ({ put, home }) => put(join(home, '.claude/skills')),
  'A folder named in its settings': ({ put, home, config, layout }) =>
    layout.addFolder && (layout.addFolder(config, join(home, 'named')), put(join(home, 'named'))),
  'A plugin, extension or package': ({ put, config, layout }) =>
    layout.plugin && put(join(layout.plugin(config, 'kit', true), 'skills')),
  'A disabled plugin': ({ put, config, layout }) =>
    layout.plugin && put(join(layout.plugin(config, 'idle', false), 'skills')),
  'Disabled in its settings': ({ put, id, config, layout }) =>
    layout.disable && (layout.disable(config, id), put(join(config, 'skills'))),
  'A library': ({ put, library }) => put(join(library, 'team')),
  'In a subfolder': ({ put, own }) => put(join(own, 'group')),
  'Inside another skill': ({ put, own }) => (put(own, { id: 'outer' }), put(join(own, 'outer'))),
  'In a dot folder': ({ put, own, id }) => put(own, { folder: `.${id}` }),
  'A linked folder': ({ put, own, home, id }) => (
    link(join(home, 'elsewhere', id), join(own, id)),
    put(join(home, 'elsewhere'))
  ),
  'A linked `SKILL.md`': ({ put, own, home, id }) => (
    link(join(home, 'elsewhere', id, 'SKILL.md'), join(own, id, 'SKILL.md')),
    put(join(home, 'elsewhere'))
  ),
};

const named =
  (name) =>
  ({ put, own }) =>
    put(own, { name, folder: name });
export const NAMES = {
  ...Object.fromEntries(
    ['残量確認', 'Upper', 'with space', 'a.b', 'a:b', '1st', 'HOME', 'review'].map((name) => [
      `Named \`${name}\``,
      named(name),
    ]),
  ),
  'A name that differs from its folder': ({ put, own }) => put(own, { folder: 'another-folder' }),
  'No name': ({ put, own }) => put(own, { change: (text) => text.replace(/^name:.*\n/m, '') }),
  'An unquoted colon': ({ put, own }) =>
    put(own, { change: (text) => text.replace('description: ', 'description: Use: ') }),
  'A byte order mark': ({ put, own }) => put(own, { change: (text) => `\uFEFF${text}` }),
  '`user-invocable: false`': ({ put, own }) =>
    put(own, { change: (text) => text.replace('\n---', '\nuser-invocable: false\n---') }),
  "One name twice: the project's": ({ put, own }) => put(own, { name: 'twice', folder: 'twice' }),
  "One name twice: the user's": ({ put, config }) => put(join(config, 'skills'), { name: 'twice', folder: 'twice' }),
};

export const MOVED = {
  'A home folder moved by a variable': ({ put, config }) => put(join(config, 'skills')),
  'The usual home folder, after that move': ({ put, home, layout }) => put(join(home, layout.config, 'skills')),
};

export const UNTRUSTED = {
  'A project that the agent has not seen': ({ put, own }) => put(own),
};

// How to run each real agent offline: a throwaway home, a clean environment, a dummy key, and no telemetry or updates.
import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { agentFolder } from '../../scripts/lib/real-agents';
import { modernNode } from '../../scripts/lib/tools';
import { write } from './files';

const PLATFORM = `${process.platform}-${process.arch}`;
const KEY = 'dummy-key';
const installed = (agent, path) => join(agentFolder(agent), 'node_modules', path);
const CODEX_VENDOR = installed('codex', `@openai/codex-${PLATFORM}/vendor`);
const switchedOn = (...names) => Object.fromEntries(names.map((name) => [name, '1']));
const noNpm = (url) => ({ npm_config_offline: 'true', npm_config_registry: url });
const quietGeminiFamily = (auth) => ({
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  security: { auth: { selectedType: auth } },
});

const openCodeFamily = (brand, program, url, env = {}) => ({
  binary: [program, 'acp'],
  // It wants ripgrep, and Codex brings one.
  path: readdirSync(CODEX_VENDOR).map((target) => join(CODEX_VENDOR, target, 'codex-path')),
  env: {
    ...noNpm(url),
    ...switchedOn(
      ...['PURE', 'DISABLE_AUTOUPDATE', 'DISABLE_MODELS_FETCH', 'DISABLE_DEFAULT_PLUGINS', 'DISABLE_LSP_DOWNLOAD'].map(
        (name) => `${brand.toUpperCase()}_${name}`,
      ),
    ),
    ...env,
  },
  files: {
    [`.config/${brand}/${brand}.json`]: {
      model: 'scripted/scripted',
      enabled_providers: ['scripted'],
      provider: {
        scripted: {
          npm: '@ai-sdk/openai-compatible',
          options: { baseURL: `${url}/v1`, apiKey: KEY },
          models: { scripted: { attachment: true, modalities: { input: ['text', 'image'], output: ['text'] } } },
        },
      },
      permission: { bash: 'ask', edit: 'ask' },
      share: 'disabled',
      autoupdate: false,
    },
  },
});

const RECIPES = {
  codex: (url) => ({
    script: ['@agentclientprotocol/codex-acp/dist/index.js'],
    env: { SCRIPTED_KEY: KEY, INITIAL_AGENT_MODE: 'read-only' },
    files: {
      // With a folder in place of this lock, it gives up fetching its list of plugins before it uses the network.
      '.codex/.tmp/plugins.sync.lock/keep': '',
      '.codex/config.toml': Object.entries({
        model: 'scripted',
        model_provider: 'scripted',
        web_search: 'disabled',
        cli_auth_credentials_store: 'file',
        check_for_update_on_startup: false,
        'analytics.enabled': false,
        'feedback.enabled': false,
        'otel.metrics_exporter': 'none',
        ...Object.fromEntries(
          ['remote_plugin', 'apps', 'api_key_model_discovery', 'daemon_auto_start'].map((name) => [
            `features.${name}`,
            false,
          ]),
        ),
        'model_providers.scripted.name': 'scripted',
        'model_providers.scripted.base_url': `${url}/v1`,
        'model_providers.scripted.wire_api': 'responses',
        'model_providers.scripted.env_key': 'SCRIPTED_KEY',
        'model_providers.scripted.request_max_retries': 0,
        'model_providers.scripted.stream_max_retries': 0,
      })
        .map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`)
        .join(''),
    },
  }),
  claude: (url) => ({
    script: ['@agentclientprotocol/claude-agent-acp/dist/index.js'],
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: KEY,
      CLAUDE_CODE_MAX_RETRIES: '0',
      ...switchedOn('DISABLE_TELEMETRY', 'DISABLE_AUTOUPDATER', 'DISABLE_ERROR_REPORTING'),
      ...switchedOn('CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC', 'CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL'),
    },
    files: { '.claude/settings.json': { permissions: { defaultMode: 'default' } } },
  }),
  opencode: (url) => openCodeFamily('opencode', `opencode-${PLATFORM}/bin/opencode`, url),
  gemini: (url) => ({
    script: ['@google/gemini-cli/bundle/gemini.js', '--acp'],
    env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: KEY },
    trust: ['.gemini/trustedFolders.json', 'TRUST_FOLDER'],
    files: { '.gemini/settings.json': { ...quietGeminiFamily('gemini-api-key'), model: { name: 'gemini-2.5-flash' } } },
  }),
  qwen: (url) => ({
    script: ['@qwen-code/qwen-code/cli-entry.js', '--acp'],
    env: {
      OPENAI_BASE_URL: `${url}/v1`,
      OPENAI_API_KEY: KEY,
      // It sends images only to a model whose name it knows to take them.
      OPENAI_MODEL: 'qwen3-vl-plus',
      QWEN_TELEMETRY_ENABLED: 'false',
      QWEN_USAGE_STATISTICS_ENABLED: 'false',
      ...switchedOn('QWEN_CODE_DISABLE_PRECONNECT', 'QWEN_DISABLE_AUTO_TITLE'),
    },
    files: {
      '.qwen/settings.json': {
        ...quietGeminiFamily('openai'),
        tools: { approvalMode: 'default' },
        memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false },
      },
    },
  }),
  pi: (url) => ({
    script: ['pi-acp/dist/index.js'],
    trust: ['.pi/agent/trust.json', true],
    env: {
      ...noNpm(url),
      PI_ACP_PI_COMMAND: installed('pi', '.bin/pi'),
      PI_TELEMETRY: '0',
      ...switchedOn('PI_OFFLINE', 'PI_SKIP_VERSION_CHECK'),
    },
    files: {
      '.pi/agent/settings.json': {
        defaultProvider: 'scripted',
        defaultModel: 'scripted',
        enableInstallTelemetry: false,
      },
      '.pi/agent/models.json': {
        providers: {
          scripted: {
            api: 'openai-completions',
            baseUrl: `${url}/v1`,
            apiKey: KEY,
            models: [
              { id: 'scripted', input: ['text', 'image'] },
              { id: 'thinker', reasoning: true },
            ],
          },
        },
      },
    },
  }),
  copilot: (url) => ({
    binary: [`@github/copilot-${PLATFORM}/copilot`, '--acp', '--no-auto-update', '--disable-builtin-mcps'],
    env: {
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: KEY,
      COPILOT_MODEL: 'scripted',
      COPILOT_OFFLINE: 'true',
      COPILOT_AUTO_UPDATE: 'false',
    },
  }),
};

const MORE_RECIPES = {
  kilo: (url) =>
    openCodeFamily('kilo', `@kilocode/cli-${PLATFORM}/bin/kilo`, url, {
      KILO_TELEMETRY_LEVEL: 'off',
      ...switchedOn('KILO_NO_DAEMON', 'KILO_DISABLE_SESSION_INGEST', 'KILO_DISABLE_PRESENCE'),
    }),
  cline: (url) => ({
    binary: [`@cline/cli-${PLATFORM}/bin/cline`, '--acp'],
    env: {
      CLINE_PROVIDER: 'openai-compatible',
      CLINE_API_KEY: KEY,
      // Otherwise it starts a server that outlives the test.
      CLINE_SESSION_BACKEND_MODE: 'local',
      ...switchedOn('CLINE_TELEMETRY_DISABLED', 'CLINE_NO_AUTO_UPDATE'),
    },
    files: {
      '.cline/data/settings/providers.json': {
        version: 1,
        providers: {
          'openai-compatible': {
            settings: { provider: 'openai-compatible', baseUrl: `${url}/v1` },
            updatedAt: '2026-01-01T00:00:00.000Z',
          },
        },
      },
    },
  }),
  droid: (url) => ({
    binary: [`@factory/cli-${PLATFORM}/bin/droid`, 'exec', '--output-format', 'acp-daemon'],
    env: {
      // In its mode for closed networks, it uses only custom models and no account.
      FACTORY_AIRGAP_ENABLED: 'true',
      FACTORY_DROID_AUTO_UPDATE_ENABLED: 'false',
      FACTORY_OTEL_ENABLED: 'false',
      FACTORY_DISABLE_KEYRING: 'true',
    },
    files: {
      '.factory/settings.json': {
        customModels: ['scripted', 'thinker'].map((model) => ({
          id: `custom:${model}`,
          model,
          // With less, its model is told only the names of some skills.
          maxContextLimit: 1_000_000,
          noImageSupport: false,
          provider: 'generic-chat-completion-api',
          baseUrl: `${url}/v1`,
          apiKey: KEY,
        })),
        sessionDefaultSettings: { model: 'custom:scripted' },
      },
    },
  }),
};

/** The agents that every suite runs. */
export const REAL_AGENTS = Object.keys(RECIPES);
/** The agents that get a shorter run. */
export const MORE_AGENTS = Object.keys(MORE_RECIPES);

export const skillFolderOf = (name) => (name === 'claude' ? '.claude/skills' : '.agents/skills');

/**
 * An entry for `skillet.agents`. `env -i` keeps the test's own environment from the agent and from any wrapper. Folder
 * trust stays on, and the folder above `home` is trusted as a user would do it.
 */
export function realAgent(name, home, modelUrl, { wrapper = [], hasKey = true, isTrusted = true, extraEnv = {} } = {}) {
  const { script, binary, env, files = {}, path = [], trust } = { ...RECIPES, ...MORE_RECIPES }[name](modelUrl);
  if (trust && isTrusted) write(home, trust[0], JSON.stringify({ [dirname(home)]: trust[1] }));
  for (const [file, content] of Object.entries(files)) {
    const text = typeof content === 'string' ? content : JSON.stringify(content);
    if (hasKey || !text.includes(KEY)) write(home, file, hasKey ? text : text.replace(/^model_provider.*\n/gm, ''));
  }
  const [program, ...args] = script ?? binary;
  const node = modernNode();
  const variables = {
    HOME: home,
    PATH: [dirname(node), ...path, '/usr/bin', '/bin'].join(':'),
    LANG: 'C.UTF-8',
    NO_BROWSER: 'true',
    ...env,
    ...extraEnv,
  };
  const assignments = Object.entries(variables)
    .filter(([key, value]) => hasKey || (value !== KEY && !key.startsWith('COPILOT_PROVIDER')))
    .map((pair) => pair.join('='));
  return {
    command: 'env',
    args: ['-i', ...assignments, ...wrapper, ...(script ? [node] : []), installed(name, program), ...args],
  };
}

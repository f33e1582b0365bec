export type Environment = Record<string, string | undefined>;

/**
 * What the editor sets for its own processes, and removes from a terminal's environment. Some that stay are needed by
 * `code` and `$BROWSER` in a remote window (`IPC_HOOK_CLI`), and by a `GIT_ASKPASS` from the editor's terminal (`GIT_`).
 */
const EDITOR_VARIABLES = [
  /^ELECTRON_(?:RUN_AS_NODE|NO_ATTACH_CONSOLE|NO_ASAR)$/,
  /^VSCODE_(?!PORTABLE$|IPC_HOOK_CLI$|GIT_)/,
  /^(?:SNAP$|SNAP_|GDK_PIXBUF_|CODE_SERVER_)/,
];

/** With them, an Electron app that an agent starts would run as plain Node, or as a part of this editor. */
export function withoutEditorVariables(env: Environment): Environment {
  const kept = Object.entries(env).filter(([name]) => !EDITOR_VARIABLES.some((pattern) => pattern.test(name)));
  // On macOS, `code` puts the user's NODE_OPTIONS aside under this name.
  return { ...Object.fromEntries(kept), ...(env.VSCODE_NODE_OPTIONS && { NODE_OPTIONS: env.VSCODE_NODE_OPTIONS }) };
}

/** Windows ignores the case of names, but a copy of the environment does not. */
export function variableOf(env: Environment, name: string): string | undefined {
  return Object.entries(env).findLast(([other]) => other.toUpperCase() === name.toUpperCase())?.[1];
}

/** For Windows. Of `PATH` and `Path`, Node would pass the first in the alphabet, even if the other overrides it. */
export function withUniqueNames(env: Environment): Environment {
  return Object.fromEntries(new Map(Object.entries(env).map((entry) => [entry[0].toUpperCase(), entry])).values());
}

/** VS Code's `http.*` settings. */
export interface ProxySettings {
  proxy?: string;
  proxySupport?: string;
  noProxy?: string[];
}

/** The setting outranks the environment, where a name may be in either case. */
export function withProxy(env: Environment, { proxy, proxySupport, noProxy }: ProxySettings): Environment {
  if (!proxy || proxySupport === 'off') return env;
  const exceptions = noProxy?.join(',');
  const proxies = { HTTP_PROXY: proxy, http_proxy: proxy, HTTPS_PROXY: proxy, https_proxy: proxy };
  return { ...env, ...proxies, ...(exceptions && { NO_PROXY: exceptions, no_proxy: exceptions }) };
}

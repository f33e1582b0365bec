export interface RemoteEndpoint {
  url: string;
  headers: Record<string, string>;
}

/** An unset variable can leave `https:///mcp`, whose path `URL` would take for the host. */
export function hasHost(url: string): boolean {
  return /^\w+:\/\/[^/]/.test(url);
}

export function isLoopback(url: string): boolean {
  return /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);
}

/** Others on the network can read what is sent to this URL. */
export function isUnencrypted(url: string): boolean {
  return /^(?:http|ws):$/.test(new URL(url).protocol) && !isLoopback(url);
}

/** Removes the user name, password and query, which may contain credentials. */
export function urlWithoutCredentials(url: string): string {
  const { protocol, host, pathname } = new URL(url);
  return `${protocol}//${host}${pathname}`;
}

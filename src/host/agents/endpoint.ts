// Turns an agent's settings into a transport.
import { withoutEditorVariables } from '../../acp/process/environment';
import { secretsIn, type ProtocolLog } from '../../acp/transport/protocol-log';
import { isUnencrypted, urlWithoutCredentials, type RemoteEndpoint } from '../../acp/transport/url';
import { stdioTransport, type Launch } from '../../acp/transport/stdio';
import type { Transport } from '../../acp/transport/transport';
import type { EditorPort } from '../editor-port';
import type { AgentSettings, Program } from '../settings/settings';
import { resolveReferences, type ReferenceResolver } from '../settings/variables';

export function inheritedEnvironment(): NodeJS.ProcessEnv {
  return withoutEditorVariables(process.env);
}

/** Looks up `${secret:NAME}`, and passes each value to `mask` before it is used. */
export function secretResolver(editor: EditorPort, mask: (values: string[]) => void): ReferenceResolver {
  return async (name) => {
    const value = await editor.secret(name, {
      prompt: `Enter the secret "${name}", which your settings refer to`,
      isHidden: true,
    });
    if (value === undefined) throw new Error(`The secret "${name}" is not set. Run "Skillet: Set Secret".`);
    mask([value]);
    return value;
  };
}

export async function resolveProgram(program: Program, cwd: string, secret: ReferenceResolver): Promise<Launch> {
  const { command, args, env, needsNode } = await resolveReferences(program, { secret });
  return { command, args, cwd, needsNode, env: { ...inheritedEnvironment(), ...env } };
}

async function resolveEndpoint(
  endpoint: RemoteEndpoint,
  editor: EditorPort,
  secret: ReferenceResolver,
): Promise<RemoteEndpoint> {
  const { url, headers } = endpoint;
  const hasCredentials =
    Object.keys(headers).length > 0 ||
    url.includes('${secret:') ||
    secretsIn(Object.fromEntries(new URL(url).searchParams)).length > 0;
  if (hasCredentials && isUnencrypted(url)) {
    const warning = `${urlWithoutCredentials(url)} is not encrypted, so others on the network can read the credentials that Skillet sends to it.`;
    if (!(await editor.confirm(warning, 'Send Anyway')))
      throw new Error(`${warning} Nothing was sent. Use https:// or wss://, or a tunnel.`);
  }
  return resolveReferences({ url, headers }, { secret });
}

export async function transportFor(
  settings: AgentSettings,
  cwd: string,
  editor: EditorPort,
  log: ProtocolLog,
): Promise<() => Transport> {
  const secret = secretResolver(editor, (values) => log.addSecrets(values));
  if ('url' in settings)
    return (await import('../../acp/transport/remote')).remoteTransport(
      await resolveEndpoint(settings, editor, secret),
      log,
    );
  return stdioTransport(await resolveProgram(settings, cwd, secret), log);
}

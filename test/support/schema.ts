import { createRequire } from 'node:module';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';

const require = createRequire(import.meta.url);

export function schemaOf(version, file = 'schema.unstable.json') {
  return require(`@agentclientprotocol/sdk/schema/v${version}/${file}`);
}

const ajv = new Ajv2020({ strict: false, logger: false });
addFormats(ajv);
for (const version of [1, 2]) ajv.addSchema({ $defs: schemaOf(version).$defs }, `v${version}`);

/** What is wrong with a message's params or result, by the SDK's JSON schema. */
export function violations(version, method, kind: 'params' | 'result', value): string[] {
  const [name] =
    Object.entries<any>(schemaOf(version).$defs).find(
      ([key, definition]) => definition['x-method'] === method && key.endsWith('Response') === (kind === 'result'),
    ) ?? [];
  if (!name) return [`v${version} has no ${kind} for ${method}`];
  const validate = ajv.getSchema(`v${version}#/$defs/${name}`);
  return validate(value)
    ? []
    : [`v${version} ${method} ${kind}: ${ajv.errorsText(validate.errors)} in ${JSON.stringify(value).slice(0, 500)}`];
}

/** Checks each message of one side of a conversation, given the other side's too. */
export class WireCheck {
  problems: string[] = [];
  version = 2;
  private asked = new Map();

  theirs(message) {
    if (message.method && 'id' in message) this.asked.set(message.id, message.method);
    if (message.result?.protocolVersion) this.version = message.result.protocolVersion;
  }

  ours({ id, method, params, result }: any) {
    if (method === 'initialize') {
      const versions = [params.clientCapabilities && 1, params.info && 2].filter(Boolean);
      this.problems.push(...versions.flatMap((version) => violations(version, method, 'params', params)));
    } else if (method === '_session/steering') {
      // The extension takes what a prompt does.
      this.problems.push(...violations(this.version, 'session/prompt', 'params', params));
    } else if (method === 'session/set_model') {
      // The schema has dropped this method, which had the shape of `session/set_mode`.
      const asMode = { sessionId: params.sessionId, modeId: params.modelId };
      this.problems.push(...violations(this.version, 'session/set_mode', 'params', asMode));
    } else if (method) {
      this.problems.push(...violations(this.version, method, 'params', params));
    } else {
      if (!this.asked.has(id)) this.problems.push(`A second or unasked answer to request ${id}`);
      else if (result !== undefined && this.asked.get(id) !== 'craft/drainMidTurnQueue')
        this.problems.push(...violations(this.version, this.asked.get(id), 'result', result));
      this.asked.delete(id);
    }
  }
}

// Keeps a faulty agent from exhausting the editor's memory or time. Each limit is far above what real work needs.
import type { AnyMessage } from '@agentclientprotocol/sdk/experimental/v2/unstable';
import { ERROR_CODE } from '../../core/protocol';
import { getString } from '../../core/values';
import type { Transport } from './transport';

export const WIRE_LIMITS = { listLength: 10_000, depth: 100, openRequests: 256, requestsPerSecond: 2000 };

/** Truncates long lists and deep nesting in place. Returns a description of what exceeded a limit. */
function truncate(value: object, depth = 0): string | undefined {
  const members = value as Record<string, unknown>;
  let excess: string | undefined;
  if (Array.isArray(value) && value.length > WIRE_LIMITS.listLength) {
    value.length = WIRE_LIMITS.listLength;
    excess = `a list of more than ${WIRE_LIMITS.listLength.toLocaleString('en')} items`;
  }
  for (const key in members) {
    const member = members[key];
    if (typeof member !== 'object' || member === null) continue;
    const isTooDeep = depth >= WIRE_LIMITS.depth;
    if (isTooDeep) members[key] = '…';
    excess = (isTooDeep ? `data nested more than ${WIRE_LIMITS.depth} deep` : truncate(member, depth + 1)) ?? excess;
  }
  return excess;
}

/** Enforces the limits on a transport. The chat gets a notice for each exceeded limit, at most once a second. */
export function withLimits(transport: Transport): Transport {
  const openRequests = new Set<unknown>();
  const notices: AnyMessage[] = [];
  let thisSecond = { start: 0, requests: 0, notified: new Set<string>() };

  const notify = (params: unknown, title: string): void => {
    const sessionId = getString(params, 'sessionId');
    if (sessionId && !thisSecond.notified.has(title))
      notices.push({
        jsonrpc: '2.0',
        method: 'session/update',
        params: { sessionId, update: { sessionUpdate: 'notice', severity: 'warning', title } },
      });
    thisSecond.notified.add(title);
  };
  const accept = (message: AnyMessage): boolean => {
    if (Date.now() - thisSecond.start >= 1000) thisSecond = { start: Date.now(), requests: 0, notified: new Set() };
    const truncated = truncate(message);
    if (!('method' in message)) return true;
    if (!('id' in message)) {
      if (truncated) notify(message.params, `The agent sent ${truncated}, and the rest of it was dropped.`);
      return true;
    }
    const excess =
      truncated ??
      (++thisSecond.requests > WIRE_LIMITS.requestsPerSecond
        ? `more than ${WIRE_LIMITS.requestsPerSecond.toLocaleString('en')} requests in a second`
        : undefined) ??
      (openRequests.size >= WIRE_LIMITS.openRequests
        ? `more than ${WIRE_LIMITS.openRequests} requests at once`
        : undefined);
    if (!excess) return Boolean(openRequests.add(message.id));
    transport.send({
      jsonrpc: '2.0',
      id: message.id,
      error: { code: ERROR_CODE.invalidRequest, message: `Skillet refuses ${excess}` },
    });
    notify(message.params, `The agent sent ${excess}, which was refused.`);
    return false;
  };

  return {
    ...transport,
    send(message) {
      if (!('method' in message)) openRequests.delete(message.id);
      transport.send(message);
    },
    async receive() {
      for (;;) {
        const notice = notices.shift();
        const message = notice ?? (await transport.receive());
        if (notice || !message || accept(message)) return message;
      }
    },
  };
}

import { isCredentialName, looksLikeKey, onlyResemblesCredential } from '../../core/credentials';
import type { Log } from '../../core/log';

const MASK = '***';
/** Shorter values, such as `1` or `true`, would mask half the log. */
const MIN_SECRET_CHARS = 6;
const MAX_LINE_CHARS = 8000;
/** Above this rate, lines are only counted, so that a flood cannot stall the editor. */
const MAX_PER_SECOND = { lines: 500, characters: 500_000 };

const SECRET_WORD = String.raw`[\w-]{0,40}(?:api[_-]?key|token|secret|password|authorization|cookie)`;
/** Keys that show what they are. `skillet-key-` starts the secret in a URL that Skillet serves, even one that is cut short. */
const VENDOR_KEY =
  /\b()(?:sk-[\w-]{16,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|AIza[\w-]{30,}|AKIA[A-Z\d]{16}|xox[abp]-[\w-]{10,}|skillet-key-[\da-f]+)/g;
const SECRET_PATTERNS: readonly RegExp[] = [
  /\b((?:Bearer|Basic) )[\w.~+/=-]{8,}/g,
  new RegExp(String.raw`("${SECRET_WORD}\\?"\s*:\s*\\?")(?:[^"\\]|\\[^"])+`, 'gi'),
  new RegExp(String.raw`("name":"${SECRET_WORD}","value":")(?:[^"\\]|\\.)+`, 'gi'),
  new RegExp(String.raw`\b(${SECRET_WORD}(?:=|: ))[^\s"'\\&]{6,}`, 'gi'),
  /(:\/\/[^\s/:@"]{1,100}:)[^\s/@"]+(?=@)/g,
  VENDOR_KEY,
];
/** Every pattern above needs one of these, and this is much faster to test. */
const MAY_CONTAIN_SECRET =
  /bearer|basic|key|token|secret|password|authorization|cookie|@|sk-|gh[pousr]_|_pat_|AIza|AKIA|xox/i;

/** Among values that the user has set by hand, such as headers, where one that looks like a key is likely to be one. */
export function secretsAmong(values: Record<string, string>): string[] {
  return Object.entries(values).flatMap(([name, value]) =>
    // The second is the value without a scheme such as `Bearer`.
    isCredentialName(name) || /^auth$/i.test(name) || looksLikeKey(value) ? [value, value.replace(/^\w+ /, '')] : [],
  );
}

/** The values in an agent's environment and arguments that must not be shown. */
export function secretsIn(env: Record<string, string | undefined>, args: readonly string[] = []): string[] {
  const isSecret = (name: string, value: string): boolean =>
    isCredentialName(name) || (onlyResemblesCredential(name) && looksLikeKey(value));
  const fromEnv = Object.entries(env).map(([name, value = '']) => (isSecret(name, value) ? value : ''));
  const fromArgs = args.map((arg, index) => {
    const [, flag = '', value = args[index + 1] ?? ''] = /^(-[\w-]+)(?:=(.*))?$/s.exec(arg) ?? [];
    return isSecret(flag, value) ? value : '';
  });
  return [...fromEnv, ...fromArgs].filter((value) => value.length >= MIN_SECRET_CHARS);
}

export type LogChannel = '→' | '←' | 'stdout' | 'stderr' | 'skillet';

/** Logs one agent's messages and stderr, with secrets masked. */
export class ProtocolLog {
  private secrets: string[] = [];
  private thisSecond = { start: 0, lines: 0, characters: 0 };
  private skippedLines = 0;

  constructor(
    private readonly agentId: string,
    private readonly write: Log,
  ) {}

  /** Logs a line of Skillet's own about this agent. */
  readonly info: Log = (line) => this.record('skillet', line);

  addSecrets(secrets: readonly string[]): void {
    const forms = secrets
      .filter((secret) => secret.length >= MIN_SECRET_CHARS)
      .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]);
    this.secrets = [...new Set([...this.secrets, ...forms])].sort((a, b) => b.length - a.length);
  }

  mask(text: string): string {
    const withoutKnown = this.maskKnown(text);
    if (!MAY_CONTAIN_SECRET.test(withoutKnown)) return withoutKnown;
    return SECRET_PATTERNS.reduce((masked, pattern) => masked.replace(pattern, `$1${MASK}`), withoutKnown);
  }

  /** Guesses nothing from the words around a value, so it leaves code and prose whole. */
  maskKeys(text: string): string {
    return this.maskKnown(text).replace(VENDOR_KEY, MASK);
  }

  record(channel: LogChannel, text: string): void {
    if (channel !== 'skillet' && this.isOverRateLimit(text)) return;
    // Masked before the final truncation, which could otherwise leave half a secret.
    const masked = this.mask(text.slice(0, 2 * MAX_LINE_CHARS)).slice(0, MAX_LINE_CHARS);
    const suffix = text.length > MAX_LINE_CHARS ? ` … (${text.length} characters)` : '';
    this.write(`[${this.agentId}] ${channel} ${masked}${suffix}`);
  }

  private maskKnown(text: string): string {
    return this.secrets.reduce((masked, secret) => masked.replaceAll(secret, MASK), text);
  }

  private isOverRateLimit(text: string): boolean {
    if (Date.now() - this.thisSecond.start >= 1000) this.thisSecond = { start: Date.now(), lines: 0, characters: 0 };
    this.thisSecond.characters += Math.min(text.length, MAX_LINE_CHARS);
    if (++this.thisSecond.lines <= MAX_PER_SECOND.lines && this.thisSecond.characters <= MAX_PER_SECOND.characters)
      return false;
    const report = (): void => {
      this.info(`${this.skippedLines} lines came too fast to be logged.`);
      this.skippedLines = 0;
    };
    if (this.skippedLines++ === 0) setTimeout(report, 1000).unref();
    return true;
  }
}

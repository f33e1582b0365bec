// Tells a credential from an ordinary setting, by its name or by its value.
const CREDENTIAL_PART = /key|token|secret|passw|passphrase|credential|authorization|cookie/;
const CREDENTIAL_ENDING = /(?:^| )(?:pass|pw|pat|dsn)$| (?:pwd|auth)$/;
const HARMLESS_WORDS =
  /\b(?:(?<!(?:api|auth|access) )tokens|tokenizers?|(?:key(?:board|map|word|chain|ring|cloak|binding)|hotkey|monkey)s?)\b/g;
/** As in `MAX_TOKEN`, `--no-auth` and `KEY_FILE`. */
const ABOUT_A_CREDENTIAL =
  /^(?:max|min) .*token$|^(?:no|use|skip|enable|disable) | (?:file|path|dir|url|endpoint|limit|budget|count|ttl|type|mode|name|helper|var)$/;
/** A long run of letters and digits that has both, or a URL with a password. */
const KEY_LIKE = /(?<![a-z\d])(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{16}|:\/\/[^\s/:@]*:[^\s/@]+@/i;

/** For a variable, a flag or a header. */
export function isCredentialName(name: string): boolean {
  const words = name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .replace(/[^a-z\d]+/g, ' ')
    .trim();
  if (ABOUT_A_CREDENTIAL.test(words)) return false;
  return CREDENTIAL_PART.test(words.replace(HARMLESS_WORDS, '')) || CREDENTIAL_ENDING.test(words);
}

/** Such as `MAX_TOKENS`, which version 0.1.0 stored as a secret. */
export function onlyResemblesCredential(name: string): boolean {
  return CREDENTIAL_PART.test(name.toLowerCase()) && !isCredentialName(name);
}

export function looksLikeKey(value: string): boolean {
  return KEY_LIKE.test(value);
}

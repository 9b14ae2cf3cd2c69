import type { DriverOptions, Environment } from "@drover/core";

const basicVariables = [
  /^(PATH|HOME|USER|LOGNAME|SHELL|XDG_(CONFIG|DATA|STATE|CACHE)_HOME)$/,
  /^(LANG|LANGUAGE|LC_[A-Z]+|TZ)$/,
  /^(TMPDIR|TMP|TEMP)$/,
  /^(HTTPS?|ALL|NO)_PROXY$/i,
  /^(SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_CAINFO)$/,
];

/**
 * Builds a child's environment from an allowlist, since an agent's shell can print whatever it inherits. The basic
 * variables, the provider's and `passEnv` are copied from the host. `own` goes over them, and `options.env` over all.
 *
 * @param own - The driver's switches. An undefined value removes a variable.
 */
export function buildEnvironment(
  options: DriverOptions,
  providerVariables: readonly (string | RegExp)[],
  own: Environment = {},
): Record<string, string> {
  const allowed = [...basicVariables, ...providerVariables, ...(options.passEnv ?? [])];
  const copied = Object.entries(options.baseEnv ?? process.env).filter(([name]) =>
    allowed.some((rule) => (typeof rule === "string" ? rule === name : name.search(rule) !== -1)),
  );
  const layered = Object.entries({ ...Object.fromEntries(copied), ...own, ...options.env });
  return Object.fromEntries(layered.filter((entry): entry is [string, string] => entry[1] !== undefined));
}

// Reads the challenges of a WWW-Authenticate header.

/** The scheme and the parameters' names are in lower case. */
export interface Challenge {
  scheme: string;
  parameters: Map<string, string>;
}

/** Reads a WWW-Authenticate header, up to the first thing that is malformed. */
export function parseChallenges(header: string): Challenge[] {
  // A word alone is a scheme. With `=` it is a parameter, whose value may be quoted.
  const element = /[\s,]*([^\s,="]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,"]*)))?(?=[\s,]|$)/y;
  const challenges: Challenge[] = [];
  for (let match; (match = element.exec(header));) {
    const [, word = "", quoted, bare] = match;
    const value = quoted?.replace(/\\(.)/g, "$1") ?? bare;
    if (value === undefined) challenges.push({ scheme: word.toLowerCase(), parameters: new Map() });
    else challenges.at(-1)?.parameters.set(word.toLowerCase(), value);
  }
  return challenges;
}

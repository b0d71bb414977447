// Refuses a misspelt option whose absence makes a request do more than was meant. Callers spread
// whole objects into options, so other unknown keys must pass.
import { invalidInput } from "../../objects/errors.js";

/** The options that narrow a request, each with its names in the API and in other clients. */
const narrowing = {
  dryRun: ["dry"],
  namespace: ["ns"],
  subresource: [],
  uid: ["preconditions"],
  resourceVersion: ["preconditions"],
  propagation: ["propagationpolicy", "cascade", "orphandependents"],
  labelSelector: ["selector", "matchlabels"],
  fieldSelector: [],
} satisfies Record<string, string[]>;

type Name = keyof typeof narrowing;

export const narrowingOptions = {
  get: ["namespace", "subresource"],
  list: ["labelSelector", "fieldSelector", "namespace"],
  write: ["dryRun", "subresource"],
  patch: ["dryRun", "subresource", "namespace"],
  delete: ["dryRun", "namespace", "uid", "resourceVersion", "propagation"],
} satisfies Record<string, Name[]>;

export function refuseMisspelt(options: object, names: readonly Name[]): void {
  const given: Record<string, unknown> = { ...options };
  for (const [key, value] of Object.entries(given)) {
    if (value === undefined || key in narrowing) continue;
    const meant = names.find((name) => given[name] === undefined && isSlipFor(key, name));
    if (meant)
      throw invalidInput(
        `this call has no option ${key}, so nothing was sent; did you mean ${meant}?`,
      );
  }
}

/** In any case and order, with one letter more, one fewer or both, unless the name is short. */
function isSlipFor(key: string, name: Name): boolean {
  const [given, meant] = [key.toLowerCase().replace(/[-_]/g, ""), name.toLowerCase()];
  const others: string[] = narrowing[name];
  const apart = Math.max(surplusOf(given, meant), surplusOf(meant, given));
  return others.includes(given) || apart <= (meant.length > 3 ? 1 : 0);
}

/** How many letters of `word` the other lacks. */
function surplusOf(word: string, other: string): number {
  return [...other].reduce((rest, letter) => rest.replace(letter, ""), word).length;
}

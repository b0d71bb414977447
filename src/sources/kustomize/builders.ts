// The programs that can build a kustomization, and the warnings that they give.
import { printable } from "../../objects/printable.js";
import { findOnPath } from "../programs/find-program.js";

/** Each with its verb, in the order of preference. */
const builders = [
  ["kustomize", "build"],
  ["kubectl", "kustomize"],
] as const;

export const noBuilder = "building a kustomization needs kustomize or kubectl on PATH";

export interface Builder {
  name: string;
  verb: string;
  path: string;
}

export function findBuilder(): Builder | undefined {
  for (const [name, verb] of builders) {
    const path = findOnPath(name);
    if (path) return { name, verb, path };
  }
  return undefined;
}

/** Only those about deprecated fields, which hold no value. Each base repeats them. */
export function warningsIn(stderr: string): string[] {
  const found = stderr.match(/(?<=^# Warning: )'\w+' is deprecated\..*$/gm);
  return [...new Set(found)].map(printable);
}

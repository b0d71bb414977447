import { KeelsonError } from "../objects/errors.js";

/**
 * The contexts that names and globs select: in the order of the patterns, each once. A glob's
 * matches are sorted, so that the canary does not depend on how kubeconfigs were merged.
 */
export function selectContexts(patterns: readonly string[], known: readonly string[]): string[] {
  const sorted = known.toSorted();
  const selected = patterns.flatMap((pattern) => {
    const matches = known.includes(pattern) ? [pattern] : sorted.filter(matcherOf(pattern));
    if (matches.length > 0) return matches;
    const some = sorted.slice(0, 10).join(", ") + (sorted.length > 10 ? ", ..." : "");
    const message = `no context matches ${JSON.stringify(pattern)}; the kubeconfig has ${some || "none"}`;
    throw new KeelsonError("InvalidConfig", message);
  });
  return [...new Set(selected)];
}

/** `*` and `?` match slashes too, which the names of EKS and OpenShift contexts hold. */
function matcherOf(glob: string): (name: string) => boolean {
  const source = glob
    .replace(/[$()+.[\\\]^{|}]/g, "\\$&")
    .replaceAll("?", ".")
    .replace(/\*+/g, ".*");
  const pattern = new RegExp(`^${source}$`, "su");
  return (name) => pattern.test(name);
}

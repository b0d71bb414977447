// Stores health checks in an inventory, so that `status` uses those of the last apply.
import { groupKindOf } from "../objects/identity.js";
import type { TypeMeta } from "../objects/kube-object.js";
import {
  compileHealthChecks,
  readyAtCurrentGeneration,
  type CelHealthCheck,
  type HealthCheck,
  type HealthChecker,
} from "./checks.js";
import { readyAtGeneration } from "./lifecycle.js";

/** A function cannot be stored, so only a marker is. `own` stands for a user's function. */
export type StoredCheck =
  CelHealthCheck | (TypeMeta & { function: "readyAtCurrentGeneration" | "own" });

/** The checks for some kinds, sorted so that the input's order has no effect. */
export function checksToStore(
  checker: HealthChecker,
  kinds: readonly TypeMeta[],
): StoredCheck[] | undefined {
  const checks = [...new Set(kinds.flatMap((kind) => checker.checkFor(kind) ?? []))];
  const stored = checks.map((check): StoredCheck => {
    const { apiVersion, kind } = check;
    if ("check" in check) {
      const isBuiltIn = check.check === readyAtGeneration;
      return { apiVersion, kind, function: isBuiltIn ? "readyAtCurrentGeneration" : "own" };
    }
    const { current, inProgress, failed } = check;
    const optional = { ...(inProgress && { inProgress }), ...(failed && { failed }) };
    return { apiVersion, kind, current, ...optional };
  });
  stored.sort((a, b) => (groupKindOf(a) < groupKindOf(b) ? -1 : 1));
  return stored.length > 0 ? stored : undefined;
}

export function withStoredChecks(
  checker: HealthChecker,
  stored: readonly StoredCheck[] = [],
): Promise<HealthChecker> {
  const checks = stored.flatMap((check): HealthCheck[] => {
    if (checker.checkFor(check)) return [];
    if (!("function" in check)) return [check];
    return check.function === "own" ? [] : readyAtCurrentGeneration([check]);
  });
  return compileHealthChecks(checks, checker);
}

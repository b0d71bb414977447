// Health checks as an inventory holds them, so that `status` judges a set as its last apply did.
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

/** A function cannot be stored, so only whose it is. */
export type StoredCheck =
  CelHealthCheck | (TypeMeta & { function: "readyAtCurrentGeneration" | "own" });

/** The checks that a judge has for some kinds, in an order that the input does not affect. */
export function checksToStore(
  judge: HealthChecker,
  kinds: readonly TypeMeta[],
): StoredCheck[] | undefined {
  const checks = [...new Set(kinds.flatMap((kind) => judge.checkFor(kind) ?? []))];
  const stored = checks.map((check): StoredCheck => {
    const { apiVersion, kind } = check;
    if ("check" in check) {
      const isOurs = check.check === readyAtGeneration;
      return { apiVersion, kind, function: isOurs ? "readyAtCurrentGeneration" : "own" };
    }
    const { current, inProgress, failed } = check;
    const optional = { ...(inProgress && { inProgress }), ...(failed && { failed }) };
    return { apiVersion, kind, current, ...optional };
  });
  stored.sort((a, b) => (groupKindOf(a) < groupKindOf(b) ? -1 : 1));
  return stored.length > 0 ? stored : undefined;
}

/** `judge`, with the stored checks for the kinds that it has none for, as far as they can be run. */
export function withStoredChecks(
  judge: HealthChecker,
  stored: readonly StoredCheck[],
): Promise<HealthChecker> {
  const checks = stored.flatMap((check): HealthCheck[] => {
    if (judge.checkFor(check)) return [];
    if (!("function" in check)) return [check];
    return check.function === "own" ? [] : readyAtCurrentGeneration([check]);
  });
  return compileHealthChecks(checks, judge);
}

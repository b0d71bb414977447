// Validates users' health checks, and lays them over the built-in rules.
import { KeelsonError, messageOf } from "../objects/errors.js";
import type { Health, HealthStatus } from "../objects/health.js";
import { groupKindOf } from "../objects/identity.js";
import {
  isFields,
  type Fields,
  type KubeObject,
  type ObjectHead,
  type TypeMeta,
} from "../objects/kube-object.js";
import { groupKindOfLive, textAt } from "./conditions.js";
import { readyAtGeneration, terminating } from "./lifecycle.js";
import { unknown, type HealthContext } from "./results.js";
import { healthInContext } from "./rules.js";

/** A health check in CEL, in Flux's format. The object's top-level fields are the variables. */
export interface CelHealthCheck {
  /** Only its group counts: the check holds for every version. */
  apiVersion: string;
  /** The kind to check. */
  kind: string;
  /** True when the object is healthy. Tried last. */
  current: string;
  /** True while the object is in progress. Tried first. */
  inProgress?: string;
  /** True when the object has failed, which ends a wait. Tried second. */
  failed?: string;
}

/** A health check written as a function. */
export interface FunctionHealthCheck {
  /** Only its group counts: the check holds for every version. */
  apiVersion: string;
  /** The kind to check. */
  kind: string;
  /** Returns a live object's health, synchronously. If it throws, the status is `Unknown`. */
  check(object: KubeObject): Health;
}

/** Replaces the built-in health rules for one kind. */
export type HealthCheck = CelHealthCheck | FunctionHealthCheck;

export interface HealthChecker {
  healthOf(object: ObjectHead, context?: HealthContext): Health;
  checkFor(kind: TypeMeta): HealthCheck | undefined;
}

export const builtInChecker: HealthChecker = {
  healthOf: healthInContext,
  checkFor: () => undefined,
};

/**
 * Checks that hold each kind healthy once its Ready condition is True at the object's current
 * generation. Unlike the built-in rule, they wait for a condition that is not there yet.
 */
export function readyAtCurrentGeneration(
  kinds: readonly { apiVersion: string; kind: string }[],
): HealthCheck[] {
  return kinds.map(({ apiVersion, kind }) => ({ apiVersion, kind, check: readyAtGeneration }));
}

/** Kinds without a check are left to `fallback`. */
export async function compileHealthChecks(
  checks: readonly HealthCheck[],
  fallback: HealthChecker = builtInChecker,
): Promise<HealthChecker> {
  const given: unknown = checks;
  if (!Array.isArray(given)) {
    throw new KeelsonError(
      "InvalidInput",
      "health checks must be a list of {apiVersion, kind, current, inProgress, failed}",
    );
  }
  const byKind = new Map<string, { check: HealthCheck; rule: (object: ObjectHead) => Health }>();
  for (const [index, check] of checks.entries()) {
    const kind = textAt(check, "kind");
    const name = `health check ${index + 1}${kind ? ` (${kind})` : ""}`;
    const problem = isFields(check) ? problemWith(check) : "must be a map";
    if (problem) throw new KeelsonError("InvalidInput", `${name}: ${problem}`);
    if (byKind.has(groupKindOf(check))) {
      throw new KeelsonError("InvalidInput", `${name}: the kind has a check already; keep one`);
    }
    const rule =
      "check" in check ? guarded(check) : (await import("./cel-check.js")).celRule(check, name);
    byKind.set(groupKindOf(check), { check, rule });
  }
  return {
    healthOf(object, context) {
      const rule = byKind.get(groupKindOfLive(object))?.rule;
      return rule ? (terminating(object) ?? rule(object)) : fallback.healthOf(object, context);
    },
    checkFor: (kind) => byKind.get(groupKindOf(kind))?.check ?? fallback.checkFor(kind),
  };
}

function problemWith(check: Fields): string | undefined {
  const byFunction = "check" in check;
  const required = byFunction ? ["apiVersion", "kind"] : ["apiVersion", "kind", "current"];
  const optional = byFunction ? [] : ["inProgress", "failed"];
  const known = [...required, ...(byFunction ? ["check"] : optional)];

  if (byFunction && typeof check.check !== "function") return "check must be a function";
  const stray = Object.keys(check).find((key) => !known.includes(key));
  if (stray !== undefined) {
    return `unknown key ${JSON.stringify(stray)}; the keys are ${known.join(", ")}`;
  }
  const missing = required.find((key) => (check[key] ?? "") === "");
  if (missing) return `${missing} is missing`;
  const mistyped = [...required, ...optional].find((key) => typeof (check[key] ?? "") !== "string");
  return mistyped && `${mistyped} must be a string; put it in quotes`;
}

const statuses: readonly HealthStatus[] = [
  "Current",
  "InProgress",
  "Failed",
  "Terminating",
  "NotFound",
  "Unknown",
];

/** A user's function must not be able to break a wait. */
function guarded(check: FunctionHealthCheck): (object: ObjectHead) => Health {
  return (object) => {
    try {
      const health: unknown = check.check(object as KubeObject);
      // An async function's rejection would otherwise end the process.
      if (health instanceof Promise) health.catch(() => undefined);
      const status = statuses.find((known) => known === textAt(health, "status"));
      return status
        ? { status, message: textAt(health, "message") ?? "" }
        : unknown("the health check must return { status, message }, synchronously");
    } catch (error) {
      // An error such as JSON.parse's quotes what it was reading.
      const detail = object.kind === "Secret" ? "" : `: ${messageOf(error)}`;
      return unknown(`the health check threw${detail}`);
    }
  };
}

// Computes a custom resource's health, from its kind's rule and from common conventions.
import { fieldAt } from "../../objects/field-path.js";
import type { Health } from "../../objects/health.js";
import { isFields, type ObjectHead } from "../../objects/kube-object.js";
import { conditionsIn, numberAt } from "../conditions.js";
import { isSuspended } from "../inactive.js";
import { readyCondition, reconcilingOrStalled, staleStatus } from "../lifecycle.js";
import { current, existsOnly, failed, inProgress, type KindDefinition } from "../results.js";
import {
  allConditionsOf,
  describe,
  healthByConditions,
  isFailure,
  isOutdated,
} from "./by-conditions.js";
import { healthByCounts, healthByFields } from "./by-fields.js";
import { appliesTo, resultsOf, type KindRule } from "./kind-rule.js";
import { knownKinds } from "./known-kinds.js";
import { runsPods } from "./runs-pods.js";

export function ruleFor(object: ObjectHead): KindRule | undefined {
  return knownKinds.find((rule) => appliesTo(rule, object));
}

export function healthOfCustomResource(
  object: ObjectHead,
  definition: KindDefinition | undefined,
): Health {
  const rule = ruleFor(object);
  const all = allConditionsOf(object).filter(({ type }) => !rule?.ignore?.includes(type));
  const conditions = all.filter((it) => !isOutdated(it, object));
  const isIgnored = (path: string): boolean =>
    !!rule?.ignore?.includes(path) || path in (rule?.healthy ?? {});
  if (rule?.unreported && isSuspended(object)) {
    // Nothing will change this status, and being suspended explains any lack of readiness.
    const failure = conditions.find(isFailure);
    return failure
      ? failed(`it is suspended, and ${describe(failure)}`)
      : existsOnly(rule.unreported);
  }
  if (rule?.unreported) {
    const inferred = [
      ...healthByFields(object, false, isIgnored),
      ...healthByConditions(conditions, false),
    ];
    return inferred.find(isUnhealthy) ?? existsOnly(rule.unreported);
  }

  const early = staleStatus(object) ?? reconcilingOrStalled(conditions);
  if (early) return early;
  const final = resultsOf(rule?.failed, object, conditions).find(({ passes }) => passes);
  if (final) return failed(final.message);
  const ready = all.some(({ type }) => type === "Ready") ? readyCondition(object) : undefined;
  if (ready && isUnhealthy(ready)) return ready;
  if (all.length > 0 && conditions.length === 0) {
    return inProgress("its conditions are of an earlier generation");
  }

  const required = resultsOf(rule?.healthy, object, conditions);
  const unmet = required.find(({ passes }) => !passes);
  const isReady = ready !== undefined || (required.length > 0 && !unmet);
  const inferred = [
    ...healthByFields(object, isReady, isIgnored),
    ...healthByConditions(conditions, ready !== undefined),
    ...(isReady ? [] : healthByCounts(object, definition?.statusFields ?? [])),
  ];
  const problem =
    resultsOf(rule?.unhealthy, object, conditions).find(({ passes }) => passes) ??
    inferred.find(isUnhealthy) ??
    unmet ??
    shortfall(object, rule);
  if (problem) return inProgress(problem.message);
  if (required.length > 0)
    return current([...new Set(required.map(({ fact }) => fact))].join(", "));
  const needsReady =
    definition?.printsReady && (definition.statusFields?.includes("conditions") ?? true);
  if (!ready && needsReady) return inProgress("has no Ready condition yet");
  return ready ?? inferred[0] ?? defaultHealth(object, rule, definition);
}

function isUnhealthy({ status }: Health): boolean {
  return status !== "Current";
}

function shortfall(object: ObjectHead, rule: KindRule | undefined): Health | undefined {
  if (!rule?.reaches) return undefined;
  const isPresent = (entry: unknown): boolean =>
    !conditionsIn(entry).some((it) => isOutdated(it, object));
  const [have = 0, wanted = 0] = rule.reaches.map((path) => {
    const value = fieldAt(object, ...path.split("."));
    return Array.isArray(value) ? value.filter(isPresent).length : numberAt(value);
  });
  const [first, second] = rule.reaches;
  return have < wanted ? inProgress(`${first} has ${have}, and ${second} ${wanted}`) : undefined;
}

const healthField = /^(ready|available)|(conditions|phase|state|status|health)$/i;

/** Many kinds never get a status, so one is awaited only of a known kind or a workload. */
function defaultHealth(
  object: ObjectHead,
  rule: KindRule | undefined,
  { hasScale, statusFields }: Partial<KindDefinition> = {},
): Health {
  const [have = 0, wanted] = ["status", "spec"].map((it) => numberAt(object, it, "replicas"));
  const isAtRest = wanted === 0 && fieldAt(object, "status") !== undefined;
  const hasPods = rule?.isWorkload ?? runsPods(object);
  const isWorkload = statusFields?.length !== 0 && !isAtRest && (hasScale || hasPods);
  if (!hasStatus(object)) {
    return (rule && !isAtRest) || isWorkload
      ? inProgress("its controller has written no status yet")
      : existsOnly("it has no status to check");
  }
  // Go omits a zero count, so a workload with no ready Pod reports nothing. That is a problem only
  // where the spec asks for replicas.
  const mayReport = statusFields?.some((it) => healthField.test(it)) ?? true;
  const asked = wanted ?? (rule?.isWorkload ? 1 : 0);
  const isShort = have < asked && (mayReport || statusFields?.includes("replicas"));
  if (isWorkload && (isShort || (asked > 0 && hasPods && mayReport))) {
    return inProgress("its status shows no ready replica yet");
  }
  return existsOnly("nothing in its status tells whether it works");
}

function hasStatus(object: ObjectHead): boolean {
  const isBlank = (value: unknown): boolean =>
    typeof value === "object" ? Object.values(value ?? {}).every(isBlank) : !value;
  const status = fieldAt(object, "status");
  return (
    isFields(status) &&
    Object.entries(status).some(([name, value]) => name !== "observedGeneration" && !isBlank(value))
  );
}

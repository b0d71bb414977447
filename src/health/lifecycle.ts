// Health rules for every kind, as in kstatus: deletion, generation and standard conditions.
import { fieldAt } from "../objects/field-path.js";
import type { Health } from "../objects/health.js";
import type { Condition, ObjectHead } from "../objects/kube-object.js";
import { conditionOf, explain, numberAt, textAt } from "./conditions.js";
import { current, failed, inProgress } from "./results.js";

export function terminating(object: ObjectHead): Health | undefined {
  if (!textAt(object, "metadata", "deletionTimestamp")) return undefined;
  const finalizers = fieldAt(object, "metadata", "finalizers");
  const names = Array.isArray(finalizers) ? finalizers.filter((f) => typeof f === "string") : [];
  const held = names.length > 0 ? `, held by the finalizers ${names.join(", ")}` : "";
  return { status: "Terminating", message: `is terminating${held}` };
}

export function staleStatus(object: ObjectHead): Health | undefined {
  const generation = numberAt(object, "metadata", "generation");
  const observed = observedGenerationOf(object);
  if (generation === undefined || observed === undefined || observed === generation) return;
  return inProgress(`its controller has seen generation ${observed}, not yet ${generation}`);
}

/** Some controllers write the generation as a string, and some a hash, which may be all digits. */
export function observedGenerationOf(object: ObjectHead): number | undefined {
  const written = Number(textAt(object, "status", "observedGeneration"));
  const isGeneration = written <= (numberAt(object, "metadata", "generation") ?? 0);
  return isGeneration ? written : numberAt(object, "status", "observedGeneration");
}

export function reconcilingOrStalled(conditions: readonly Condition[]): Health | undefined {
  for (const condition of conditions) {
    if (condition.status !== "True") continue;
    if (condition.type === "Reconciling") return inProgress(explain(condition));
    if (condition.type === "Stalled") return failed(explain(condition));
  }
  return undefined;
}

/** Many controllers record the generation only on the condition, so it counts there too. */
export function readyCondition(object: ObjectHead): Health | undefined {
  const ready = conditionOf(object, "Ready");
  if (!ready) return undefined;
  const generation = numberAt(object, "metadata", "generation") ?? 0;
  const observed = ready.observedGeneration ?? generation;
  if (observed < generation) {
    return inProgress(`Ready is of generation ${observed}, not yet ${generation}`);
  }
  return ready.status === "True" ? current("Ready is True") : inProgress(explain(ready));
}

/** Stricter than {@link readyCondition}: Ready must be there, and name this generation. */
export function readyAtGeneration(object: ObjectHead): Health {
  const ready = conditionOf(object, "Ready");
  if (!ready) return inProgress("no Ready condition yet");
  const generation = numberAt(object, "metadata", "generation");
  const observed = ready.observedGeneration ?? numberAt(object, "status", "observedGeneration");
  if (observed !== generation) return inProgress(`Ready is not yet of generation ${generation}`);
  if (ready.status === "True") return current("Ready is True");
  const stalled = conditionOf(object, "Stalled");
  return stalled?.status === "True" && (stalled.observedGeneration ?? generation) === generation
    ? failed(explain(stalled))
    : inProgress(explain(ready));
}

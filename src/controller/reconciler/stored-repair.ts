// Repairs drift from a set's stored revision, while its source gives nothing to apply.
import { scrubAllValues } from "../../masking/text-masking.js";
import { hasCode, KeelsonError, messageOf } from "../../objects/errors.js";
import { currentOf } from "../../sets/history/history.js";
import type { ReconcileResult, ReconcileScope, SourceFailure } from "./reconcile-scope.js";
import { SetRunner, type ResultSoFar, type SetRunResult } from "./set-runner.js";

/** The result keeps the source's failure, so the status still names it. */
export async function repairFromStored(
  scope: ReconcileScope,
  sourceFailure: SourceFailure,
): Promise<ReconcileResult> {
  const { failure, spec, warnings = [] } = sourceFailure;
  const { drift, fromFleet } = scope.settings;
  if (!scope.revisions.text || (drift === "Report" && !(await owesRollback(scope))))
    return { ...sourceFailure, sourceFailure };

  const soFar: ResultSoFar = { watched: [], warnings: [] };
  const runner = new SetRunner(scope, undefined, soFar);
  const { error, changes, ...ran } = await runner
    .apply()
    .catch((error: unknown) => ({ error }) as SetRunResult);
  const { objects = [] } = runner.plan?.input.content ?? {};
  // The objects may have come out of a Secret.
  const problem =
    error && !hasCode(error, "NotHealthy") && scrubAllValues(messageOf(error), objects);
  const { inventory = soFar.inventory, objects: size } = ran;
  const isStored =
    fromFleet && currentOf(inventory?.history)?.spec === fromFleet.spec && ran.applied;
  return {
    ...(isStored && { stored: fromFleet.pinned }),
    ...{ failure, spec, sourceFailure, changes, inventory, objects: size, watched: soFar.watched },
    warnings: problem ? [...warnings, `drift cannot be repaired meanwhile: ${problem}`] : warnings,
    redact: (text) => [soFar, sourceFailure].reduce((rest, it) => it.redact?.(rest) ?? rest, text),
  };
}

/** For the time until the source is read again. `redact` and the error would hold its objects. */
export function asText({ failure, spec, warnings, redact = String }: SourceFailure): SourceFailure {
  const message = redact(messageOf(failure?.error));
  const error =
    failure?.error instanceof KeelsonError
      ? new KeelsonError(failure.error.code, message, { retryable: failure.error.retryable })
      : new Error(message);
  return { failure: failure && { ...failure, error }, spec, warnings: warnings?.map(redact) };
}

/** A rollback is no repair, so it is made whatever the drift policy. */
async function owesRollback({
  settings: { fromFleet },
  set,
  signal,
}: ReconcileScope): Promise<boolean> {
  if (!fromFleet?.isRollback) return false;
  const { history } = (await set.inventory({ signal })) ?? {};
  const [current, wanted] = [currentOf(history), fromFleet.spec];
  const isDone = current?.spec === wanted && current.outcome !== undefined;
  return !isDone && !!history?.records.some((it) => it.spec === wanted);
}

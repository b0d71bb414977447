// Finds the fields of other managers that make an update invalid. The server merges them with the
// input: after a port's number is edited, say, the Service would have two ports of one name.
import { isDeepStrictEqual } from "node:util";
import type { Problem } from "../../objects/advice.js";
import { KeelsonError } from "../../objects/errors.js";
import { groupBy } from "../../objects/grouping.js";
import { isCustom } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { isByController, isByHand } from "../managed-fields/classify-managers.js";
import { describeFields, overlaps, valueAt, type FieldKeys } from "../managed-fields/field-sets.js";
import { replicasPath } from "../managed-fields/left-to-others.js";
import { localApply } from "../managed-fields/local-apply.js";
import {
  foreignFields,
  takeFields,
  type ForeignField,
} from "../managed-fields/transfer-ownership.js";
import type { Run } from "../run.js";
import { withoutServerFields } from "./compare.js";
import { holdsValues } from "./destructive-updates.js";
import { refusalOfCreate } from "./dry-run-create.js";
import { dryRunUpdate, type UpdateRequest, type ValidUpdate } from "./dry-run-update.js";

/** The valid update that removes the fewest such fields. Undefined if they are not the cause. */
export async function withoutBlockingFields(
  run: Run,
  request: UpdateRequest,
): Promise<(ValidUpdate & { blocking: ForeignField[] }) | undefined> {
  const { desired, live, migrated } = request;
  const us = run.owner.field;
  // Values are data, and a label, annotation or finalizer that stops an update is meant to.
  const candidates = (holdsValues(live) ? [] : foreignFields(migrated, desired.object, us)).filter(
    ({ keys }) =>
      !["f:metadata", "f:status"].includes(keys[0] ?? "") &&
      !overlaps(live, keys, [...desired.ignore, replicasPath]),
  );
  let best: (ValidUpdate & { blocking: ForeignField[] }) | undefined;
  const passesWithout = async (blocking: ForeignField[]): Promise<boolean> => {
    if (blocking.length === 0) return false;
    const result = await dryRunUpdate(run, {
      ...request,
      migrated: takeFields(migrated, blocking, us),
    });
    if (!(result instanceof KeelsonError)) best = { ...result, blocking };
    else if (result.retryable) throw result;
    return !(result instanceof KeelsonError);
  };
  const tryToSpare = async (fields: ForeignField[]): Promise<void> => {
    const others = best?.blocking.filter((it) => !fields.includes(it)) ?? [];
    if ((await passesWithout(others)) || fields.length === 1) return;
    const half = fields.length >> 1;
    await tryToSpare(fields.slice(0, half));
    await tryToSpare(fields.slice(half));
  };

  // Each manager is tried alone too, since another's fields may be immutable.
  const byPeople = candidates.filter(({ by }) => !isByController(by, live));
  const groups = [...groupBy(candidates, ({ by }) => by).values()];
  for (const fields of [byPeople, ...groups.filter((it) => !isDeepStrictEqual(it, byPeople))]) {
    if (!(await passesWithout(fields))) continue;
    await tryToSpare(fields);
    break;
  }
  return best;
}

/**
 * Why the fields must stay. A field goes if it stands in for a declared one, or if a person added it
 * to a built-in kind. A controller would set it again. In a custom resource it may be a safety lock.
 */
export async function problemOfBlocking(
  run: Run,
  { desired, live, migrated }: UpdateRequest,
  refusal: KeelsonError,
  blocking: readonly ForeignField[],
): Promise<Problem | undefined> {
  const merged = localApply(migrated, desired.object, run.owner.field);
  const sizeOf = (object: KubeObject, keys: FieldKeys): number =>
    Object.keys(valueAt(object, keys) ?? {}).length;
  const standsIn = (keys: FieldKeys): boolean =>
    sizeOf(merged, keys.slice(0, -1)) > sizeOf(live, keys.slice(0, -1));
  // If the merged object could be created, the rule is against the transition.
  const isLock = isCustom(live) && !(await refusalOfCreate(run, withoutServerFields(merged), live));
  const mayGo = ({ keys, by }: ForeignField): boolean =>
    (isByHand(by) && !isCustom(live)) || (!isLock && !isByController(by, live) && standsIn(keys));
  const held = blocking.filter((it) => !mayGo(it));
  if (!held[0]) return undefined;
  const fields = describeFields(held.map(({ keys }) => keys));
  const message = `${refusal.message}; the input does not fit with ${fields}, which the manager "${held[0].by.manager}" has set`;
  return { reason: "Conflict", message };
}

// Finds the declared values that admission changed when it created the object, such as an image
// that it pointed to a mirror. Where they are immutable, applying them again looks like a change.
import { isDeepStrictEqual } from "node:util";
import { withField } from "../../objects/field-path.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Desired } from "../input/desired.js";
import { applyEntryOf } from "../managed-fields/field-owners.js";
import {
  fieldSetOf,
  leafPathsOf,
  locate,
  startsWith,
  valueAt,
} from "../managed-fields/field-sets.js";
import type { StepContext } from "./apply-step.js";
import { dryRunAsNew } from "./dry-run-create.js";

/** The desired object with those values as they are live. The same object if there are none. */
export async function withAdmittedValues(
  context: StepContext,
  desired: Desired,
  live: KubeObject,
): Promise<KubeObject> {
  const { run } = context;
  const { object, secretPaths } = desired;
  // Admission leaves a field ours. Any other writer would have taken it.
  const changed = leafPathsOf(fieldSetOf(applyEntryOf(live, run.owner.field)))
    .map((keys) => ({ keys, path: locate(object, keys) ?? [], value: valueAt(live, keys) }))
    .filter(({ path }) => path.length > 0 && !secretPaths.some((it) => startsWith(it, path)))
    .filter(({ keys, value }) => {
      const declared = valueAt(object, keys);
      return (
        declared !== undefined &&
        !isDeepStrictEqual(declared, value) &&
        !isDeepStrictEqual(declared, {})
      );
    });
  if (changed.length === 0) return object;

  // For a new input, ask what admission would make of it today.
  const fresh = context.wasApplied(desired) ? live : await dryRunAsNew(run, object, live);
  return changed
    .filter(({ keys, value }) => fresh && isDeepStrictEqual(valueAt(fresh, keys), value))
    .reduce((rest, { path, value }) => withField(rest, path, value), object);
}

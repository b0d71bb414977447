import { declare, type Declared } from "../apply/declare.js";
import { requireList } from "../apply/problems.js";
import type { Run } from "../apply/run.js";
import { KeelsonError } from "../objects/errors.js";
import { idOf, subjectOf } from "../objects/identity.js";
import { omissionsOf, setOmissions } from "../objects/origin.js";
import { substitute, type Variables } from "../sources/variables.js";
import type { SetIdentity } from "./set-identity.js";

/** A set's objects, or the way to read them, so that the run can look at the cluster meanwhile. */
export type SetInput = readonly object[] | ((signal: AbortSignal) => Promise<readonly object[]>);

export async function declareMembers(
  run: Run,
  set: SetIdentity,
  input: SetInput,
  variables: Variables | undefined,
): Promise<Declared[]> {
  const objects = typeof input === "function" ? await input(run.signal) : input;
  requireList(objects);
  if (objects.length === 0) {
    throw new KeelsonError(
      "InvalidInput",
      "the input holds no objects, so nothing was changed; to remove a set, delete it",
    );
  }
  run.emit({ type: "phase", phase: "plan", total: objects.length });
  const all = await declare(run, substitute(objects, variables), set);
  // The members are copies, and the prune asks them what the read left out.
  setOmissions(
    all.map(({ object }) => object),
    omissionsOf(objects),
  );
  const inventoryId = idOf(set.inventory);
  if (all.some(({ id }) => id === inventoryId)) {
    const message = `${subjectOf(set.inventory)} is the set's inventory, and cannot be a member`;
    throw new KeelsonError("InvalidInput", message, { object: set.inventory });
  }
  return all;
}

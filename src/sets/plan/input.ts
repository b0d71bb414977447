import { toDesired, type Desired } from "../../apply/input/desired.js";
import { requireList } from "../../apply/input/plain-data.js";
import type { Run } from "../../apply/run.js";
import { KeelsonError } from "../../objects/errors.js";
import { idOf, subjectOf } from "../../objects/identity.js";
import { omissionsOf, setOmissions } from "../../objects/origin.js";
import { substitute, type Variables } from "../../sources/variables.js";
import type { SetIdentity } from "../set-identity.js";
import { identifyHooks, isLeftOutHook, type Hook } from "./hooks.js";

/** A set's objects, or the way to read them, so that the run can look at the cluster meanwhile. */
export type SetInput = readonly object[] | ((signal: AbortSignal) => Promise<readonly object[]>);

/** A set's input, checked. */
export interface DesiredSet {
  members: Desired[];
  /** The hooks that are never applied. */
  hooks: Hook[];
}

export async function readDesiredSet(
  run: Run,
  set: SetIdentity,
  input: SetInput,
  variables: Variables | undefined,
): Promise<DesiredSet> {
  const objects = typeof input === "function" ? await input(run.signal) : input;
  requireList(objects);
  const filled = substitute(objects, variables);
  const applied = filled.filter((object) => !isLeftOutHook(object));
  if (applied.length === 0) {
    const content = objects.length > 0 ? "only test, delete and rollback hooks" : "no objects";
    throw new KeelsonError(
      "InvalidInput",
      `the input holds ${content}, so nothing was changed; to remove a set, delete it`,
    );
  }
  run.emit({ type: "phase", phase: "plan", total: applied.length });
  const all = await toDesired(run, applied, set);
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
  const hooks = applied.length < filled.length ? filled.filter(isLeftOutHook) : [];
  return { members: all, hooks: await identifyHooks(run, hooks, set.namespace, all) };
}

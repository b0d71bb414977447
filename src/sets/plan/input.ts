// Reads and validates a set's input, and leaves out the Helm and Argo CD hooks that are never applied.
import { toDesired, type Desired } from "../../apply/input/desired.js";
import { requireList } from "../../apply/input/plain-data.js";
import { unlessOutage } from "../../apply/refusals.js";
import type { Run } from "../../apply/run.js";
import { KeelsonError } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { idOf, subjectOf, type ObjectRef } from "../../objects/identity.js";
import { omissionsOf, setOmissions } from "../../objects/origin.js";
import { substitute, type Variables } from "../../sources/variables.js";
import type { SetIdentity } from "../set-identity.js";

/** A set's objects, or a function that reads them while the run reads the cluster. */
export type SetInput = readonly object[] | ((signal: AbortSignal) => Promise<readonly object[]>);

export interface DesiredSet {
  members: Desired[];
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
    const message = `the input holds ${content}, so nothing was changed; to remove a set, delete it`;
    throw new KeelsonError("InvalidInput", message);
  }
  run.emit({ type: "phase", phase: "plan", total: applied.length });
  const all = await toDesired(run, applied, set);
  // The members are copies. The prune needs to know which files the read skipped.
  const copies = all.map(({ object }) => object);
  setOmissions(copies, omissionsOf(objects));
  const inventoryId = idOf(set.inventory);
  if (all.some(({ id }) => id === inventoryId)) {
    const message = `${subjectOf(set.inventory)} is the set's inventory, and cannot be a member`;
    throw new KeelsonError("InvalidInput", message, { object: set.inventory });
  }
  const hooks = applied.length < filled.length ? filled.filter(isLeftOutHook) : [];
  return { members: all, hooks: await identifyHooks(run, hooks, set.namespace, all) };
}

/** A hook that is left out, and why. */
export interface Hook {
  id: string;
  ref: ObjectRef;
  message: string;
}

const hookAnnotations = ["helm.sh/hook", "argocd.argoproj.io/hook"];
const applyEvents = /^((pre|post)-(install|upgrade)|crd-install|(pre|post)?sync)$/i;
const otherEvents = /^(test(-success|-failure)?|(pre|post)-?(delete|rollback)|syncfail|skip)$/i;

function eventsOf(object: object): string[] {
  return hookAnnotations.flatMap((key) => {
    const list = fieldAt(object, "metadata", "annotations", key);
    return typeof list === "string" ? list.split(",").map((event) => event.trim()) : [];
  });
}

function isLeftOutHook(object: object): boolean {
  const events = eventsOf(object);
  return events.some((it) => otherEvents.test(it)) && !events.some((it) => applyEvents.test(it));
}

/** Hooks are never sent, so the cluster need not serve their kinds. */
async function identifyHooks(
  run: Run,
  objects: readonly object[],
  defaultNamespace: string,
  members: readonly Desired[],
): Promise<Hook[]> {
  const { client, signal } = run;
  const hooks = new Map<string, Hook>();
  for (const object of objects) {
    const kind = client.scheme.kindOf(object);
    const served = await client.discovery
      .findAnyVersion(kind, { signal, cached: true })
      .catch(unlessOutage);
    const name = fieldAt<string>(object, "metadata", "name") ?? "";
    const namespace = fieldAt<string>(object, "metadata", "namespace") || defaultNamespace;
    const ref = { ...kind, ...(served?.namespaced !== false && { namespace }), name };
    const message = `it is a ${eventsOf(object).join(",")} hook, which is never applied`;
    // A chart may bring an account or a role twice: for its release, and again for a hook.
    if (members.some(({ id }) => id === idOf(ref)))
      run.emit({ type: "warning", message: `a second ${subjectOf(ref)} is left out: ${message}` });
    else hooks.set(idOf(ref), { id: idOf(ref), ref, message });
  }
  return [...hooks.values()];
}

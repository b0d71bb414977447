import type { Desired } from "../../apply/input/desired.js";
import { unlessOutage } from "../../apply/refusals.js";
import type { Run } from "../../apply/run.js";
import { fieldAt } from "../../objects/field-path.js";
import { idOf, subjectOf, type ObjectRef } from "../../objects/identity.js";

/** An object of the input that is meant for another occasion than an install or upgrade. */
export interface Hook {
  id: string;
  ref: ObjectRef;
  /** Why it is not applied. */
  message: string;
}

const hookAnnotations = ["helm.sh/hook", "argocd.argoproj.io/hook"];
const onApply = /^((pre|post)-(install|upgrade)|crd-install|(pre|post)?sync)$/i;
const onOtherOccasions =
  /^(test(-success|-failure)?|(pre|post)-?(delete|rollback)|syncfail|skip)$/i;

function eventsOf(object: object): string[] {
  return hookAnnotations.flatMap((key) => {
    const list = fieldAt(object, "metadata", "annotations", key);
    return typeof list === "string" ? list.split(",").map((event) => event.trim()) : [];
  });
}

/** Whether this is a test, delete or rollback hook of Helm or Argo CD, and no install hook as well. */
export function isLeftOutHook(object: object): boolean {
  const events = eventsOf(object);
  return events.some((it) => onOtherOccasions.test(it)) && !events.some((it) => onApply.test(it));
}

/** Hooks are never sent, so the cluster need not serve their kinds. */
export async function identifyHooks(
  run: Run,
  objects: readonly object[],
  home: string,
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
    const namespace = fieldAt<string>(object, "metadata", "namespace") || home;
    const ref = { ...kind, ...(served?.namespaced !== false && { namespace }), name };
    const message = `it is a ${eventsOf(object).join(",")} hook, which is never applied`;
    // A chart may bring an account or a role twice: for its release, and again for a hook.
    if (members.some(({ id }) => id === idOf(ref)))
      run.emit({ type: "warning", message: `a second ${subjectOf(ref)} is left out: ${message}` });
    else hooks.set(idOf(ref), { id: idOf(ref), ref, message });
  }
  return [...hooks.values()];
}

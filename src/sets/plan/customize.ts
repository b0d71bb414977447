// Fills in the variables of a set's objects, and applies its patches.
import type { Run } from "../../apply/run.js";
import { isFields, type KubeObject } from "../../objects/kube-object.js";
import { substitute } from "../../sources/variables.js";
import type { ApplyOptions } from "../options.js";
import type { SetIdentity } from "../set-identity.js";

export async function customized(
  run: Run,
  { namespace }: SetIdentity,
  objects: readonly object[],
  options: ApplyOptions,
): Promise<readonly object[]> {
  const { patches = [], variables, implied } = options;
  const filled = substitute(objects, variables, { implied });
  if (patches.length === 0) return filled;
  const { applyPatches } = await import("../../sources/patches.js");
  // An object from code may leave its apiVersion and kind to the scheme, and kustomize needs both.
  const typed = filled.map((it) =>
    !isFields(it) || (it.apiVersion && it.kind) ? it : { ...it, ...run.client.scheme.kindOf(it) },
  );
  return applyPatches(typed as KubeObject[], patches, {
    signal: run.signal,
    namespace,
    tenant: options.reconcile?.tenant,
    fill: (value) => fillIn(value, options),
    onWarning: (message) => run.emit({ type: "warning", message }),
  });
}

/** Fills in the variables of data that is no object, such as a chart's values. */
export function fillIn<T>(values: T, { variables, implied }: ApplyOptions): T {
  return (substitute([{ values }], variables, { implied })[0] as { values: T }).values;
}

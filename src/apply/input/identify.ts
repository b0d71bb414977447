import { KeelsonError } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { idOf } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Run } from "../run.js";
import { directivesOf } from "./annotations.js";
import type { Ordered } from "./order.js";
import { requireList } from "./plain-data.js";
import { kindDefinedBy } from "./scopes.js";

/** Accepts whole objects, references, and the entries of a ChangeSet. */
export async function identify(
  run: Run,
  inputs: readonly object[],
  defaultNamespace: string,
): Promise<Ordered[]> {
  requireList(inputs);
  const { client, signal } = run;
  const items = await run.map(inputs, async (input): Promise<Ordered> => {
    const kind = client.scheme.kindOf(input);
    const names = fieldAt(input, "metadata") ?? input;
    const name = fieldAt<string>(names, "name");
    if (!name) throw new KeelsonError("InvalidInput", `a ${kind.kind} has no name`);

    const stated = fieldAt<string>(names, "namespace");
    const resource = await client.discovery.findAnyVersion(kind, { signal });
    const namespaced = resource?.namespaced ?? stated !== undefined;
    const ref = { ...kind, ...(namespaced && { namespace: stated || defaultNamespace }), name };
    const object = { ...input, ...kind, metadata: { ...names, name } } as KubeObject;
    return {
      id: idOf(ref),
      ref,
      dependsOn: directivesOf(object).dependsOn,
      defines: kindDefinedBy(object),
    };
  });
  return [...new Map(items.map((item) => [item.id, item])).values()];
}

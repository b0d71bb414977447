// Finds what other Manifests of the same branch or tag declare, so that an object which one commit
// moves to another's folder is not pruned on its way there.
import { KeelsonError } from "../../objects/errors.js";
import { refOf, type ObjectRef } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { omissionsOf, setOmissions } from "../../objects/origin.js";
import { downloadsOf } from "../../sources/shared-downloads.js";
import { sourceOf } from "../../sources/source-kinds.js";
import type { SourceContext } from "../../sources/source.js";
import { substitute } from "../../sources/variables.js";
import { sourceRevisionOf } from "../status/status.js";
import { isReady } from "./dependencies.js";
import { targetNamespaceOf, variablesOf, type Manifest } from "./manifest-schema.js";

interface Declared {
  ref: ObjectRef;
  message: string;
}

/** Their folders are read only before a prune, at the same `revision`. */
export function guardMoves(
  objects: readonly KubeObject[],
  revision: string,
  others: () => Manifest[],
  context: SourceContext,
): void {
  async function* elsewhere(signal: AbortSignal): AsyncGenerator<Declared> {
    for (const other of others()) {
      // One that is Ready on this revision has all that it declares, whatever its patches do.
      if (isReady(other) && sourceRevisionOf(other.status) === revision) continue;
      yield* await declaredBy(other, revision, { ...context, signal });
    }
  }
  setOmissions(objects, [...omissionsOf(objects), { empty: [], elsewhere }]);
}

/** Nothing, if its source is broken: that must not stop every other Manifest's prune. */
async function declaredBy(
  manifest: Manifest,
  revision: string,
  { cluster, signal }: SourceContext,
): Promise<Declared[]> {
  const { metadata, spec } = manifest;
  const message = `Manifest ${metadata.name} declares it now; set adopt on that Manifest, or on its Fleet, until it has taken the object over`;
  const read = async (signal: AbortSignal): Promise<Declared[]> => {
    const context = { cluster, signal, decryption: spec.decryption };
    const { objects } = await sourceOf(spec.source).load(context, revision);
    return substitute(objects, variablesOf(manifest)).map((object) => ({
      ref: { namespace: targetNamespaceOf(manifest), ...refOf(object) },
      message,
    }));
  };
  const key = `declared by ${metadata.uid} ${metadata.generation} ${revision}`;
  try {
    return await downloadsOf({ cluster, signal }).once(key, signal, read, (all) =>
      all.map((it) => it.ref.name),
    );
  } catch (error) {
    if (error instanceof KeelsonError && !error.retryable && !signal.aborted) return [];
    throw error;
  }
}

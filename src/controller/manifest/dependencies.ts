// Holds a Manifest until the sets in its `dependsOn` are Ready on their current sources.
import { getLive } from "../../apply/live/live-state.js";
import type { KubeClient } from "../../client/kube-client.js";
import { conditionOf } from "../../health/conditions.js";
import { KeelsonError } from "../../objects/errors.js";
import { inputObjectsOf, observedSourceOf } from "../../sources/source-version.js";
import type { Hold } from "../reconciler/options.js";
import { setNameOf, type Manifest } from "./manifest-schema.js";
import { managersOf, type Relations } from "./relations.js";

/** Whether a Manifest is Ready at its generation, for any version of its source. */
export function isReady(manifest: Manifest): boolean {
  const { generation, deletionTimestamp } = manifest.metadata;
  const isCurrent = manifest.status?.observedGeneration === generation && !deletionTimestamp;
  return isCurrent && conditionOf(manifest, "Ready")?.status === "True";
}

/** Whether the change to a Manifest may end the wait of its dependents. */
export function affectsDependents(before: Manifest | undefined, after: Manifest): boolean {
  if (!before || isReady(before) !== isReady(after)) return true;
  return isReady(after) && before.status?.observedSource !== after.status?.observedSource;
}

/** Reads from the server, since the cache may lag behind the change that caused this reconcile. */
async function isReadyOnSource(
  manifest: Manifest,
  reading: { client: KubeClient; signal: AbortSignal },
): Promise<boolean> {
  const { metadata, spec, status } = manifest;
  const refs = inputObjectsOf(spec, metadata.namespace);
  if (refs.length === 0 || !isReady(manifest)) return isReady(manifest);
  const inputs = await Promise.all(refs.map((ref) => getLive(reading, ref, true)));
  return status?.observedSource === observedSourceOf(spec, inputs);
}

export async function awaitDependencies(
  manifest: Manifest,
  relations: Relations,
  reading: { client: KubeClient; signal: AbortSignal },
): Promise<Hold | undefined> {
  const needsOf = ({ spec }: Manifest): string[] => spec.dependsOn?.map(({ name }) => name) ?? [];
  const managers = (set: string): Manifest[] => relations.find(managersOf(manifest, set));
  const missing: string[] = [];
  for (const set of needsOf(manifest)) {
    const ready = await Promise.all(managers(set).map((it) => isReadyOnSource(it, reading)));
    if (!ready.includes(true)) missing.push(set);
  }
  if (missing.length === 0) return undefined;

  const cycle = cycleThrough(setNameOf(manifest), (set) => managers(set).flatMap(needsOf));
  if (cycle) throw new KeelsonError("InvalidInput", `dependsOn is a cycle: ${cycle.join(" → ")}`);
  const named = missing.map((set) =>
    managers(set).length > 0
      ? set
      : `${set} (no Manifest in this namespace manages it on this cluster)`,
  );
  return { reason: "DependencyNotReady", message: `waits for ${named.join(", ")}` };
}

function cycleThrough(start: string, needsOf: (set: string) => string[]): string[] | undefined {
  const paths = new Map([[start, [start]]]);
  for (const [set, path] of paths) {
    for (const need of needsOf(set)) {
      if (need === start) return [...path, start];
      if (!paths.has(need)) paths.set(need, [...path, need]);
    }
  }
  return undefined;
}

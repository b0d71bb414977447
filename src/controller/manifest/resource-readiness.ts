import { getLive } from "../../apply/live/live-state.js";
import { asRefusal } from "../../apply/refusals.js";
import { textAt } from "../../health/conditions.js";
import { staleStatus } from "../../health/lifecycle.js";
import { KeelsonError } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { subjectOf } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { HookContext, Readiness } from "../reconciler/options.js";
import { locate, type Located } from "./default-resource.js";
import type { Manifest } from "./manifest-schema.js";

export async function checkResource(manifest: Manifest, context: HookContext): Promise<Readiness> {
  const { cluster, signal } = context;
  const located = manifest.spec.wait ? await locate(manifest, context) : undefined;
  if (!located) return { state: "Ready", message: "" };
  const live = await getLive({ client: cluster.client, signal }, located.ref);
  const byState = live && !cluster.conventions.healthChecker.checkFor(live) && !staleStatus(live);
  const readiness =
    byState && !live.metadata.deletionTimestamp && (await stateOf(live, located, context));
  if (readiness)
    return { ...readiness, message: `${subjectOf(located.ref)}: ${readiness.message}` };
  await cluster.manager.wait([located.object], { nonBlocking: true, signal });
  return { state: "Ready", message: "" };
}

/** The `status.state` convention, for a resource that follows it. */
async function stateOf(
  live: KubeObject,
  { crd: name }: Located,
  { cluster, signal }: HookContext,
): Promise<Readiness | undefined> {
  const given = textAt(live, "status", "state");
  const state = (["Ready", "Processing", "Warning", "Error"] as const).find((it) => it === given);
  if (state) return { state, message: `its state is ${state}` };
  if (given) return undefined;
  const crd = await cluster.client
    .find("CustomResourceDefinition", { name, signal })
    .catch(asRefusal);
  const versions = crd instanceof KeelsonError ? [] : (crd?.spec.versions ?? []);
  const path = ["openAPIV3Schema", "properties", "status", "properties", "state"];
  const owesState = versions.some(({ schema }) => fieldAt(schema, ...path));
  return owesState ? { state: "Processing", message: "has no state yet" } : undefined;
}

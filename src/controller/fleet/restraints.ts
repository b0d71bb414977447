import { conditionOf } from "../../health/conditions.js";
import { manifestKind, type Manifest } from "../manifest/manifest-schema.js";
import type { StatusSummary } from "../status/status.js";
import type { FleetScope } from "./fleet-scope.js";
import { runAll } from "./fleet-writes.js";
import { belongsTo } from "./ownership.js";

export const suspended: StatusSummary = {
  state: "Processing",
  reason: "Suspended",
  message: "spec.suspend is set, so nothing is rolled out",
};

/**
 * Passes on to its Manifests what the Fleet forbids, when no rollout will. A suspended Fleet does
 * so once for each spec, and then allows edits.
 */
export async function restrainManifests(scope: FleetScope): Promise<void> {
  const { fleet, write } = scope;
  const { reason, observedGeneration } = conditionOf(fleet, "Ready") ?? {};
  if (reason === suspended.reason && observedGeneration === fleet.metadata.generation) return;
  const manifests = fleet.spec.suspend
    ? (await scope.listLabelled<Manifest>(manifestKind)).filter((it) => belongsTo(fleet, it))
    : scope.ownedManifests();
  await runAll(manifests.map((manifest) => () => write.restrain(manifest)));
}

import { expect, it } from "vitest";
import { healthOfManifest } from "../../../src/controller/fleet/manifests.js";
import { fleetRetryPrefix, reconcileAtAnnotation } from "../../../src/controller/status/status.js";

const asked = `${fleetRetryPrefix}now`;

it.for([
  ["Unreachable", undefined, "progressing"],
  ["Unreachable", asked, "unreachable"],
  ["Rejected", undefined, "progressing"],
  ["Rejected", asked, "failed"],
])("counts %s only once a Fleet's retry is answered (%s)", ([reason, answered, health]) => {
  const manifest = {
    metadata: { generation: 1, annotations: { [reconcileAtAnnotation]: asked } },
    status: {
      ...{ state: "Error", observedGeneration: 1, lastHandledReconcileAt: answered },
      conditions: [{ type: "Ready", status: "False", reason }],
    },
  };
  expect(healthOfManifest(manifest)).toBe(health);
});

// Builds the CustomResourceDefinition of Fleets.
import { z } from "zod";
import type { KubeObject } from "../../objects/kube-object.js";
import { definitionOf } from "../manifest/manifest-crd.js";
import { rules } from "../manifest/manifest-schema.js";
import { fleetSpecSchema, fleetStatusSchema } from "./fleet-schema.js";

const ready = '.status.conditions[?(@.type=="Ready")]';

const nameRule = rules([
  "self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')",
  "a Fleet's name names its set, so it has no dots and at most 63 characters",
]);

export function fleetCrd(): KubeObject {
  const root = z.object({ spec: fleetSpecSchema, status: fleetStatusSchema.default({}) });
  const description = "One object set on many clusters, updated in waves.";
  return definitionOf("Fleet", root.meta({ description, ...nameRule }), [
    { name: "State", type: "string", jsonPath: ".status.state" },
    { name: "Reason", type: "string", jsonPath: `${ready}.reason` },
    { name: "Revision", type: "string", jsonPath: ".status.revision" },
    { name: "Wave", type: "string", jsonPath: ".status.wave" },
    { name: "Clusters", type: "integer", jsonPath: ".status.clusters" },
    { name: "Ready", type: "integer", jsonPath: ".status.ready" },
    { name: "Failed", type: "integer", jsonPath: ".status.failed" },
    { name: "Unreachable", type: "integer", jsonPath: ".status.unreachable" },
    { name: "Waiting", type: "integer", jsonPath: ".status.waiting" },
    { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" },
    { name: "Last-Good", type: "string", jsonPath: ".status.lastGoodRevision", priority: 1 },
    { name: "Message", type: "string", jsonPath: `${ready}.message`, priority: 1 },
  ]);
}

// Generates the Manifest CRD from its schema.
import { z } from "zod";
import type { KubeObject } from "../../objects/kube-object.js";
import { customResource } from "../crd/custom-resource.js";
import { ageColumn, readyColumn, readyPath, type Column } from "../crd/definition.js";
import { manifestRules, manifestSpecSchema } from "./manifest-schema.js";

export const keelsonNames = { group: "keelson.dev", version: "v1alpha1", categories: ["keelson"] };

export const sourceColumns: Column[] = [
  { name: "Source", jsonPath: ".status.source.name" },
  { name: "Version", jsonPath: ".status.source.version" },
  { name: "Commit", jsonPath: ".status.source.commit" },
];

export function manifestCrd(): KubeObject {
  return customResource({
    ...keelsonNames,
    kind: "Manifest",
    schema: z
      .object({ spec: manifestSpecSchema, status: z.object({}) })
      .meta({ description: "One object set on one cluster.", ...manifestRules }),
    columns: [
      { name: "Cluster", jsonPath: ".spec.cluster.secret" },
      { name: "State", jsonPath: ".status.state" },
      readyColumn,
      { name: "Reason", jsonPath: `${readyPath}.reason` },
      ...sourceColumns,
      ageColumn,
      { name: "Revision", jsonPath: ".status.revision", priority: 1 },
      { name: "Message", jsonPath: `${readyPath}.message`, priority: 1 },
    ],
  }).crd;
}

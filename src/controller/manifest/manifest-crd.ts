// Generates the Manifest CRD from its schema.
import { z } from "zod";
import type { Fields, KubeObject } from "../../objects/kube-object.js";
import { states } from "../status/status.js";
import { manifestRules, manifestSpecSchema } from "./manifest-schema.js";

export const conditionsSchema = z
  .array(
    z.object({
      type: z.string(),
      status: z.enum(["True", "False", "Unknown"]),
      reason: z.string(),
      message: z.string(),
      observedGeneration: z.int().optional(),
      lastTransitionTime: z.string().meta({ format: "date-time" }),
    }),
  )
  .meta({ "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"] });

export const sourceStatusSchema = z.object({
  name: z.string(),
  version: z.string().optional().describe("The chart's version, or else the tag or branch."),
  commit: z.string().optional(),
  url: z.string().optional().describe("The Git repository."),
  ref: z.string().optional().describe("What is followed: a full ref, a range, or HEAD."),
  tag: z.string().optional().describe("The tag that the range chose."),
});

export const sourceColumns: Fields[] = [
  { name: "Source", type: "string", jsonPath: ".status.source.name" },
  { name: "Version", type: "string", jsonPath: ".status.source.version" },
  { name: "Commit", type: "string", jsonPath: ".status.source.commit" },
];

const statusSchema = z
  .object({
    state: z.enum(states),
    // Without a default, kstatus would report a Manifest that no controller has seen as Current.
    observedGeneration: z.int().default(-1).describe("The generation that this status is about."),
    observedSource: z
      .string()
      .describe("Opaque. Stands for the version of the source that this status is about."),
    revision: z
      .string()
      .describe(
        "What was last applied: its Fleet's revision, or else the source's digest or commit.",
      ),
    sourceRevision: z.string().describe("In a Fleet's Manifest, the source's digest or commit."),
    source: sourceStatusSchema.describe("The source that was last applied, in its own terms."),
    storedRevisions: z
      .string()
      .describe("Opaque. Stands for the revisions that the controller stored on the cluster."),
    objects: z.int().describe("How many objects the set has."),
    appliedDigest: z.string().describe("Opaque. Stands for what was last applied and healthy."),
    attempt: z
      .object({ digest: z.string(), since: z.string().meta({ format: "date-time" }) })
      .describe(
        "Opaque. What has not become healthy yet, and since when. The timeout counts from then.",
      ),
    lastHandledReconcileAt: z
      .string()
      .describe("The last value of keelson.dev/reconcile-at that was acted on."),
    conditions: conditionsSchema,
  })
  .partial();

const ready = '.status.conditions[?(@.type=="Ready")]';

export function manifestCrd(): KubeObject {
  const root = z.object({ spec: manifestSpecSchema, status: statusSchema.default({}) });
  return definitionOf(
    "Manifest",
    root.meta({ description: "One object set on one cluster.", ...manifestRules }),
    [
      { name: "Cluster", type: "string", jsonPath: ".spec.cluster.secret" },
      { name: "State", type: "string", jsonPath: ".status.state" },
      { name: "Ready", type: "string", jsonPath: `${ready}.status` },
      { name: "Reason", type: "string", jsonPath: `${ready}.reason` },
      ...sourceColumns,
      { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" },
      { name: "Revision", type: "string", jsonPath: ".status.revision", priority: 1 },
      { name: "Message", type: "string", jsonPath: `${ready}.message`, priority: 1 },
    ],
  );
}

/** The CRD of a namespaced kind of `keelson.dev/v1alpha1` that has a status. */
export function definitionOf(kind: string, root: z.ZodType, columns: Fields[]): KubeObject {
  const singular = kind.toLowerCase();
  const plural = `${singular}s`;
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.keelson.dev` },
    spec: {
      group: "keelson.dev",
      scope: "Namespaced",
      names: { kind, listKind: `${kind}List`, plural, singular, categories: ["keelson"] },
      versions: [
        {
          name: "v1alpha1",
          served: true,
          storage: true,
          subresources: { status: {} },
          additionalPrinterColumns: columns,
          schema: { openAPIV3Schema: structuralSchemaOf(root) },
        },
      ],
    },
  };
}

/** A structural schema needs `x-kubernetes-*` keywords for a union and for an open object. */
function structuralSchemaOf(root: z.ZodType): Fields {
  const schema = z.toJSONSchema(root, {
    target: "openapi-3.0",
    io: "input",
    override({ jsonSchema }) {
      if (jsonSchema["x-kubernetes-int-or-string"]) delete jsonSchema.anyOf;
      if (jsonSchema.properties && jsonSchema.additionalProperties) {
        delete jsonSchema.additionalProperties;
        jsonSchema["x-kubernetes-preserve-unknown-fields"] = true;
      }
    },
  });
  return { ...schema };
}

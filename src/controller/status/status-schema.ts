// The schema of what a Reconciler writes into a status. The server drops a field that is not here.
import { z } from "zod";
import { states } from "./status.js";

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

export const statusSchema = z
  .object({
    state: z.enum(states),
    // Without a default, kstatus would report a resource that no controller has seen as Current.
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
    setName: z.string().describe("The name of the set."),
    setNamespace: z.string().describe("The namespace of the set."),
    storedRevisions: z
      .string()
      .describe("Opaque. Stands for the revisions that the controller stored on the cluster."),
    objects: z.int().describe("How many objects the set has."),
    ownedObjects: z.int().describe("How many of them have been given an owner reference to it."),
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

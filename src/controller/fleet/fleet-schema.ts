// Defines a Fleet's spec, from which its types and its CRD are derived.
import { z } from "zod";
import { defaultWaves } from "../../fleet/waves.js";
import { durationPattern, longestDurationText } from "../../objects/duration.js";
import { dnsLabelPattern, longestLabel } from "../../objects/identity.js";
import { clusterLabel, keelsonApiVersion } from "../../objects/kinds.js";
import type { KubeObject, ObjectHead } from "../../objects/kube-object.js";
import { dnsLabel, duration, rules } from "../../sets/set-schema.js";
import { ageColumn, definitionOf, readyPath, type Column } from "../crd/definition.js";
import { structuralSchemaOf } from "../crd/structural-schema.js";
import { keelsonNames, sourceColumns } from "../manifest/manifest-crd.js";
import {
  immutable,
  manifestTemplateSchema,
  mayHaveChart,
  valuesNeedChart,
} from "../manifest/manifest-schema.js";
import { notifySchema } from "../notify/notify-schema.js";
import { fleetStatusSchema, type FleetStatus } from "./fleet-status-schema.js";

export const fleetKind = { apiVersion: keelsonApiVersion, kind: "Fleet" } as const;

export const defaultDepartureDelay = "1m";

const requirementSchema = z
  .object({
    key: z.string().min(1).max(317),
    operator: z.enum(["In", "NotIn", "Exists", "DoesNotExist"]),
    values: z.array(z.string().max(longestLabel)).max(1000).optional(),
  })
  .meta(
    rules([
      "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
      "In and NotIn need values; Exists and DoesNotExist take none",
    ]),
  );

const selectorSchema = z.object({
  matchLabels: z.record(z.string(), z.string()).optional(),
  matchExpressions: z.array(requirementSchema).max(100).optional(),
});

const waveSchema = z.union([z.int(), z.string()]).meta({
  "x-kubernetes-int-or-string": true,
  minimum: 1,
  pattern: "^(100|[1-9][0-9]?)%$",
});

const delaySchema = z
  .string()
  .max(32)
  .regex(durationPattern)
  .meta(
    rules([
      `duration(self) <= duration('${longestDurationText}')`,
      `must be at most ${longestDurationText}`,
    ]),
  );

const wavesSchema = z.array(waveSchema).min(1).max(100);
const time = z.string().meta({ format: "date-time" });

const stageSchema = z.object({
  name: dnsLabel.describe("A DNS label, unique among the stages."),
  clusters: selectorSchema.describe("Selects among the clusters that no earlier stage has."),
  waves: wavesSchema
    .optional()
    .describe("Counts and shares of this stage's clusters. By default the rollout's."),
  soak: delaySchema.optional().describe("For each wave of this stage. By default the rollout's."),
  approval: z
    .enum(["Automatic", "Manual"])
    .optional()
    .describe(
      "Manual: each revision waits for keelson fleet promote before it enters this stage. By default Automatic.",
    ),
});

const windowSchema = z.object({
  schedule: z
    .string()
    .max(200)
    .regex(/^[-*,/0-9A-Za-z]+( +[-*,/0-9A-Za-z]+){4}$/)
    .describe("When the window opens, in the five fields of cron."),
  duration: duration.describe("How long it stays open."),
  timeZone: z.string().min(1).max(64).optional().describe("Such as Europe/Berlin. By default UTC."),
});

const freezeSchema = z
  .object({ from: time, to: time })
  .meta(rules(["self.from < self.to", "from must be before to"]));

const rolloutSchema = z.object({
  waves: wavesSchema
    .default([...defaultWaves])
    .describe("How many clusters are reached by the end of each wave: a count or a share."),
  maxFailures: z.int().min(0).default(0).describe("Halt when more clusters than this have failed."),
  soak: delaySchema
    .default("0s")
    .describe("How long each wave must stay healthy before the rollout goes on."),
  rollback: z.boolean().default(false).describe("On a halt, return to the last good revision."),
  stages: z
    .array(stageSchema)
    .max(20)
    .optional()
    .meta({
      description: "In order. A cluster is in the first that selects it, and the rest come last.",
      ...rules(["self.all(a, self.exists_one(b, a.name == b.name))", "names must be unique"]),
    }),
  windows: z
    .array(windowSchema)
    .max(20)
    .optional()
    .describe("If there are any, clusters get a new revision only while one is open."),
  freezes: z
    .array(freezeSchema)
    .max(100)
    .optional()
    .describe("Periods in which no cluster gets a new revision."),
});

const { values, variables, patches } = manifestTemplateSchema.shape;

export const overridesSchema = z
  .array(
    z.object({
      clusters: selectorSchema.describe("Selects among the Fleet's clusters."),
      values: values.describe("Merged over the template's."),
      variables: variables.describe("These win over the template's."),
      patches: patches.describe("Applied after the template's."),
    }),
  )
  .max(100)
  .optional();

const overridesNeedChart = rules([
  `${mayHaveChart("self.template")} || !has(self.overrides) || self.overrides.all(it, !has(it.values))`,
  "values in overrides need a source with a chart; to fill in other sources, use variables",
]);

export const fleetSpecSchema = z.object({
  clusters: selectorSchema.describe(
    `Selects among the Secrets in this namespace that are labelled ${clusterLabel}. An empty selector selects them all.`,
  ),
  template: manifestTemplateSchema.meta({
    description: "A Manifest's spec, without cluster, setName and notify.",
    ...rules(immutable("targetNamespace"), valuesNeedChart),
  }),
  overrides: overridesSchema.describe(
    "Changes to the template for some clusters. They are part of the revision. A later one wins.",
  ),
  rollout: rolloutSchema
    .default(rolloutSchema.parse({}))
    .describe("How a new revision reaches the clusters."),
  departure: z
    .enum(["Orphan", "Delete"])
    .default("Orphan")
    .describe("What becomes of the set on a cluster that leaves, or when the Fleet is deleted."),
  departureDelay: delaySchema
    .optional()
    .describe(
      `How long departures wait before a set is deleted. By default ${defaultDepartureDelay}.`,
    ),
  suspend: z
    .boolean()
    .default(false)
    .describe("Roll nothing out, and delete no set. Drift is still repaired."),
  notify: notifySchema,
});

export type ClusterSelector = z.output<typeof selectorSchema>;
export type Rollout = z.output<typeof rolloutSchema>;

export interface Fleet extends ObjectHead {
  spec: z.output<typeof fleetSpecSchema>;
  status?: FleetStatus;
}

/** Suspending the template suspends every Manifest, so nothing could be rolled out. */
export function isSuspended({ spec }: Fleet): boolean {
  return spec.suspend || spec.template.suspend;
}

const nameRule = rules([
  `self.metadata.name.matches('${dnsLabelPattern.source}')`,
  `a Fleet's name names its set, so it has no dots and at most ${longestLabel} characters`,
]);

export function fleetCrd(): KubeObject {
  const spec = fleetSpecSchema.meta(overridesNeedChart);
  const root = z.object({ spec, status: fleetStatusSchema.default({}) });
  const description = "One object set on many clusters, updated in waves.";
  const columns: Column[] = [
    { name: "State", jsonPath: ".status.state" },
    { name: "Reason", jsonPath: `${readyPath}.reason` },
    { name: "Revision", jsonPath: ".status.revision" },
    { name: "Wave", jsonPath: ".status.wave" },
    { name: "Clusters", type: "integer", jsonPath: ".status.clusters" },
    { name: "Ready", type: "integer", jsonPath: ".status.ready" },
    { name: "Failed", type: "integer", jsonPath: ".status.failed" },
    { name: "Unreachable", type: "integer", jsonPath: ".status.unreachable" },
    { name: "Waiting", type: "integer", jsonPath: ".status.waiting" },
    ...sourceColumns,
    ageColumn,
    { name: "Last-Good", jsonPath: ".status.lastGoodRevision", priority: 1 },
    { name: "Message", jsonPath: `${readyPath}.message`, priority: 1 },
  ];
  // No Reconciler writes a Fleet's status, so it gets none of the fields that customResource adds.
  const schema = structuralSchemaOf(root.meta({ description, ...nameRule }), "Fleet");
  return definitionOf({ ...keelsonNames, kind: "Fleet", columns }, schema);
}

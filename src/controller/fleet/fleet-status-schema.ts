// Defines a Fleet's status.
import { z } from "zod";
import { conditionsSchema, sourceStatusSchema } from "../status/status-schema.js";
import { states } from "../status/status.js";

const revisionSchema = z.string().regex(/^[0-9a-f]{12}$/);

const time = z.string().meta({ format: "date-time" });

const departuresSchema = z
  .object({
    token: z.string().describe("A hash of the clusters that wait to leave."),
    since: time.describe("When the token last changed."),
    allowed: z.array(z.string()).describe("Clusters that a person has allowed to leave."),
    recent: z
      .array(z.object({ cluster: z.string(), at: time }))
      .describe("Departures under Delete that needed no approval."),
    vacated: z
      .array(z.object({ cluster: z.string(), uid: z.string(), at: time }))
      .describe("Clusters that left, and may return under another Secret's name."),
  })
  .partial();

const progressSchema = z
  .object({
    fleetUID: z.string().describe("The Fleet that this status was written for."),
    revisionUID: z.string().describe("The Secret that holds the newest revision."),
    lastGoodUID: z.string().describe("The Secret that holds the last good revision."),
    rejection: z.string().describe("Why the newest revision was rolled back, if it was."),
    approved: z.array(z.string()).describe("The stages that the newest revision may enter."),
    openedStage: z.string().describe("The last stage that the newest revision has entered."),
    openedWave: z.int().describe("The furthest of its waves that the revision has entered."),
    soakingSince: time.describe("When that wave settled."),
    departures: departuresSchema,
    suspendedManifests: z.boolean().describe("Whether template.suspend has been passed on."),
  })
  .partial();

/** The progress of a revision that starts, or starts again. An undefined field is removed. */
export const noProgress = {
  approved: undefined,
  openedStage: undefined,
  openedWave: 0,
  soakingSince: undefined,
};

const count = (description: string): z.ZodInt => z.int().describe(description);

const stageSchema = z.object({
  name: z.string(),
  state: z.enum(["Pending", "AwaitingApproval", "RollingOut", "Done"]),
  waves: count("How many waves the stage has."),
  clusters: count("How many clusters are in it."),
  ready: count("Those on which the newest revision is healthy."),
});

const eventSchema = z.object({
  type: z.enum([
    "Started",
    "AwaitingApproval",
    "Approved",
    "Halted",
    "RolledBack",
    "Retried",
    "RolledOut",
  ]),
  time,
  stage: z.string().optional(),
  message: z.string(),
});

const rolloutRecordSchema = z.object({
  revision: revisionSchema,
  number: z.int().describe("Orders the revisions by when they were made."),
  source: sourceStatusSchema.optional(),
  sameAs: revisionSchema
    .optional()
    .describe("An earlier revision with the same source, values, patches and overrides."),
  outcome: z.enum(["RollingOut", "Halted", "RolledBack", "RolledOut", "Superseded"]),
  events: z.array(eventSchema),
});

export const fleetStatusSchema = z
  .object({
    state: z.enum(states),
    observedGeneration: z.int().default(-1).describe("The generation that this status is about."),
    revision: revisionSchema.describe("The newest template, with its source pinned."),
    source: sourceStatusSchema.describe("The newest revision's source, in its own terms."),
    observedSource: z
      .string()
      .describe("Opaque. Stands for the version of valuesFrom that this status is about."),
    lastGoodRevision: revisionSchema.describe("The last revision that passed every wave."),
    rollout: progressSchema.describe("Opaque: what the controller needs to resume the rollout."),
    wave: z.string().describe("The current wave and the number of waves, as in 2/3."),
    stages: z.array(stageSchema).describe("The newest revision's progress, if there are stages."),
    clusters: count("How many clusters are selected."),
    ready: count("Clusters on which the revision is healthy."),
    progressing: count("Clusters on which the revision is progressing."),
    failed: count("Clusters on which the revision has failed."),
    unreachable: count("Clusters that do not answer."),
    waiting: count("Clusters that have not been given the revision."),
    lastHandledReconcileAt: z
      .string()
      .describe("The last value of keelson.dev/reconcile-at that was acted on."),
    lastRequest: z
      .object({ value: z.string(), refusal: z.string().optional() })
      .describe("The last value of keelson.dev/request that was read, and why it was refused."),
    history: z.array(rolloutRecordSchema).describe("The last rollouts, oldest first."),
    conditions: conditionsSchema,
  })
  .partial();

export type DeparturesStatus = z.output<typeof departuresSchema>;
export type StageStatus = z.output<typeof stageSchema>;
export type RolloutEvent = z.output<typeof eventSchema>;
export type RolloutRecord = z.output<typeof rolloutRecordSchema>;
export type FleetStatus = z.output<typeof fleetStatusSchema>;

// The schema of a Manifest's spec, for both its CRD and its TypeScript type.
import { z } from "zod";
import { defaultTimeout } from "../../apply/options.js";
import { durationPattern, formatDuration, longestDurationText } from "../../objects/duration.js";
import { dnsLabelPattern, longestLabel, longestName } from "../../objects/identity.js";
import { keelsonApiVersion } from "../../objects/kinds.js";
import { largestHistory } from "../../sets/history/history-options.js";
import { targetFields } from "../../sources/patches/patch.js";
import { sourceKinds } from "../../sources/source-kinds.js";
import { defaultValuesKey } from "../../sources/values-from.js";
import type { Variables } from "../../sources/variables.js";
import { defaultInterval } from "../reconciler/options.js";
import type { Reconciled } from "../status/status.js";

export const manifestKind = { apiVersion: keelsonApiVersion, kind: "Manifest" } as const;

/** CEL rules, for the server to check what a schema cannot say. */
export function rules(...all: [rule: string, message: string][]): Record<string, unknown> {
  return { "x-kubernetes-validations": all.map(([rule, message]) => ({ rule, message })) };
}

const dnsLabel = z.string().max(longestLabel).regex(dnsLabelPattern);
const objectName = z
  .string()
  .max(longestName)
  .regex(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/);
const text = z.string().min(1);
const expression = text.max(4096);
const flag = (description: string, initial = false): z.ZodDefault<z.ZodBoolean> =>
  z.boolean().default(initial).describe(description);

const duration = z
  .string()
  .max(32)
  .regex(durationPattern)
  .meta(
    rules([
      `duration(self) >= duration('1s') && duration(self) <= duration('${longestDurationText}')`,
      `must be from 1s to ${longestDurationText}`,
    ]),
  );

const sourceFields = sourceKinds.flatMap(({ name, description = "", schema }) =>
  schema ? [[name, schema(z, objectName).optional().describe(description)] as const] : [],
);
const sourceNames = sourceFields.map(([name]) => name);
const sourceSchema = z.object(Object.fromEntries(sourceFields)).meta({
  description: "Where the objects come from.",
  ...rules([
    `[${sourceNames.map((name) => `has(self.${name})`).join(", ")}].exists_one(it, it)`,
    `give exactly one of ${sourceNames.slice(0, -1).join(", ")} and ${sourceNames.at(-1)}`,
  ]),
});

const valuesReference = z
  .object({
    configMap: objectName.optional(),
    secret: objectName.optional(),
    key: text.max(longestName).optional().describe(`By default ${defaultValuesKey}.`),
  })
  .meta(
    rules(["has(self.configMap) != has(self.secret)", "give exactly one of configMap and secret"]),
  );

const patchSchema = z.object({
  target: z
    .object(Object.fromEntries(targetFields.map((it) => [it, z.string().optional()])))
    .optional()
    .describe("The objects to patch. By default the one that the patch names."),
  patch: text.describe("A strategic merge patch or a JSON patch, as YAML or JSON."),
});

/** The fields that are the same on every cluster: a Fleet's template. */
export const manifestTemplateSchema = z.object({
  source: sourceSchema,
  valuesFrom: z
    .array(valuesReference)
    .max(100)
    .optional()
    .describe("Files of a chart's values, beside this resource. A later one wins."),
  values: z
    .looseObject({})
    .optional()
    .describe("A chart's values, which win over valuesFrom. A null removes a default."),
  patches: z
    .array(patchSchema)
    .max(100)
    .optional()
    .describe("Changes to the source's objects, as in a kustomization."),
  decryption: z
    .object({ secret: objectName.describe("Its keys that end in .agekey are age identities.") })
    .optional()
    .describe("The keys for the files that SOPS has encrypted."),
  hooks: z
    .boolean()
    .optional()
    .describe("Run Helm hooks. By default true for a chart, and false for any other source."),
  skipCrds: z.boolean().optional().describe("Leave out a chart's crds folder."),
  rerender: text
    .max(longestLabel)
    .optional()
    .describe("Any text, such as a date. A change renders the chart again."),
  history: z
    .int()
    .min(0)
    .max(largestHistory)
    .optional()
    .describe("How many revisions of the set are kept."),
  targetNamespace: dnsLabel
    .optional()
    .describe("The set's namespace. By default this resource's. Immutable."),
  serviceAccountName: objectName
    .optional()
    .describe("Whom to act as. On the controller's own cluster, by default the account default."),
  variables: z
    .record(z.string(), z.string())
    .optional()
    .describe("The text for each variable in the source, by the name that follows `keelson.`."),
  resource: z
    .looseObject({ apiVersion: text, kind: text, metadata: z.looseObject({ name: text }) })
    .optional()
    .describe("A custom resource to create once the set is applied. It is never overwritten."),
  healthChecks: z
    .array(
      z.object({
        apiVersion: text,
        kind: text,
        current: expression.describe("True when the object is healthy."),
        inProgress: expression.optional().describe("True while it is on its way."),
        failed: expression.optional().describe("True when it has failed."),
      }),
    )
    .max(100)
    .optional()
    .describe("CEL expressions that replace the built-in health rules of a kind."),
  dependsOn: z
    .array(z.object({ name: dnsLabel }))
    .max(100)
    .optional()
    .describe("Sets, of Manifests beside this one for the same cluster, that must be Ready first."),
  interval: duration
    .default(formatDuration(defaultInterval))
    .describe("The time between full consistency checks."),
  timeout: duration
    .default(formatDuration(defaultTimeout))
    .describe("How long a revision may take to become healthy."),
  suspend: flag("Apply, repair and delete nothing. If the Manifest is deleted, its set stays."),
  drift: z
    .enum(["Correct", "Report"])
    .default("Correct")
    .describe("Whether changes made by others are undone, or only reported."),
  deletion: z
    .enum(["Delete", "Orphan"])
    .default("Delete")
    .describe("What becomes of the objects when the Manifest is deleted."),
  wait: flag("Be Ready, and prune, only once the objects are healthy.", true),
  createNamespace: flag("Create the target namespace if it is missing."),
  adopt: flag("Take over objects that exist already."),
  recreate: flag("Delete and create an object when an immutable field changes."),
  deleteData: flag("Allow deleting claims, volumes, and what would take them along."),
  maxDeletes: z
    .union([z.int().min(0), z.templateLiteral([z.int(), "%"])])
    .optional()
    .meta({
      description: "The most that one prune may delete: a number, or a percentage of the set.",
      "x-kubernetes-int-or-string": true,
      minimum: 0,
      pattern: "^[0-9]{1,3}%$",
    }),
});

/** A rule that an optional field is neither changed, added nor removed. */
export function immutable(field: string): [rule: string, message: string] {
  const [now, before] = [`self.${field}`, `oldSelf.${field}`];
  return [
    `has(${now}) ? has(${before}) && ${now} == ${before} : !has(${before})`,
    `${field} is immutable`,
  ];
}

/** For a Manifest's spec, and for a Fleet's template. */
export const valuesNeedChart: [rule: string, message: string] = [
  "has(self.source.chart) || has(self.source.git) || has(self.source.oci) || !(has(self.values) || has(self.valuesFrom))",
  "values and valuesFrom need a chart, from source.chart, git or oci; to fill in other sources, use variables",
];

export const manifestSpecSchema = manifestTemplateSchema
  .extend({
    cluster: z
      .object({ secret: objectName.describe("A kubeconfig Secret beside this resource.") })
      .optional()
      .describe("The cluster to apply to. By default the controller's own. Immutable."),
    setName: dnsLabel
      .optional()
      .describe("The set's name. By default this resource's name. Immutable."),
  })
  .meta(
    rules(
      immutable("cluster"),
      immutable("setName"),
      immutable("targetNamespace"),
      valuesNeedChart,
    ),
  );

export const manifestRules = rules([
  `has(self.spec.setName) || self.metadata.name.matches('${dnsLabelPattern.source}')`,
  `a name with dots or over ${longestLabel} characters cannot name the set; give spec.setName`,
]);

export type ManifestTemplate = z.output<typeof manifestTemplateSchema>;
export type ManifestSpec = z.output<typeof manifestSpecSchema>;

/** A Manifest as the server returns it, with its defaults filled in. */
export interface Manifest extends Reconciled {
  spec: ManifestSpec;
}

export function setNameOf({ metadata, spec }: Manifest): string {
  return spec.setName ?? metadata.name;
}

export function targetNamespaceOf({ metadata, spec }: Manifest): string {
  return spec.targetNamespace ?? metadata.namespace ?? "";
}

export function variablesOf({ spec: { cluster, variables } }: Manifest): Variables {
  return { ...(cluster && { cluster: cluster.secret }), ...variables };
}

/** Empty for the hub, else `namespace/secret`. It never changes for one Manifest. */
export function clusterKeyOf({ metadata, spec }: Manifest): string {
  return spec.cluster ? `${metadata.namespace}/${spec.cluster.secret}` : "";
}

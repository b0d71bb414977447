// The schema of a Manifest's spec, for both its CRD and its TypeScript type.
import { z } from "zod";
import { formatDuration } from "../../objects/duration.js";
import { dnsLabelPattern, longestLabel, longestName } from "../../objects/identity.js";
import { keelsonApiVersion } from "../../objects/kinds.js";
import {
  dnsLabel,
  duration,
  flag,
  objectName,
  rules,
  setFields,
  text,
} from "../../sets/set-schema.js";
import { sourceKinds } from "../../sources/source-kinds.js";
import { defaultValuesKey } from "../../sources/values-from.js";
import type { Variables } from "../../sources/variables.js";
import { notifySchema } from "../notify/notify-schema.js";
import { defaultInterval } from "../reconciler/options.js";
import type { Reconciled } from "../status/status.js";

export const manifestKind = { apiVersion: keelsonApiVersion, kind: "Manifest" } as const;

const sourceFields = sourceKinds.flatMap(({ name, description = "", schema }) =>
  schema ? [[name, schema(z, objectName).optional().describe(description)] as const] : [],
);
const sourceNames = sourceFields.map(([name]) => name);
const sourceSchema = z.object(Object.fromEntries(sourceFields)).meta({
  description: "Where the objects come from. Give exactly one of its fields.",
  ...rules([
    `[${sourceNames.map((name) => `has(self.${name})`).join(", ")}].exists_one(it, it)`,
    `give exactly one of ${sourceNames.slice(0, -1).join(", ")} and ${sourceNames.at(-1)}`,
  ]),
});

const valuesReference = z
  .object({
    configMap: objectName.optional().describe("A ConfigMap's name. Give this or secret."),
    secret: objectName.optional().describe("A Secret's name."),
    key: text.max(longestName).optional().describe(`By default ${defaultValuesKey}.`),
  })
  .meta(
    rules(["has(self.configMap) != has(self.secret)", "give exactly one of configMap and secret"]),
  );

const shared = setFields(z.object);

/** The fields that are the same on every cluster: a Fleet's template. */
export const manifestTemplateSchema = z.object({
  source: sourceSchema,
  valuesFrom: z
    .array(valuesReference)
    .max(100)
    .optional()
    .describe("Files of a chart's values, beside this resource. A later one wins."),
  values: shared.values.describe(
    "A chart's values, which win over valuesFrom. A null removes a default.",
  ),
  patches: shared.patches,
  decryption: z
    .object({ secret: objectName.describe("Its keys that end in .agekey are age identities.") })
    .optional()
    .describe("The keys for the files that SOPS has encrypted."),
  hooks: shared.hooks,
  skipCrds: shared.skipCrds,
  rerender: text
    .max(longestLabel)
    .optional()
    .describe(
      "Any text, such as a date. A change renders the chart again, so generated values may change.",
    ),
  history: shared.history,
  targetNamespace: dnsLabel
    .optional()
    .describe("The set's namespace. By default this resource's. Immutable."),
  serviceAccountName: shared.serviceAccountName.describe(
    "Whom to act as. On the hub, an account of this namespace, by default the one named default. On a managed cluster, an account of targetNamespace, by default none.",
  ),
  variables: z
    .record(z.string(), z.string())
    .optional()
    .describe(
      "The text for each variable in the source, values, patches and resource, by the name that follows `keelson.`.",
    ),
  resource: z
    .looseObject({ apiVersion: text, kind: text, metadata: z.looseObject({ name: text }) })
    .optional()
    .describe("A custom resource to create once the set is applied. It is never overwritten."),
  healthChecks: shared.healthChecks,
  dependsOn: shared.dependsOn.describe(
    "Sets, of Manifests beside this one for the same cluster, that must be Ready first.",
  ),
  interval: duration
    .default(formatDuration(defaultInterval))
    .describe("The time between full checks, and between polls of the source."),
  timeout: shared.timeout,
  suspend: shared.suspend.describe(
    "Apply, repair and delete nothing. If the Manifest is deleted, its set stays.",
  ),
  drift: z
    .enum(["Correct", "Report"])
    .default("Correct")
    .describe("Whether changes made by others are undone, or only reported."),
  deletion: shared.deletion.describe("What becomes of the objects when the Manifest is deleted."),
  wait: shared.wait,
  createNamespace: flag("Create the target namespace if it is missing."),
  adopt: shared.adopt,
  recreate: shared.recreate,
  deleteData: shared.deleteData,
  maxDeletes: shared.maxDeletes,
});

/** A rule that an optional field is neither changed, added nor removed. */
export function immutable(field: string): [rule: string, message: string] {
  const [now, before] = [`self.${field}`, `oldSelf.${field}`];
  return [
    `has(${now}) ? has(${before}) && ${now} == ${before} : !has(${before})`,
    `${field} is immutable`,
  ];
}

/** A CEL test of whether the source of the spec at this path can be a chart. */
export function mayHaveChart(spec: string): string {
  return `has(${spec}.source.chart) || has(${spec}.source.git) || has(${spec}.source.oci)`;
}

/** For a Manifest's spec, and for a Fleet's template. */
export const valuesNeedChart: [rule: string, message: string] = [
  `${mayHaveChart("self")} || !(has(self.values) || has(self.valuesFrom))`,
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
    notify: notifySchema,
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

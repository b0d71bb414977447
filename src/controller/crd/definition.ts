// Makes a CustomResourceDefinition of one version from its names and its structural schema.
import { invalidInput } from "../../objects/errors.js";
import { isDnsLabel, longestName } from "../../objects/identity.js";
import { isFields, type Fields, type KubeObject } from "../../objects/kube-object.js";
import { defined } from "../../objects/merge-patch.js";

/** How a custom resource is named and listed. */
export interface DefinitionOptions {
  /** The API group: a domain of yours, such as `example.com`. */
  group: string;
  /** Such as `v1alpha1`. */
  version: string;
  /** Such as `Site`. */
  kind: string;
  /** By default the kind in lower case, with the regular English ending. */
  plural?: string;
  /** By default `Namespaced`. */
  scope?: "Namespaced" | "Cluster";
  /** Other names that kubectl takes. */
  shortNames?: readonly string[];
  /** Groups of kinds that kubectl lists together, such as `all`. */
  categories?: readonly string[];
  /** What `kubectl get` shows, between Ready and Age. A column of either name takes its place. */
  columns?: readonly {
    /** The heading. */
    name: string;
    /** Such as `.spec.replicas`. */
    jsonPath: string;
    /** By default `string`. A `date` is shown as an age. */
    type?: "string" | "integer" | "number" | "boolean" | "date";
    /** Above 0, the column is shown only with `-o wide`. */
    priority?: number;
  }[];
}

export type Column = NonNullable<DefinitionOptions["columns"]>[number];

export const readyPath = '.status.conditions[?(@.type=="Ready")]';
export const readyColumn: Column = { name: "Ready", jsonPath: `${readyPath}.status` };
export const ageColumn: Column = {
  name: "Age",
  type: "date",
  jsonPath: ".metadata.creationTimestamp",
};

export function definitionOf(options: DefinitionOptions, schema: Fields): KubeObject {
  const { group, version, kind, scope = "Namespaced", shortNames, categories } = options;
  const singular = String(kind).toLowerCase();
  const plural = options.plural ?? pluralOf(singular);
  checkNames({ ...options, plural, scope });
  const hasStatus = isFields(schema.properties) && "status" in schema.properties;
  const { columns = [] } = options;
  const unlessGiven = (column: Column): Column[] =>
    columns.some(({ name }) => name.toLowerCase() === column.name.toLowerCase()) ? [] : [column];
  const shown = [
    ...(hasStatus ? unlessGiven(readyColumn) : []),
    ...columns,
    ...unlessGiven(ageColumn),
  ];
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope,
      names: defined({ kind, listKind: `${kind}List`, plural, singular, shortNames, categories }),
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          ...(hasStatus && { subresources: { status: {} } }),
          additionalPrinterColumns: shown.map(({ name, type = "string", jsonPath, priority }) =>
            defined({ name, type, jsonPath, priority }),
          ),
          schema: { openAPIV3Schema: schema },
        },
      ],
    },
  };
}

function pluralOf(singular: string): string {
  if (/([sxz]|[cs]h)$/.test(singular)) return `${singular}es`;
  return /[^aeiou]y$/.test(singular) ? `${singular.slice(0, -1)}ies` : `${singular}s`;
}

function checkNames(options: DefinitionOptions): void {
  const { group, version, kind, plural, scope, shortNames = [], categories = [] } = options;
  const need = (holds: boolean, what: string, value: unknown, rule: string): void => {
    if (!holds) throw invalidInput(`${JSON.stringify(value)} cannot be a CRD's ${what}: ${rule}`);
  };
  const isName = (text: unknown): boolean =>
    typeof text === "string" && /^[a-z]/.test(text) && isDnsLabel(text);
  const isKind = /^[A-Z]/.test(kind) && isName(`${kind}List`.toLowerCase());
  need(isKind, "kind", kind, "it must be a word such as Site");
  const labels = String(group).split(".");
  const isDomain = labels.length > 1 && labels.every(isDnsLabel);
  const fits = `${plural}.${group}`.length <= longestName;
  need(isDomain && fits, "group", group, "it must be a domain such as example.com");
  need(!/(^|\.)(k8s|kubernetes)\.io$/.test(group), "group", group, "it is Kubernetes' own");
  need(scope === "Namespaced" || scope === "Cluster", "scope", scope, "use Namespaced or Cluster");
  const names = { version: [version], plural: [plural], shortNames, categories };
  for (const [what, values] of Object.entries(names)) {
    for (const value of values) {
      need(isName(value), what, value, "it must be lower-case letters, digits and inner hyphens");
    }
  }
  for (const { jsonPath } of options.columns ?? []) {
    need(/^\./.test(jsonPath), "jsonPath", jsonPath, "it must start with a dot");
  }
}

// Selects and orders a Fleet's clusters, by the labels of their kubeconfig Secrets.
import { fieldAt } from "../../objects/field-path.js";
import { clusterLabel } from "../../objects/kinds.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import type { ClusterSelector } from "./fleet-schema.js";

/** How many clusters a status message names. */
export const mostNamed = 5;
const orderLabel = "keelson.dev/order";
export const variablePrefix = "variables.keelson.dev/";
const naturally = new Intl.Collator("en", { numeric: true });

/** What a revision reads from a cluster's Secret. */
export interface ClusterInputs {
  labels: Record<string, string>;
  variables: Record<string, string>;
}

export interface SelectedCluster extends ClusterInputs {
  /** The name of its kubeconfig Secret. */
  name: string;
}

export function isCluster({ metadata }: ObjectHead): boolean {
  return metadata.labels?.[clusterLabel] !== undefined;
}

export function selects(selector: ClusterSelector, secret: ObjectHead): boolean {
  return isCluster(secret) && matches(selector, secret.metadata.labels);
}

export function matches(selector: ClusterSelector, labels: Record<string, string> = {}): boolean {
  const { matchLabels = {}, matchExpressions = [] } = selector;
  return (
    Object.entries(matchLabels).every(([key, value]) => fieldAt<string>(labels, key) === value) &&
    matchExpressions.every(({ key, operator, values }) => {
      const value = fieldAt<string>(labels, key);
      const found = value !== undefined && (!values?.length || values.includes(value));
      return found === (operator === "In" || operator === "Exists");
    })
  );
}

/** Sorted by the order label (2 before 10, unlabelled last), then by name. */
export function selectClusters(
  selector: ClusterSelector,
  secrets: readonly ObjectHead[],
): SelectedCluster[] {
  return secrets
    .filter((secret) => selects(selector, secret))
    .sort(inRolloutOrder)
    .map((secret) => {
      const { name, labels = {} } = secret.metadata;
      return { name, labels, variables: clusterVariablesOf(secret) };
    });
}

export function clusterVariablesOf({ metadata }: ObjectHead): Record<string, string> {
  return Object.fromEntries(
    Object.entries(metadata.annotations ?? {})
      .filter(([key]) => key.startsWith(variablePrefix))
      .map(([key, value]) => [key.slice(variablePrefix.length), value]),
  );
}

function inRolloutOrder({ metadata: a }: ObjectHead, { metadata: b }: ObjectHead): number {
  const [first = "", second = ""] = [a.labels?.[orderLabel], b.labels?.[orderLabel]];
  return (
    Number(!first) - Number(!second) ||
    naturally.compare(first, second) ||
    (a.name < b.name ? -1 : 1)
  );
}

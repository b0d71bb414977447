// Finds the labels and annotations by which Flux and Argo CD track objects, or leave them alone.
import { fieldAt, type FieldPath } from "../../objects/field-path.js";
import type { ObjectHead } from "../../objects/kube-object.js";

const trackingFields: [tool: string, path: FieldPath][] = [
  ["Flux", ["metadata", "labels", "kustomize.toolkit.fluxcd.io/name"]],
  ["Flux", ["metadata", "labels", "kustomize.toolkit.fluxcd.io/namespace"]],
  ["Flux", ["metadata", "labels", "helm.toolkit.fluxcd.io/name"]],
  ["Flux", ["metadata", "labels", "helm.toolkit.fluxcd.io/namespace"]],
  ["Argo CD", ["metadata", "annotations", "argocd.argoproj.io/tracking-id"]],
  ["Argo CD", ["metadata", "annotations", "argocd.argoproj.io/installation-id"]],
  ["Argo CD", ["metadata", "labels", "argocd.argoproj.io/instance"]],
];

export function trackingFieldsOf(object: ObjectHead): { tool: string; path: FieldPath }[] {
  return trackingFields
    .filter(([, path]) => fieldAt(object, ...path) !== undefined)
    .map(([tool, path]) => ({ tool, path }));
}

const fluxExemptions = { reconcile: /^disabled$/i, ssa: /^ignore$/i };

/** The label or annotation that has kept Flux from writing an object, as `KEY: VALUE`. */
export function exemptionFromFlux({ metadata }: ObjectHead): string | undefined {
  for (const [name, pattern] of Object.entries(fluxExemptions)) {
    const key = `kustomize.toolkit.fluxcd.io/${name}`;
    const value = metadata.annotations?.[key] ?? metadata.labels?.[key] ?? "";
    if (pattern.test(value)) return `${key}: ${value}`;
  }
  return undefined;
}

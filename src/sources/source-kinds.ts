// The table of source kinds. A new kind is one file in kinds/ and one row here.
import { KeelsonError } from "../objects/errors.js";
import type { ObjectRef } from "../objects/identity.js";
import { chartFlags } from "./kinds/chart-flags.js";
import { chart } from "./kinds/chart.js";
import { configMap } from "./kinds/config-map.js";
import { files } from "./kinds/files.js";
import { gitFlags } from "./kinds/git-flags.js";
import { git } from "./kinds/git.js";
import { inline } from "./kinds/inline.js";
import { kustomize } from "./kinds/kustomize.js";
import { ociFlags } from "./kinds/oci-flags.js";
import { oci } from "./kinds/oci.js";
import { secret } from "./kinds/secret.js";
import type { Source, SourceKind, SourceSpec } from "./source.js";

/** The order is that of the CRD's fields and of the command's help. */
export const sourceKinds: SourceKind[] = [
  inline,
  configMap,
  secret,
  oci,
  chart,
  git,
  files,
  kustomize,
  chartFlags,
  gitFlags,
  ociFlags,
];

/** Opens a `spec.source`. A newer release may have written a kind that this one cannot load. */
export function sourceOf(spec: SourceSpec | undefined): Source {
  const kind = sourceKinds.find((it) => it.schema && spec?.[it.name]);
  if (kind) return kind.open(spec?.[kind.name]);
  const message = "spec.source is of no kind that this release knows; upgrade Keelson";
  return { load: () => Promise.reject(new KeelsonError("InvalidInput", message)) };
}

/** Opens a source as the command would. The first key selects its kind. */
export function sourceOfFlags(flags: SourceSpec): Source {
  const kind = sourceKinds.find((it) => it.flags && it.name === Object.keys(flags)[0]);
  return (kind as SourceKind).open(flags);
}

/** The ConfigMap or Secret that holds a source's files. */
export function sourceObjectOf(
  spec: SourceSpec | undefined,
  namespace?: string,
): ObjectRef | undefined {
  const { object } = sourceOf(spec);
  return object && { apiVersion: "v1", kind: object.kind, namespace, name: object.name };
}

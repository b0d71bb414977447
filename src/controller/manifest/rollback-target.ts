// Tells a Manifest that its Fleet has rolled back from one that it has upgraded.
import { hash } from "node:crypto";
import { stringifyJson } from "../../objects/json.js";
import { fleetLabel, revisionLabel } from "../../objects/kinds.js";
import { isFields } from "../../objects/kube-object.js";
import { sourceOf } from "../../sources/source-kinds.js";
import { renderFieldsOf } from "../../sources/source-version.js";
import type { SetSettings } from "../reconciler/options.js";
import type { Manifest, ManifestTemplate } from "./manifest-schema.js";

/**
 * Stands for the spec that a Manifest would be rolled back to. Unlike a flag it needs no removal,
 * since it says nothing of any other spec.
 */
export const rollbackTargetAnnotation = "keelson.dev/rollback-target";

/** A Fleet's clusters share one source, which may hold the objects themselves. */
const sourceTexts = new WeakMap<object, string>();

export function rollbackTargetOf(spec: ManifestTemplate): string {
  const source = sourceTexts.get(spec.source) ?? stringifyJson(sorted(spec.source));
  sourceTexts.set(spec.source, source);
  const rest = stringifyJson(sorted([spec.variables, renderFieldsOf(spec)]));
  return hash("sha256", `[${source},${rest.slice(1)}`).slice(-16);
}

export function fromFleetOf({ metadata, spec }: Manifest): SetSettings["fromFleet"] {
  const target = metadata.annotations?.[rollbackTargetAnnotation];
  if (target === undefined && !metadata.labels?.[fleetLabel]) return undefined;
  const digest = rollbackTargetOf(spec);
  const { title: source, polled } = sourceOf(spec.source);
  const pinned = polled && { source, revision: polled.pinnedTo };
  const revision = metadata.labels?.[revisionLabel];
  return { revision, spec: digest, isRollback: target === digest, pinned };
}

/** The API server reorders the keys of the spec that a Fleet writes. */
function sorted(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sorted);
  if (!isFields(value)) return value;
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  return Object.fromEntries(keys.sort().map((key) => [key, sorted(value[key])]));
}

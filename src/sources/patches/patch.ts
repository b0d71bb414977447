// A patch, and what applying one needs.
import type { RenderLimits } from "../renderer/limits.js";

/** Selects objects. The first five fields are regular expressions that must match in whole. */
export interface PatchTarget {
  /** The API group, such as `apps`. */
  group?: string;
  /** The API version, such as `v1`. */
  version?: string;
  /** The kind, such as `Deployment`. */
  kind?: string;
  /** The object's name. */
  name?: string;
  /** Its namespace. An object that names none is in the set's. */
  namespace?: string;
  /** A selector of labels, such as `app=web`. */
  labelSelector?: string;
  /** The same for annotations. */
  annotationSelector?: string;
}

export const targetFields: readonly string[] = [
  "group",
  "version",
  "kind",
  "name",
  "namespace",
  "labelSelector",
  "annotationSelector",
];

/** A change to the objects of a source, as under a kustomization's `patches`. */
export interface Patch {
  /** The objects to patch. By default the one that a strategic merge patch names. */
  target?: PatchTarget;
  /** A strategic merge patch, or the list of a JSON patch: as data, or as YAML or JSON text. */
  patch: string | object;
}

export interface PatchContext {
  signal: AbortSignal;
  /** The set's. */
  namespace: string;
  /** Fills in the variables of a parsed patch. Those of the objects are filled already. */
  fill: <T>(value: T) => T;
  onWarning?: (message: string) => void;
  /** As `Chart.tenant`. */
  tenant?: string;
  limits?: Partial<RenderLimits>;
}

// The types of an unstructured Kubernetes object.
import type { ObjectMeta } from "../kubernetes/index.js";

/** The fields that every Kubernetes object has. */
export interface ObjectHead {
  /** `group/version`, or the bare version for the core group. */
  apiVersion: string;
  /** The kind, such as `Deployment`. */
  kind: string;
  /** Standard metadata. */
  metadata: ObjectMeta & { name: string };
}

/** An object of any kind. An integer too large for a `number` is a `bigint`. */
export interface KubeObject extends ObjectHead {
  /** Whatever else the kind has, such as `spec`. */
  [field: string]: unknown;
}

export type TypeMeta = Pick<ObjectHead, "apiVersion" | "kind">;

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  observedGeneration?: number;
  lastTransitionTime?: string;
}

export type Fields = Record<string, unknown>;

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

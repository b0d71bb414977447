// Names the version of its source that a Manifest or a Fleet has taken, so that a client can tell
// whether their status is about the present one.
import { hash } from "node:crypto";
import { fieldAt } from "../objects/field-path.js";
import type { ObjectRef } from "../objects/identity.js";
import { stringifyJson } from "../objects/json.js";
import type { ObjectHead } from "../objects/kube-object.js";
import { sourceObjectOf } from "./source-kinds.js";
import type { SourceSpec } from "./source.js";
import { valuesObjectOf, type ValuesReference } from "./values-from.js";

/** The name of the immutable copy that a Fleet rolls out as its revision `id`. */
export function copyNameOf(fleet: ObjectHead, id: string | undefined): string {
  return `${fleet.metadata.name}.source-${id}`;
}

/** The ConfigMaps and Secrets that hold the files and the values of a Manifest's spec. */
export function inputObjectsOf(spec: unknown, namespace?: string): ObjectRef[] {
  const source = sourceObjectOf(fieldAt<SourceSpec>(spec, "source"), namespace);
  const values = (fieldAt<ValuesReference[]>(spec, "valuesFrom") ?? []).map(valuesObjectOf);
  const refs = values.map((it) => ({ apiVersion: "v1", namespace, ...it }));
  return source ? [source, ...refs] : refs;
}

/**
 * The fields of a spec that say how its source is rendered. Undefined if none is given, so that a
 * digest leaves them out and stays as earlier releases computed it.
 */
export function renderFieldsOf(spec: unknown): unknown[] | undefined {
  const keys = ["values", "valuesFrom", "patches", "hooks", "skipCrds", "rerender"];
  const fields = keys.map((key) => fieldAt(spec, key) ?? null);
  return fields.some((it) => it !== null) ? fields : undefined;
}

/**
 * `status.observedSource`. It hashes only the spec and the resourceVersion of each of its
 * {@link inputObjectsOf}, so it confirms no guess at what a Secret holds.
 */
export function observedSourceOf(
  spec: unknown,
  inputs: readonly (ObjectHead | undefined)[],
): string {
  const fields = ["source", "variables", "resource"].map((key) => fieldAt(spec, key) ?? null);
  const [first = null, ...others] = inputs.map((it) => it?.metadata.resourceVersion ?? null);
  const parts = [fields, first, ...others, ...(renderFieldsOf(spec) ?? [])];
  return hash("sha256", stringifyJson(parts)).slice(0, 16);
}

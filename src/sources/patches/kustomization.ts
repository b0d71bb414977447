// Writes the kustomization that applies patches, and reads from its result what became of each
// object. kustomize keeps the annotations that carry this through any patch.
import { fieldAt, withField, withoutFields } from "../../objects/field-path.js";
import { escapedForYaml, stringifyJson } from "../../objects/json.js";
import { isFields, type Fields, type KubeObject } from "../../objects/kube-object.js";
import type { Step } from "./steps.js";

const prefix = "internal.config.kubernetes.io/keelson-";
const marks = { index: `${prefix}index`, deleted: `${prefix}deleted`, step: `${prefix}step-` };

export const resourcesFile = "objects.yaml";

export interface Outcome {
  index: number;
  /** Undefined if a patch deleted it. */
  object: KubeObject | undefined;
  /** The indexes of the steps that matched it. */
  steps: number[];
}

/** It names no file or URL but {@link resourcesFile}. */
export function kustomizationOf(steps: readonly Step[]): string {
  const patches = steps.flatMap(({ target, body }, index) => {
    const selectors = [target.annotationSelector, `!${marks.deleted}`].filter(Boolean);
    const selecting = { ...target, annotationSelector: selectors.join(",") };
    // kustomize says nothing of a target that matches no object, so each step marks its own first.
    // A deleted object would take its marks along, and so it is only marked.
    const deletes = fieldAt(body, "$patch") === "delete";
    const keys = [`${marks.step}${index}`, ...(deletes ? [marks.deleted] : [])];
    const marking = keys.map((key) => ({
      op: "add",
      path: `/metadata/annotations/${key.replace("/", "~1")}`,
      value: "true",
    }));
    const bodies = deletes ? [marking] : [marking, isFields(body) ? withHead(body) : body];
    return bodies.map((it) => ({ target: selecting, patch: textOf(it) }));
  });
  return textOf({ resources: [resourcesFile], sortOptions: { order: "fifo" }, patches });
}

/** kustomize wants a kind and a name, though the target decides. */
function withHead(patch: Fields): Fields {
  const metadata = { name: "any", ...(patch.metadata as Fields) };
  return { apiVersion: "v1", kind: "Any", ...patch, metadata };
}

export function resourcesOf(objects: ReadonlyMap<number, KubeObject>, namespace: string): string {
  const documents = Array.from(objects, ([index, object]) => {
    const placed = withField(object, namespacePath, object.metadata.namespace || namespace);
    return textOf(withField(placed, [...annotationsPath, marks.index], String(index)));
  });
  return documents.join("\n---\n");
}

const namespacePath = ["metadata", "namespace"];
const annotationsPath = ["metadata", "annotations"];

/** Undefined if the object is none of those given. */
export function outcomeOf(
  built: KubeObject,
  given: ReadonlyMap<number, KubeObject>,
  namespace: string,
): Outcome | undefined {
  const annotations = built.metadata.annotations ?? {};
  const index = Number(annotations[marks.index]);
  const original = given.get(index);
  if (!original) return undefined;
  const keys = Object.keys(annotations);
  const ours = keys.filter((key) => key.startsWith(prefix));
  const added =
    ours.length === keys.length ? [annotationsPath] : ours.map((key) => [...annotationsPath, key]);
  if (!original.metadata.namespace && built.metadata.namespace === namespace) {
    added.push(namespacePath);
  }
  return {
    index,
    object: ours.includes(marks.deleted) ? undefined : withoutFields(built, added),
    steps: ours
      .filter((key) => key.startsWith(marks.step))
      .map((key) => Number(key.slice(marks.step.length))),
  };
}

/** JSON, in which no string can be taken for a number or a boolean. */
function textOf(value: unknown): string {
  return escapedForYaml(stringifyJson(value));
}

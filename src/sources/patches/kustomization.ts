// Writes the kustomization that applies patches, and reads from its result what became of each
// object. kustomize keeps the annotations that carry this through any patch.
import { fieldAt, pointerOf, withoutFields } from "../../objects/field-path.js";
import { stringifyJson } from "../../objects/json.js";
import { isFields, type Fields, type KubeObject } from "../../objects/kube-object.js";
import { Placeholders } from "./placeholders.js";
import type { Step } from "./steps.js";

const prefix = "internal.config.kubernetes.io/keelson-";
const marks = { index: `${prefix}index`, deleted: `${prefix}deleted`, step: `${prefix}step-` };

export const resourcesFile = "objects.yaml";

export interface PatchedObject {
  index: number;
  /** Undefined if a patch deleted it. */
  object: KubeObject | undefined;
  /** The indexes of the steps that matched it. */
  steps: number[];
}

const namespacePath = ["metadata", "namespace"];
const annotationsPath = ["metadata", "annotations"];

export class Kustomization {
  readonly #placeholders = new Placeholders();

  /** `objects` are by their index in the input. `namespace` is the set's. */
  constructor(
    readonly objects: ReadonlyMap<number, KubeObject>,
    private readonly namespace: string,
  ) {}

  /** The content of kustomization.yaml. It names no file or URL but {@link resourcesFile}. */
  text(steps: readonly Step[]): string {
    const patches = steps.flatMap(({ target, body }, index) => {
      const selectors = [target.annotationSelector, `!${marks.deleted}`].filter(Boolean);
      const selecting = { ...target, annotationSelector: selectors.join(",") };
      // kustomize says nothing of a target that matches no object, so each step marks its own first.
      // A deleted object would take its marks along, and so it is only marked.
      const matched = marking(`${marks.step}${index}`);
      const bodies =
        fieldAt(body, "$patch") === "delete"
          ? [[matched, marking(marks.deleted)]]
          : [[matched], isFields(body) ? withHead(body) : body];
      return bodies.map((it) => ({
        target: selecting,
        patch: stringifyJson(this.#placeholders.hide(it)),
      }));
    });
    return stringifyJson({ resources: [resourcesFile], patches });
  }

  /** As JSON, in which no string can be taken for a number or a boolean. */
  resources(): string {
    const documents = Array.from(this.objects, ([index, object]) => {
      const { namespace, annotations } = object.metadata;
      // kustomize would turn a null into the word.
      const texts = Object.entries<unknown>(annotations ?? {}).map(([key, value]) => [
        key,
        typeof value === "string" ? value : this.#placeholders.wordFor(value),
      ]);
      const metadata = {
        ...object.metadata,
        namespace: namespace || this.namespace,
        annotations: Object.fromEntries([...texts, [marks.index, String(index)]]) as Fields,
      };
      return stringifyJson(this.#placeholders.hide({ ...object, metadata }));
    });
    return documents.join("\n---\n");
  }

  /** Undefined if the object is none of those given. */
  outcomeOf(built: KubeObject): PatchedObject | undefined {
    const annotations = built.metadata.annotations ?? {};
    const index = Number(annotations[marks.index]);
    const original = this.objects.get(index);
    if (!original) return undefined;
    const keys = Object.keys(annotations);
    const ours = keys.filter((key) => key.startsWith(prefix));
    const added =
      ours.length === keys.length
        ? [annotationsPath]
        : ours.map((key) => [...annotationsPath, key]);
    if (!original.metadata.namespace && built.metadata.namespace === this.namespace) {
      added.push(namespacePath);
    }
    const isDeleted = ours.includes(marks.deleted);
    return {
      index,
      object: isDeleted ? undefined : this.#placeholders.restore(withoutFields(built, added)),
      steps: ours
        .filter((key) => key.startsWith(marks.step))
        .map((key) => Number(key.slice(marks.step.length))),
    };
  }
}

function marking(key: string): Fields {
  return { op: "add", path: pointerOf([...annotationsPath, key]), value: "true" };
}

/** kustomize wants a kind and a name, though the target decides. */
function withHead(patch: Fields): Fields {
  const metadata = { name: "any", ...(patch.metadata as Fields) };
  return { apiVersion: "v1", kind: "Any", ...patch, metadata };
}

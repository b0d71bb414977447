// The fields that kustomize 5 knows, at each level where a path can stand, and the paths in them.
import { isFields } from "../../objects/kube-object.js";

/**
 * What a path leads to: objects or a base; a patch; the configuration of a generator, transformer
 * or validator; or any other file.
 */
export type Role = "resource" | "patch" | "plugin" | "data" | "secret";

/** A `keyed` path, or a Secret's, may follow `key=`. In place of a `patchOrText` path, the patch itself may stand. */
type PathField = Role | "keyed" | "keyedSecret" | "patchOrText";

/** Null for a field that holds no path. A list has the shape of its entries. */
export interface Shape {
  [key: string]: PathField | Shape | null;
}

function pathless(keys: string): Shape {
  return Object.fromEntries(keys.split(" ").map((key) => [key, null]));
}

const head = pathless("apiVersion kind metadata");
const patch: Shape = { ...pathless("patch target options"), path: "patch" };
const replacement: Shape = { ...pathless("source sourceValue targets"), path: "data" };
const generator: Shape = {
  ...pathless("name namespace behavior literals options type"),
  files: "keyed",
  envs: "data",
  env: "data",
};
const secretGenerator: Shape = { ...generator, files: "keyedSecret" };

export const kustomizationShape: Shape = {
  ...head,
  ...pathless("namePrefix nameSuffix namespace commonLabels labels commonAnnotations images"),
  ...pathless("imageTags replicas vars sortOptions generatorOptions buildMetadata helmGlobals"),
  ...pathless("helmCharts helmChartInflationGenerator"),
  resources: "resource",
  bases: "resource",
  components: "resource",
  patches: patch,
  patchesJson6902: patch,
  patchesStrategicMerge: "patchOrText",
  replacements: replacement,
  configMapGenerator: generator,
  secretGenerator,
  openapi: { version: null, path: "data" },
  crds: "data",
  configurations: "data",
  generators: "plugin",
  transformers: "plugin",
  validators: "plugin",
};

/** By their kind, the plugins that are part of kustomize and start no program. */
export const builtinShapes: ReadonlyMap<unknown, Shape> = new Map(
  Object.entries<Shape>({
    AnnotationsTransformer: pathless("annotations fieldSpecs"),
    ConfigMapGenerator: generator,
    HashTransformer: {},
    IAMPolicyGenerator: pathless("cloud kubernetesService serviceAccount"),
    ImageTagTransformer: pathless("imageTag fieldSpecs"),
    LabelTransformer: pathless("labels fieldSpecs"),
    NamespaceTransformer: pathless("fieldSpecs unsetOnly setRoleBindingSubjects"),
    PatchJson6902Transformer: { ...pathless("target jsonOp"), path: "patch" },
    PatchStrategicMergeTransformer: { patches: null, paths: "patchOrText" },
    PatchTransformer: patch,
    PrefixSuffixTransformer: pathless("prefix suffix fieldSpecs"),
    PrefixTransformer: pathless("prefix fieldSpecs"),
    ReplacementTransformer: { replacements: replacement },
    ReplicaCountTransformer: pathless("replica fieldSpecs"),
    SecretGenerator: secretGenerator,
    SuffixTransformer: pathless("suffix fieldSpecs"),
    ValueAddTransformer: { ...pathless("value targets"), targetFilePath: "data" },
  }).map(([kind, shape]) => [kind, { ...head, ...shape }]),
);

export interface PathReference {
  /** As `patches[0].path`. */
  field: string;
  role: Role;
  /** The path, or with `isInline` what a file would hold. */
  text: string;
  isInline: boolean;
  /** Whether the entry has a `=`, and so may be a secret literal that is in the wrong list. */
  mayBeLiteral: boolean;
  /** Writes over the entry. */
  replace(text: string): void;
}

export interface UnknownKey {
  /** Empty at the top level. */
  field: string;
  key: string;
  /** The field that kustomize, which ignores case, takes it for. */
  meant?: string;
}

export function* pathsIn(
  value: unknown,
  shape: Shape,
  field = "",
): Generator<PathReference | UnknownKey> {
  if (!isFields(value)) return;
  for (const [key, item] of Object.entries(value)) {
    const meant = Object.keys(shape).find((it) => it.toUpperCase() === key.toUpperCase());
    if (meant !== key) yield { field, key, meant };
    const inner = meant && shape[meant];
    if (!inner) continue;
    const list: unknown[] | undefined = Array.isArray(item) ? item : undefined;
    for (const [index, entry] of (list ?? [item]).entries()) {
      const below = `${field && `${field}.`}${meant}${list ? `[${index}]` : ""}`;
      if (typeof inner === "object") {
        yield* pathsIn(entry, inner, below);
      } else if (typeof entry === "string" && entry !== "") {
        const replace = (text: string): unknown =>
          list ? (list[index] = text) : (value[key] = text);
        yield { field: below, mayBeLiteral: entry.includes("="), replace, ...read(entry, inner) };
      }
    }
  }
}

function read(text: string, field: PathField): Pick<PathReference, "role" | "text" | "isInline"> {
  switch (field) {
    case "keyed":
    case "keyedSecret":
      return {
        role: field === "keyed" ? "data" : "secret",
        text: text.slice(text.indexOf("=") + 1),
        isInline: false,
      };
    case "patchOrText":
      return { role: "patch", text, isInline: /:\s|^\s*[{#]|\n/.test(text) };
    default:
      // Without a colon, no parser can take the text for a configuration.
      return { role: field, text, isInline: field === "plugin" && text.includes(":") };
  }
}

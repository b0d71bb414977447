// Reads and validates the annotations that steer how an object is applied and deleted.
import { invalidInput } from "../../objects/errors.js";
import { parsePointer, type FieldPath } from "../../objects/field-path.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import { dependsOnAnnotation, parseDependency, type Dependency } from "./depends-on.js";

export interface Directives {
  apply: "once" | "skip" | undefined;
  keep: boolean;
  recreate: boolean;
  unawaited: boolean;
  ignore: FieldPath[];
  dependencies: Dependency[];
}

/** How Keelson, Helm, kpt, Flux and Argo CD are told not to delete an object. */
const keepAnnotations = [
  { key: "keelson.dev/prune", value: /^keep$/i },
  { key: "helm.sh/resource-policy", value: /^keep$/i },
  { key: "cli-utils.sigs.k8s.io/on-remove", value: /^keep$/i },
  { key: "client.lifecycle.config.k8s.io/deletion", value: /^detach$/i },
  { key: "kustomize.toolkit.fluxcd.io/prune", value: /^disabled$/i },
  {
    key: "argocd.argoproj.io/sync-options",
    value: /(^|,)\s*(Prune|Delete)\s*=\s*(false|confirm)\s*(,|$)/i,
  },
];

const allowedValues: Record<string, string[]> = {
  "keelson.dev/prune": ["keep"],
  "keelson.dev/apply": ["once", "skip"],
  "keelson.dev/recreate": ["true", "false"],
  "keelson.dev/wait": ["true", "false"],
};

/** Flux reads its key from the labels too. */
export function isMarkedKeep({ metadata: { annotations, labels } }: ObjectHead): boolean {
  return keepAnnotations.some(({ key, value }) => {
    const text = annotations?.[key] ?? labels?.[key];
    return !!text && value.test(text.trim());
  });
}

/** Labels count too, since unlike annotations they survive a rollout undo. */
export function skipMarksOf({ metadata }: ObjectHead): ("labels" | "annotations")[] {
  return skipPlaces.filter((place) => metadata[place]?.["keelson.dev/apply"] === "skip");
}

const skipPlaces = ["labels", "annotations"] as const;

export function isMarkedSkip(object: ObjectHead): boolean {
  return skipMarksOf(object).length > 0;
}

export function isMarkedNoWait({ metadata }: ObjectHead): boolean {
  return metadata.annotations?.["keelson.dev/wait"] === "false";
}

export function noDirectives(): Directives {
  return {
    apply: undefined,
    keep: false,
    recreate: false,
    unawaited: false,
    ignore: [],
    dependencies: [],
  };
}

export function hasDirectives(it: Directives): boolean {
  return (
    !!it.apply ||
    it.keep ||
    it.recreate ||
    it.unawaited ||
    it.ignore.length + it.dependencies.length > 0
  );
}

/** A misspelling is an error, since "keep" may have been meant. */
export function directivesOf(object: ObjectHead): Directives {
  const { annotations, labels } = object.metadata;
  if (labels && "keelson.dev/prune" in labels) {
    throw invalidInput("keelson.dev/prune is an annotation, not a label");
  }
  const label = labels?.["keelson.dev/apply"];
  if (label !== undefined && label !== "skip") {
    throw invalidInput('the label keelson.dev/apply must be "skip"');
  }
  const keep = isMarkedKeep(object);
  const ssa = "kustomize.toolkit.fluxcd.io/ssa";
  const isOnceToFlux = /^IfNotPresent$/i.test(annotations?.[ssa] ?? labels?.[ssa] ?? "");
  const own = (label ?? annotations?.["keelson.dev/apply"]) as Directives["apply"];
  const apply = own ?? (isOnceToFlux ? "once" : undefined);
  if (!annotations) return { ...noDirectives(), apply, keep };
  for (const [key, allowed] of Object.entries(allowedValues)) {
    const value = annotations[key];
    if (value !== undefined && !allowed.includes(value)) {
      const choices = allowed.map((choice) => `"${choice}"`).join(" or ");
      throw invalidInput(`the annotation ${key} must be ${choices}`);
    }
  }
  refuseMisspeltKeys(annotations);
  return {
    apply,
    keep,
    recreate: annotations["keelson.dev/recreate"] === "true",
    unawaited: isMarkedNoWait(object),
    ignore: itemsOf(annotations["keelson.dev/ignore"]).map(ignoredField),
    dependencies: itemsOf(annotations[dependsOnAnnotation]).map(parseDependency),
  };
}

/** An unknown key may be a later release's, so it is refused only if it has a known key's value. */
function refuseMisspeltKeys(annotations: Record<string, string>): void {
  for (const [key, value] of Object.entries(annotations)) {
    if (!key.startsWith("keelson.dev/") || key in allowedValues) continue;
    const meant = ["keelson.dev/prune", "keelson.dev/apply"].find((known) =>
      allowedValues[known]?.includes(value),
    );
    if (meant) throw invalidInput(`there is no annotation ${key}; write ${meant}: ${value}`);
  }
}

function itemsOf(list = ""): string[] {
  return list
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}

function ignoredField(pointer: string): FieldPath {
  if (/^\/(apiVersion|kind|metadata(\/(name|namespace|labels))?)?$/.test(pointer)) {
    throw invalidInput(`keelson.dev/ignore cannot cover ${pointer}`);
  }
  return parsePointer(pointer);
}

// Finds the kinds that CRDs serve, and checks as much of each CRD as its types depend on.
import { isDeepStrictEqual } from "node:util";
import { invalidInput } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { crdKind } from "../../objects/kinds.js";
import { isFields, type Fields, type KubeObject } from "../../objects/kube-object.js";
import { originOf } from "../../objects/origin.js";
import { printable } from "../../objects/printable.js";

/** One served version of a CRD. */
export interface ServedKind {
  group: string;
  version: string;
  kind: string;
  schema: Fields;
  /** For a deprecated version, the CRD's warning, which may be empty. */
  deprecation: string | undefined;
  /** For errors. */
  place: string;
}

/** By group and kind, and then with the version first that Kubernetes prefers. */
export function servedKindsOf(crds: readonly KubeObject[]): ServedKind[] {
  const byKind = new Map<string, { crd: KubeObject; served: ServedKind[] }>();
  for (const crd of crds) {
    const served = servedBy(crd).sort((a, b) => byPriority(a.version, b.version));
    const key = `${textAt(crd, crd, "spec", "group")} ${textAt(crd, crd, "spec", "names", "kind")}`;
    const twin = byKind.get(key)?.crd;
    if (twin && !isDeepStrictEqual(versionsOf(twin), versionsOf(crd))) {
      throw invalidInput(`${placeOf(crd)} differs from ${placeOf(twin)}; give only one of them`);
    }
    byKind.set(key, { crd, served });
  }
  return [...byKind.keys()].sort().flatMap((key) => byKind.get(key)?.served ?? []);
}

function servedBy(crd: KubeObject): ServedKind[] {
  const place = placeOf(crd);
  if (crd.apiVersion !== crdKind.apiVersion) {
    throw invalidInput(
      `${place} is of ${printable(crd.apiVersion)}, which Kubernetes does not serve; use the CRD's release for ${crdKind.apiVersion}`,
    );
  }
  const group = textAt(crd, crd, "spec", "group");
  const kind = textAt(crd, crd, "spec", "names", "kind");
  const names = new Set<string>();
  return versionsOf(crd).flatMap((entry) => {
    const version = textAt(crd, entry, "name");
    const shown = printable(version);
    if (names.has(version)) throw invalidInput(`${place} lists the version ${shown} twice`);
    names.add(version);
    const served = fieldAt(entry, "served");
    if (served === false) return [];
    if (served !== true) throw invalidInput(`${place}: ${shown} needs served: true or false`);
    const schema = fieldAt(entry, "schema", "openAPIV3Schema");
    if (!isFields(schema)) throw invalidInput(`${place}: ${shown} has no schema.openAPIV3Schema`);
    const warning = fieldAt(entry, "deprecationWarning");
    const isDeprecated = fieldAt(entry, "deprecated") === true;
    const deprecation = isDeprecated ? (typeof warning === "string" ? warning : "") : undefined;
    return [{ group, version, kind, schema, deprecation, place: `${place}: ${shown}` }];
  });
}

function versionsOf(crd: KubeObject): unknown[] {
  const versions = fieldAt(crd, "spec", "versions");
  if (Array.isArray(versions) && versions.length > 0) return versions;
  throw invalidInput(`${placeOf(crd)} has no list spec.versions`);
}

function textAt(crd: KubeObject, root: unknown, ...path: string[]): string {
  const text = fieldAt(root, ...path);
  if (typeof text === "string" && text !== "") return text;
  const field = root === crd ? path.join(".") : `${path.join(".")} for one of its versions`;
  throw invalidInput(`${placeOf(crd)} has no ${field}`);
}

function placeOf(crd: KubeObject): string {
  const origin = originOf(crd);
  return `the CRD ${printable(crd.metadata.name)}${origin ? ` at ${origin}` : ""}`;
}

/** Kubernetes' order: stable, beta, alpha, each with the highest first; then others by name. */
function byPriority(a: string, b: string): number {
  const rankOf = (version: string): [number, number, number] => {
    const [, major, level, minor] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(version) ?? [];
    if (!major) return [0, 0, 0];
    return [level === "alpha" ? 1 : level === "beta" ? 2 : 3, Number(major), Number(minor ?? 0)];
  };
  const [x, y] = [rankOf(a), rankOf(b)];
  return y[0] - x[0] || y[1] - x[1] || y[2] - x[2] || (a < b ? -1 : 1);
}

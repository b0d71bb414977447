// Finds out whether each kind of the input is namespaced, from discovery or a CRD in the input.
import { KeelsonError } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { groupKindOf, groupOf } from "../../objects/identity.js";
import { isCrd, isCustom } from "../../objects/kinds.js";
import type { KubeObject, TypeMeta } from "../../objects/kube-object.js";
import { asRefusal } from "../refusals.js";
import type { Run } from "../run.js";
import { dependsOnAnnotation } from "./depends-on.js";
import { parsed, unparsedOf } from "./unparsed.js";

export interface Scope {
  namespaced: boolean;
  /** False while the version waits for a CRD. */
  served: boolean;
  /** Present if the input lacks that CRD, so that only an operator could bring it. */
  refusal?: KeelsonError;
  /** No version of the kind is served, so it is taken to be namespaced. */
  isScopeAssumed?: boolean;
}

export function kindKey({ apiVersion, kind }: TypeMeta): string {
  return `${apiVersion}/${kind}`;
}

/** For a CRD, the `Kind.group` of its instances. */
export function kindDefinedBy(object: KubeObject): string | undefined {
  const kind = isCrd(object) ? fieldAt<string>(object, "spec", "names", "kind") : undefined;
  return kind ? `${kind}.${fieldAt<string>(object, "spec", "group")}` : unparsedOf(object)?.defines;
}

export async function resolveScopes(
  run: Run,
  objects: readonly KubeObject[],
): Promise<Map<string, Scope | KeelsonError>> {
  const { signal, client } = run;
  const defined = [...(run.expected ?? []), ...objects].filter(isCrd);
  const crds = new Map(defined.map((crd) => [kindDefinedBy(crd), crd]));
  const samples = new Map(objects.map((object) => [kindKey(object), object]));
  const edited = new Set(objects.filter((it) => !unparsedOf(it)).map(kindKey));

  const resolve = async (object: KubeObject): Promise<Scope> => {
    const { apiVersion, kind } = object;
    const crd = crds.get(groupKindOf(object));
    const wasChecked = !crd || (unparsedOf(crd) && !edited.has(kindKey(object)));
    if (!wasChecked && !kindsServedBy(parsed(crd)).some((it) => it.apiVersion === apiVersion)) {
      throw new KeelsonError("UnknownKind", `its CRD in the input does not serve ${apiVersion}`);
    }
    const resource = await client.discovery.find(object, { signal, cached: crd !== undefined });
    if (resource) return { namespaced: resource.namespaced, served: true };
    if (crd)
      return { namespaced: fieldAt(parsed(crd), "spec", "scope") !== "Cluster", served: false };

    const other = await client.discovery.findAnyVersion(object, { signal, cached: true });
    const mayBeCustom = isCustom(object) && groupOf(apiVersion).includes(".");
    const advice = other
      ? `it serves ${other.apiVersion}`
      : mayBeCustom
        ? `check the spelling, add its CRD, or name the operator that creates the CRD in the annotation ${dependsOnAnnotation}`
        : "check the spelling";
    const refusal = new KeelsonError(
      "UnknownKind",
      `the cluster has no ${kind} in ${apiVersion}; ${advice}`,
    );
    if (!mayBeCustom) throw refusal;
    return {
      namespaced: other?.namespaced ?? true,
      served: false,
      refusal,
      isScopeAssumed: !other,
    };
  };

  return new Map(
    await run.map([...samples], async ([key, sample]) => {
      return [key, await resolve(sample).catch(asRefusal)] as const;
    }),
  );
}

export function kindsServedBy(crd: KubeObject): TypeMeta[] {
  const group = fieldAt<string>(crd, "spec", "group");
  const kind = fieldAt<string>(crd, "spec", "names", "kind") ?? "";
  const versions = fieldAt(crd, "spec", "versions");
  return (Array.isArray(versions) ? versions : [])
    .filter((version) => fieldAt(version, "served"))
    .map((version) => ({ apiVersion: `${group}/${fieldAt<string>(version, "name")}`, kind }));
}

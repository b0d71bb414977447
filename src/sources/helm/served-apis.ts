// Writes the discovery documents that helm is given: the cluster's, with the chart's CRDs added.
import type { ApiCatalog, ApiResource } from "../../client/discovery/api-catalog.js";
import { fieldAt } from "../../objects/field-path.js";
import { groupOf } from "../../objects/identity.js";
import { isCrd } from "../../objects/kinds.js";
import type { Fields, KubeObject } from "../../objects/kube-object.js";

/** With any other type, helm finds no APIs in such a document, and reports no error. */
export const aggregatedType =
  "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

const subresourceKinds = (kind: string): Record<string, string> => ({
  status: kind,
  scale: "Scale",
});

/** What the cluster will serve once it has these CRDs. */
export function withCrds(catalog: ApiCatalog, crds: readonly KubeObject[]): ApiCatalog {
  const all = new Map(catalog);
  for (const resource of crds.filter(isCrd).flatMap(resourcesOf)) {
    const served = all.get(resource.apiVersion) ?? [];
    if (served.some(({ plural }) => plural === resource.plural)) continue;
    all.set(resource.apiVersion, [...served, resource]);
  }
  return all;
}

function resourcesOf({ spec }: KubeObject): ApiResource[] {
  const textAt = (...path: string[]): string => textOf(fieldAt(spec, ...path));
  const kind = textAt("names", "kind");
  return [fieldAt(spec, "versions")]
    .flat()
    .filter((version) => fieldAt(version, "served") === true)
    .map((version) => {
      const below = Object.entries(subresourceKinds(kind)).filter(([name]) =>
        fieldAt(version, "subresources", name),
      );
      return {
        apiVersion: `${textAt("group")}/${textOf(fieldAt(version, "name"))}`,
        kind,
        plural: textAt("names", "plural"),
        namespaced: textAt("scope") === "Namespaced",
        verbs: ["get", "list"],
        subresources: below.map(([name]) => name),
        subresourceKinds: below.map(([, kind]) => kind),
      };
    });
}

/** The answer to `/api`, for the core group, or else to `/apis`. */
export function aggregatedDocument(catalog: ApiCatalog, isCore: boolean): Fields {
  const groups = new Map<string, Fields[]>();
  for (const [apiVersion, resources] of catalog) {
    const group = groupOf(apiVersion);
    if ((group === "") !== isCore) continue;
    const version = {
      version: apiVersion.slice(apiVersion.indexOf("/") + 1),
      freshness: resources ? "Current" : "Stale",
      resources: resources?.map(aggregatedResource),
    };
    groups.set(group, [...(groups.get(group) ?? []), version]);
  }
  const items = [...groups].map(([name, versions]) => ({ metadata: { name }, versions }));
  return { apiVersion: "apidiscovery.k8s.io/v2", kind: "APIGroupDiscoveryList", items };
}

function aggregatedResource(resource: ApiResource): Fields {
  const { kind, plural, namespaced, verbs, subresources, subresourceKinds = [] } = resource;
  return {
    resource: plural,
    responseKind: { kind },
    scope: namespaced ? "Namespaced" : "Cluster",
    verbs,
    subresources: subresources.map((subresource, index) => ({
      subresource,
      responseKind: { kind: subresourceKinds[index] },
    })),
  };
}

/** The answer for one version, which each `lookup` asks for. */
export function resourceList(groupVersion: string, served: readonly ApiResource[]): Fields {
  const resources = served.map(({ plural, kind, namespaced, verbs }) => ({
    name: plural,
    kind,
    namespaced,
    verbs,
  }));
  return { apiVersion: "v1", kind: "APIResourceList", groupVersion, resources };
}

/** No server has checked the CRD yet. */
function textOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}

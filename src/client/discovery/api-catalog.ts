// Reads the API server's discovery documents, aggregated or legacy.
import { KeelsonError } from "../../objects/errors.js";
import type { Fields } from "../../objects/kube-object.js";
import { ApiError } from "../api-error.js";

export interface ApiResource {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
  verbs: string[];
  subresources: string[];
  /** The kind of each subresource, in the same order. */
  subresourceKinds?: string[];
}

/** Resources by group version, the preferred version first. Undefined for one that is down. */
export type ApiCatalog = Map<string, ApiResource[] | undefined>;

/** Fetches a discovery document; with `once`, without retries. */
type FetchDocument = (path: string, accept: string, once?: boolean) => Promise<Fields>;

interface AggregatedGroup {
  metadata?: { name?: string };
  versions?: { version: string; freshness?: string; resources?: AggregatedResource[] }[];
}

interface AggregatedResource {
  resource: string;
  responseKind?: { kind?: string };
  scope: string;
  verbs?: string[];
  subresources?: { subresource: string; responseKind?: { kind?: string } }[];
}

interface LegacyGroup {
  versions: { groupVersion: string }[];
  preferredVersion?: { groupVersion: string };
}

interface LegacyResource {
  name: string;
  kind: string;
  namespaced: boolean;
  verbs?: string[];
}

type Entry = [apiVersion: string, resources: ApiResource[] | undefined];

const aggregated = ["v2", "v2beta1"]
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`)
  .concat("application/json")
  .join(",");

/** Two requests at once; a server without aggregated discovery takes one more per group version. */
export async function readCatalog(fetch: FetchDocument): Promise<ApiCatalog> {
  const halves = ["/api", "/apis"].map(async (root) => {
    const document = await fetch(root, aggregated);
    if (document.kind === "APIGroupDiscoveryList") {
      return ((document.items ?? []) as AggregatedGroup[]).flatMap(aggregatedEntries);
    }
    return Promise.all(legacyVersions(document).map((name) => legacyEntry(fetch, root, name)));
  });
  return new Map((await Promise.all(halves)).flat());
}

function aggregatedEntries({ metadata, versions }: AggregatedGroup): Entry[] {
  return (versions ?? []).map(({ version, freshness, resources }) => {
    const apiVersion = metadata?.name ? `${metadata.name}/${version}` : version;
    if (freshness === "Stale") return [apiVersion, undefined];
    const served = (resources ?? []).map((resource) => ({
      apiVersion,
      kind: resource.responseKind?.kind ?? "",
      plural: resource.resource,
      namespaced: resource.scope === "Namespaced",
      verbs: resource.verbs ?? [],
      subresources: (resource.subresources ?? []).map(({ subresource }) => subresource),
      subresourceKinds: (resource.subresources ?? []).map((it) => it.responseKind?.kind ?? ""),
    }));
    // An entry with no kind exists only to hold subresources.
    return [apiVersion, served.filter(({ kind }) => kind)];
  });
}

function legacyVersions(document: Fields): string[] {
  if (document.kind === "APIVersions") return document.versions as string[];
  if (document.kind !== "APIGroupList") {
    throw new KeelsonError(
      "Unavailable",
      "the server did not list its APIs; check that its address is that of a Kubernetes API server",
    );
  }
  const names = (document.groups as LegacyGroup[]).flatMap(({ preferredVersion, versions }) =>
    [...(preferredVersion ? [preferredVersion] : []), ...versions].map((one) => one.groupVersion),
  );
  return [...new Set(names)];
}

async function legacyEntry(fetch: FetchDocument, root: string, apiVersion: string): Promise<Entry> {
  const path = `${root}/${apiVersion}`;
  // An unavailable group keeps answering 503, and retries would delay the other groups.
  const document = await fetch(path, "application/json", true)
    .catch((error: unknown) => {
      if (error instanceof ApiError && error.status !== 429) throw error;
      return fetch(path, "application/json");
    })
    .catch((error: unknown) => {
      if (!(error instanceof ApiError)) throw error;
    });
  if (!document) return [apiVersion, undefined];
  const listed = (document.resources ?? []) as LegacyResource[];
  const resources = listed
    .filter(({ name }) => !name.includes("/"))
    .map(({ name: plural, kind, namespaced, verbs }) => {
      const below = listed.filter(({ name }) => name.startsWith(`${plural}/`));
      return {
        apiVersion,
        kind,
        plural,
        namespaced,
        verbs: verbs ?? [],
        subresources: below.map(({ name }) => name.slice(plural.length + 1)),
        subresourceKinds: below.map((it) => it.kind),
      };
    });
  return [apiVersion, resources];
}

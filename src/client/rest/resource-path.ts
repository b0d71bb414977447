import { KeelsonError } from "../../objects/errors.js";
import type { ApiResource } from "../discovery/api-catalog.js";

/** A collection, when there is no `name`; across all namespaces, when there is no `namespace`. */
export interface Place {
  namespace?: string;
  name?: string;
  subresource?: string;
}

export type Query = Record<string, string | number | boolean | undefined>;

export function resourcePath(resource: ApiResource, place: Place, query: Query = {}): string {
  const { apiVersion, kind, plural, namespaced } = resource;
  const { namespace, name, subresource } = place;
  let path = `${apiVersion.includes("/") ? "/apis" : "/api"}/${apiVersion}`;
  if (namespaced && namespace !== undefined) {
    path += `/namespaces/${segment(namespace, "a namespace")}`;
  }
  path += `/${plural}`;
  if (name !== undefined) path += `/${segment(name, `the name of a ${kind}`)}`;
  if (subresource) path += `/${segment(subresource, "a subresource")}`;
  const parameters = new URLSearchParams();
  for (const [key, value] of Object.entries(query)) {
    if (value !== undefined && value !== "") parameters.set(key, String(value));
  }
  return parameters.size > 0 ? `${path}?${parameters.toString()}` : path;
}

/** The server's own rule. It keeps a name from ever addressing a collection or another object. */
function segment(text: unknown, what: string): string {
  if (typeof text === "string" && !/^\.{0,2}$|[/%\p{Cs}]/u.test(text)) {
    return encodeURIComponent(text);
  }
  throw new KeelsonError(
    "InvalidInput",
    `${JSON.stringify(text)} cannot be ${what}: it must be text other than "", "." and "..", without "/" or "%"`,
  );
}

// Compares what a render saw of the cluster with what the cluster has now.
import type { ApiCatalog } from "../../client/discovery/api-catalog.js";
import type { KubeClient } from "../../client/kube-client.js";
import { KeelsonError } from "../../objects/errors.js";
import { groupOf } from "../../objects/identity.js";
import type { Fields } from "../../objects/kube-object.js";
import type { Capabilities } from "./chart.js";

/** Major and minor, as `1.34`. */
export async function kubeVersionOf(client: KubeClient, signal: AbortSignal): Promise<string> {
  return minorVersionOf(await client.discovery.version(signal));
}

/** `minor` itself is `34+` on some providers, and empty on some builds. */
export function minorVersionOf({ gitVersion }: Fields): string {
  const [, version] = /^v?(\d+\.\d+)/.exec(String(gitVersion)) ?? [];
  if (version) return version;
  throw new KeelsonError(
    "Unavailable",
    "the server did not give its version; check that its address is that of a Kubernetes API server",
  );
}

/** An API that is only unavailable has not been removed. */
export async function changedApis(
  stored: Capabilities,
  client: KubeClient,
  signal: AbortSignal,
): Promise<{ added: string[]; removed: string[] }> {
  if (stored.groups?.length === 0) return { added: [], removed: [] };
  const catalog = await client.discovery.catalog({ signal, cached: true });
  return {
    added: apisThatMatter(catalog, stored).filter((api) => !stored.apis.includes(api)),
    removed: stored.apis.filter((api) => !catalog.has(api)),
  };
}

export function apisThatMatter(
  catalog: ApiCatalog,
  { groups, ownGroups }: Pick<Capabilities, "groups" | "ownGroups">,
): string[] {
  const matters = (group: string): boolean =>
    (groups?.includes(group) ?? true) && !ownGroups?.includes(group);
  return [...catalog.keys()].filter((api) => catalog.get(api) && matters(groupOf(api))).sort();
}

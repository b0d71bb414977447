// Lists resources that the user did not name, to find what is stored on a cluster.
import type { ApiResource } from "../../client/discovery/api-catalog.js";
import type { SelectOptions } from "../../client/rest/request-options.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Run } from "../run.js";
import { whereServed } from "./live-state.js";

export function isStored({ verbs }: ApiResource): boolean {
  return verbs.includes("list") && verbs.includes("delete");
}

/** Metadata only. That the resource is deprecated is nothing that the user could act on. */
export async function search(
  run: Run,
  resource: ApiResource,
  scope: Pick<SelectOptions, "namespace" | "labelSelector">,
): Promise<KubeObject[]> {
  const { client, signal } = run;
  const options = { ...scope, plural: resource.plural, metadataOnly: true, quiet: true, signal };
  return (await whereServed(run, resource, (it) => client.list(it, options)))?.items ?? [];
}

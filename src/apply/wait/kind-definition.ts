// Reads from discovery and the CRD what status a custom resource will get.
import type { KindDefinition } from "../../health/verdicts.js";
import { fieldAt } from "../../objects/field-path.js";
import { groupOf } from "../../objects/identity.js";
import type { Fields, KubeObject } from "../../objects/kube-object.js";
import { asRefusal } from "../refusals.js";
import type { Run } from "../run.js";

const readyColumn = /conditions\[\?\(@\.type\s*==\s*["']Ready["']\)\]/;

/** Anyone may read discovery, so a scale subresource shows even where the CRD may not be read. */
export async function definitionOf(
  { client, signal }: Run,
  live: KubeObject,
): Promise<KindDefinition> {
  const group = groupOf(live.apiVersion);
  const resource = await client.discovery.find(live, { signal });
  const crd = await client
    .find("CustomResourceDefinition", { name: `${resource?.plural}.${group}`, signal })
    .catch((error: unknown) => void asRefusal(error));
  const version = crd?.spec.versions.find(({ name }) => `${group}/${name}` === live.apiVersion);
  return {
    hasScale: resource?.subresources.includes("scale") ?? false,
    printsReady:
      version?.additionalPrinterColumns?.some((it) => readyColumn.test(it.jsonPath)) ?? false,
    statusFields: statusFieldsIn(version?.schema?.openAPIV3Schema),
  };
}

function statusFieldsIn(schema: object | undefined): string[] | undefined {
  const status = fieldAt(schema, "properties", "status");
  const named = Object.keys(fieldAt<Fields>(status, "properties") ?? {});
  const isOpen = ["x-kubernetes-preserve-unknown-fields", "additionalProperties"].some((key) =>
    fieldAt(status ?? schema, key),
  );
  return !schema || (isOpen && named.length === 0) ? undefined : named;
}

// Tells what status an object's controller will write, and whether it has reacted to a write yet.
import { entriesAt, timeAt } from "../../health/conditions.js";
import { allConditionsOf } from "../../health/custom/by-conditions.js";
import { observedGenerationOf } from "../../health/lifecycle.js";
import type { KindDefinition } from "../../health/results.js";
import { fieldAt } from "../../objects/field-path.js";
import { groupOf } from "../../objects/identity.js";
import type { Fields, KubeObject } from "../../objects/kube-object.js";
import { applyEntryOf } from "../managed-fields/field-owners.js";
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

/** How long a controller is given to react, where no observedGeneration shows that it has. */
export const reactionTime = 3000;

/** The server's clock may be a little ahead. */
export function isRecent(time: number): boolean {
  return Math.abs(Date.now() - time) < reactionTime;
}

export function writeTimeOf(live: KubeObject, us: string): number {
  return timeAt(applyEntryOf(live, us), "time") || timeAt(live, "metadata", "creationTimestamp");
}

/** Times are to the second, so the run that wrote gives `written`, its write's resourceVersion. */
export function hasNoReaction(live: KubeObject, us: string, written: string | undefined): boolean {
  const { generation, resourceVersion } = live.metadata;
  const writeTime = writeTimeOf(live, us);
  const observed = [
    observedGenerationOf(live),
    ...allConditionsOf(live).map((it) => it.observedGeneration),
  ];
  if (generation !== undefined && observed.includes(generation)) return false;
  const hasNewStatus = entriesAt(live, "metadata", "managedFields").some(
    (entry) => fieldAt(entry, "fieldsV1", "f:status") && timeAt(entry, "time") >= writeTime,
  );
  return resourceVersion === written || !hasNewStatus;
}

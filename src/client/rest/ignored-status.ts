// Rejects a write whose status the API server would ignore, because status is a subresource.
// Sending the status in a second request could overwrite a controller's newer one.
import { ignoring, KeelsonError } from "../../objects/errors.js";
import { fieldAt, leavesOf } from "../../objects/field-path.js";
import { groupKindOf, subjectOf, type ObjectRef } from "../../objects/identity.js";
import { parseJson, stringifyJson } from "../../objects/json.js";
import { isFields, type KubeObject } from "../../objects/kube-object.js";
import type { Call, ResourceEndpoint } from "./resource-endpoint.js";

export async function writeCheckingStatus(
  endpoint: ResourceEndpoint,
  call: Call,
): Promise<KubeObject> {
  const hasStatus = call.subresource ? undefined : statusTestOf(call);
  if (!hasStatus) return endpoint.call(call);
  const ref = endpoint.refOf(call.name ?? fieldAt(call.body, "metadata", "name") ?? "", call);
  if (endpoint.hasStatusSubresource) {
    if (await dropsStatus(endpoint, call, hasStatus)) throw refusal(ref, "nothing was written");
    return endpoint.call(call);
  }
  const answer = await endpoint.call(call);
  // The CRD may have gained the subresource since discovery was read.
  if (hasStatus(answer) || !(await endpoint.rediscovered()).hasStatusSubresource) return answer;
  throw refusal(ref, call.query?.dryRun ? "nothing was written" : "only the rest was written");
}

type StatusTest = (object: KubeObject) => boolean;

/** Undefined if the write gives no status. */
function statusTestOf({ method, contentType = "", body }: Call): StatusTest | undefined {
  if (Array.isArray(body)) return body.some(editsStatus) ? () => false : undefined;
  if (!isFields(body) || body.status === undefined) return undefined;
  const given = parseJson(stringifyJson(body.status));
  // Generators print `status: {}` and the like. Only in a merge patch does that ask for a removal.
  const isBlank = leavesOf(given).every((leaf) => leaf === "");
  if (isBlank && !contentType.includes("merge-patch")) return undefined;
  return ({ status }) => contains(status, given) && (method !== "PUT" || contains(given, status));
}

function editsStatus(operation: unknown): boolean {
  const op = fieldAt(operation, "op");
  const paths = [fieldAt(operation, "path"), op === "move" && fieldAt(operation, "from")];
  return op !== "test" && paths.some((path) => /^\/status(\/|$)/.test(String(path)));
}

async function dropsStatus(
  endpoint: ResourceEndpoint,
  call: Call,
  hasStatus: StatusTest,
): Promise<boolean> {
  // An exported object's status describes the original, and is not meant for the copy.
  const createdAt = fieldAt<string | Date>(call.body, "metadata", "creationTimestamp");
  if (createdAt && call.method === "POST") return false;
  const query = { ...call.query, dryRun: "All" };
  const preview = await endpoint.call({ ...call, query, repeatable: true, metadataOnly: false });
  if (hasStatus(preview)) return false;
  const { resourceVersion, creationTimestamp = "" } = preview.metadata;
  // A Node is registered with its status, which the server stores with its quantities rewritten.
  if (!resourceVersion) return !createdAt && groupKindOf(preview) !== "Node";
  if (createdAt && new Date(createdAt).getTime() !== Date.parse(creationTimestamp)) return false;
  // The write itself may change the status, as when a Service stops being a LoadBalancer.
  const { name, namespace } = call;
  const live = await endpoint
    .call({ method: "GET", repeatable: true, name, namespace })
    .catch(ignoring("Forbidden"));
  return !live || !hasStatus(live);
}

/** The server drops empty values, and fractions of a second. */
function contains(stored: unknown, given: unknown): boolean {
  if (isFields(given))
    return Object.entries(given).every(([key, value]) => contains(fieldAt(stored, key), value));
  if (Array.isArray(given)) {
    const items: unknown[] = Array.isArray(stored) ? stored : [];
    return items.length === given.length && given.every((item, at) => contains(items[at], item));
  }
  const plain = (value: unknown): unknown =>
    typeof value === "string" ? value.replace(/(T[\d:]{8})\.\d+Z$/, "$1Z") : (value ?? "");
  return plain(stored) === plain(given);
}

function refusal(object: ObjectRef, outcome: string): KeelsonError {
  const message = `${subjectOf(object)}: the server ignores a status that is written with the object, and ${outcome}; leave the status out, and write it with subresource: "status" or with cluster.applier`;
  return new KeelsonError("InvalidInput", message, { object });
}

// Dry-runs the creation of an object whose name is taken by its live predecessor.
import {
  defaultPriorityClass,
  exceededQuota,
  isOverQuotaAlready,
} from "../../client/server-messages.js";
import type { Service } from "../../kubernetes/index.js";
import type { KeelsonError } from "../../objects/errors.js";
import { fieldAt, withoutFields } from "../../objects/field-path.js";
import { isService } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { asRefusal, unlessOutage } from "../refusals.js";
import { withMetadata } from "../requests.js";
import type { Run } from "../run.js";

/** Why the object could not be created once `live` is gone. */
export async function refusalOfCreate(
  run: Run,
  object: KubeObject,
  live: KubeObject,
): Promise<KeelsonError | undefined> {
  const refusal = await dryRunReplacement(run, object, live).then(() => undefined, asRefusal);
  const { code, message = "" } = refusal ?? {};
  // Each of these comes after validation, and is only a collision with the live object.
  const collides =
    code === "Conflict" ||
    (exceededQuota(message) && !isOverQuotaAlready(message)) ||
    defaultPriorityClass(message) === live.metadata.name;
  return collides ? undefined : refusal;
}

export const standIn = "keelson-dry-run";

/** What the server would make of the object under another name. Undefined if it refuses. */
export function dryRunAsNew(
  run: Run,
  object: KubeObject,
  live: KubeObject,
): Promise<KubeObject | undefined> {
  return dryRunReplacement(run, withMetadata(object, { name: standIn }), live).catch(unlessOutage);
}

function dryRunReplacement(
  { client, owner, signal }: Run,
  object: KubeObject,
  live: KubeObject,
): Promise<KubeObject> {
  const options = { dryRun: true, fieldManager: owner.field, signal };
  return client.create(isService(object) ? withoutOwnPorts(object, live) : object, options);
}

/** A node port in use is reported before validation, and would hide other errors. */
function withoutOwnPorts(object: KubeObject, live: KubeObject): KubeObject {
  const held = nodePortsOf(live);
  const indexes = Object.keys(fieldAt(object, "spec", "ports") ?? []);
  const paths = [
    ["spec", "healthCheckNodePort"],
    ...indexes.map((i) => ["spec", "ports", i, "nodePort"]),
  ];
  return withoutFields(
    object,
    paths.filter((path) => held.includes(fieldAt(object, ...path) ?? 0)),
  );
}

export function nodePortsOf(service: KubeObject): number[] {
  const { ports = [], healthCheckNodePort } = fieldAt<Service["spec"]>(service, "spec") ?? {};
  return [...ports.map(({ nodePort }) => nodePort), healthCheckNodePort].flatMap(
    (port) => port || [],
  );
}

// Asks a Fleet to promote, pause, resume, retry or roll back, and waits for the controller's answer.
import { userOf } from "../../../apply/delete/access.js";
import { sleep, within } from "../../../async/timers.js";
import type { KubeClient } from "../../../client/kube-client.js";
import { formatDuration } from "../../../objects/duration.js";
import { hasCode, KeelsonError, throwIfAborted } from "../../../objects/errors.js";
import type { Fields, ObjectHead } from "../../../objects/kube-object.js";
import { fleetKind, type Fleet } from "../fleet-schema.js";
import {
  formatRequest,
  pendingRequestOf,
  refusalOf,
  requestAnnotation,
  type Request,
} from "./requests.js";

export const fleetActions = ["promote", "pause", "resume", "retry", "rollback"] as const;
const defaultAnswerTimeout = 30_000;

const pollInterval = 100;

export interface SteerOptions {
  namespace: string;
  name: string;
  action: (typeof fleetActions)[number];
  /** The action is refused unless this is the newest revision. By default whichever is. */
  revision?: string;
  /** For `promote`. By default the stage that awaits approval. */
  stage?: string;
  /** For `rollback`. By default the last good revision before the newest. */
  to?: string;
  timeout?: number;
  signal: AbortSignal;
}

/** Resolves with the Fleet once the controller has acted. Throws `Refused`, and says why. */
export async function steerFleet(client: KubeClient, options: SteerOptions): Promise<Fleet> {
  const { namespace, name, action, timeout = defaultAnswerTimeout, signal } = options;
  const place = { namespace, name, signal };
  const { username = "an unknown user" } = await userOf({ client, signal });
  const comment = `${username} at ${new Date().toISOString()}`;
  const deadline = Date.now() + timeout;
  let { revision } = options;
  let sent: Fleet | undefined;
  while (!sent) {
    const fleet = await getFleet(client, place);
    // A pause is meant for whichever revision is the newest.
    revision = (action === "pause" ? options.revision : revision) ?? fleet.status?.revision;
    if (["promote", "retry"].includes(action) && pendingRequestOf(fleet) && Date.now() < deadline) {
      await sleep(pollInterval, signal);
      continue;
    }
    const { metadata, spec } = changeFor(fleet, { ...options, revision }, comment);
    const patch = {
      metadata: { ...metadata, resourceVersion: fleet.metadata.resourceVersion },
      spec,
    };
    const how = { ...place, patch, fieldManager: "keelson-fleet" };
    const written: ObjectHead | undefined = await client.patch(fleetKind, how).catch((error) => {
      // The controller has written the status, so the revision is checked again.
      if (!hasCode(error, "Conflict")) throw error;
      return undefined;
    });
    sent = written as Fleet | undefined;
  }
  const written = sent;
  return within(timeout, signal, (signal) => awaitAnswer(client, written, action, signal)).catch(
    (error: unknown) => {
      throwIfAborted(signal);
      if (!hasCode(error, "Timeout")) throw error;
      const message = `the controller has not answered within ${formatDuration(timeout)}; check that it runs. The request to ${action} stays on Fleet ${namespace}/${name}, and takes effect when it is read`;
      throw new KeelsonError("Timeout", message);
    },
  );
}

export async function getFleet(
  client: KubeClient,
  place: { namespace?: string; name: string; signal: AbortSignal },
): Promise<Fleet> {
  const found: ObjectHead | undefined = await client.find(fleetKind, place);
  if (found) return found as Fleet;
  const message = `there is no Fleet ${place.name} in the namespace ${place.namespace}; keelson fleet list -A lists them all`;
  throw new KeelsonError("NotFound", message);
}

function changeFor(
  fleet: Fleet,
  { action, revision, stage, to }: SteerOptions,
  comment: string,
): { metadata?: Fields; spec?: Fields } {
  const { spec, status } = fleet;
  if (revision !== status?.revision) {
    throw refused(fleet, action, refusalOf(fleet, { action: "retry", revision: revision ?? "" }));
  }
  if (action === "resume" && spec.template.suspend)
    throw refused(fleet, action, "template.suspend is set; take it out of the Fleet's spec");
  if (action === "pause" || action === "resume") return { spec: { suspend: action === "pause" } };
  if (!revision) throw refused(fleet, action, "it has no revision yet");

  const awaiting = status?.stages?.find(({ state }) => state === "AwaitingApproval")?.name;
  const argument = { promote: stage ?? awaiting, retry: undefined, rollback: to }[action];
  if (action === "promote" && !argument)
    throw refused(fleet, action, `revision ${revision} awaits no approval now`);
  const request: Request = { action, revision, argument, comment };
  const pending = action !== "rollback" && pendingRequestOf(fleet);
  const refusal = pending
    ? `the controller has yet to answer "${pending}"; check that it runs`
    : refusalOf(fleet, request);
  if (refusal) throw refused(fleet, action, refusal);
  return { metadata: { annotations: { [requestAnnotation]: formatRequest(request) } } };
}

async function awaitAnswer(
  client: KubeClient,
  sent: Fleet,
  action: SteerOptions["action"],
  signal: AbortSignal,
): Promise<Fleet> {
  const { namespace, name, generation = 0, annotations } = sent.metadata;
  const value = annotations?.[requestAnnotation];
  for (let fleet = sent; ; fleet = await getFleet(client, { namespace, name, signal })) {
    const { observedGeneration = 0, lastRequest } = fleet.status ?? {};
    if (action === "pause" || action === "resume") {
      if (fleet.spec.suspend !== sent.spec.suspend)
        throw refused(fleet, action, "another writer has changed spec.suspend back");
      if (observedGeneration >= generation) return fleet;
    } else if (lastRequest && lastRequest.value === value) {
      if (lastRequest.refusal) throw refused(fleet, action, lastRequest.refusal);
      return fleet;
    } else if (fleet.metadata.annotations?.[requestAnnotation] !== value) {
      throw refused(fleet, action, "another request has replaced this one");
    }
    await sleep(pollInterval, signal);
  }
}

function refused({ metadata }: Fleet, action: string, why: string | undefined): KeelsonError {
  const verb = action === "rollback" ? "roll back" : action;
  const message = `cannot ${verb} Fleet ${metadata.namespace}/${metadata.name}: ${why}`;
  return new KeelsonError("Refused", message);
}

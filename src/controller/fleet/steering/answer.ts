// Answers a person's request to a Fleet, as the status that the next step of the rollout starts from.
import { digestOfJson } from "../../../objects/digest.js";
import { fleetRetryPrefix, reconcileAtAnnotation } from "../../status/status.js";
import type { Fleet } from "../fleet-schema.js";
import type { FleetScope } from "../fleet-scope.js";
import type { FleetStatus } from "../fleet-status-schema.js";
import { runAll } from "../fleet-writes.js";
import { healthOfManifest } from "../manifests.js";
import type { Revisions } from "../revisions.js";
import { grant, grantsNow, parseRequest, pendingRequestOf, refusalOf } from "./requests.js";

interface Steered {
  status: FleetStatus;
  revisions: Revisions;
}

/** `load` reads the revisions that a status names. */
export async function answerRequest(
  fleet: Fleet,
  { status, revisions }: Steered,
  load: (status: FleetStatus) => Promise<Revisions>,
): Promise<Steered> {
  const value = pendingRequestOf(fleet);
  if (!value) return { status, revisions };
  const request = parseRequest(value);
  const refuse = (refusal: string | undefined): Steered => ({
    status: { ...status, lastRequest: { value, refusal } },
    revisions,
  });
  const refusal = refusalOf({ ...fleet, status }, request);
  if (!request || refusal) return refuse(refusal);
  const granted = { ...grant(status, request), lastRequest: { value, refusal: undefined } };
  if (granted.lastGoodRevision === status.lastGoodRevision) return { status: granted, revisions };
  const { lastGood } = await load(granted);
  if (!lastGood) return refuse(`the Secret of revision ${granted.lastGoodRevision} is gone`);
  const all = [...revisions.all.filter(({ id }) => id !== lastGood.id), lastGood];
  return { status: granted, revisions: { ...revisions, lastGood, all } };
}

/**
 * Has the failed Manifests try again, ahead of the answer to a retry: a rollout that still saw them
 * fail would halt at once. Returns whether any was asked.
 */
export async function retryFailed(scope: FleetScope): Promise<boolean> {
  const { fleet, write } = scope;
  if (!grantsNow(fleet, "retry")) return false;
  const mark = fleetRetryPrefix + digestOfJson(pendingRequestOf(fleet)).slice(-12);
  const failed = scope
    .ownedManifests()
    .filter((it) => healthOfManifest(it) === "failed")
    .filter(({ metadata }) => metadata.annotations?.[reconcileAtAnnotation] !== mark);
  await runAll(failed.map((manifest) => () => write.recheck(manifest, mark)));
  return failed.length > 0;
}

import { createHash } from "node:crypto";
import { bears } from "../../apply/owner.js";
import type { Manifest } from "../manifest/manifest-schema.js";
import type { Fleet } from "./fleet-schema.js";
import { listed } from "./fleet-status.js";
import { selectorMarkOf } from "./members.js";

export const allowAnnotation = "keelson.dev/allow-departures";

/** Why a Fleet rolls nothing out for now. */
export interface DepartureHold {
  reason: string;
  message: string;
}

export interface Membership {
  selected: number;
  /** How many of the selected clusters have a Manifest. */
  staying: number;
  /** The Manifests of clusters that are no longer selected. */
  leaving: readonly Manifest[];
}

/**
 * Holds a Fleet whose departures may be a mistake: no cluster is left, most would lose the set, or
 * one would lose it because the selector changed. The way out names the very Manifests, so it
 * cannot allow a later mistake.
 */
export function departureHold(fleet: Fleet, membership: Membership): DepartureHold | undefined {
  const { selected, staying, leaving } = membership;
  const noMatch = "spec.clusters matches no Secret labelled keelson.dev/cluster in this namespace";
  if (leaving.length === 0) {
    return selected === 0 ? { reason: "NoClusters", message: noMatch } : undefined;
  }
  const uids = leaving.map(({ metadata }) => metadata.uid).sort();
  const token = createHash("sha256").update(uids.join()).digest("hex").slice(0, 12);
  if (fleet.metadata.annotations?.[allowAnnotation] === token) return undefined;
  const wayOut = `nothing is changed until that is corrected, or the Fleet is annotated ${allowAnnotation}=${token}`;
  if (selected === 0) return { reason: "NoClusters", message: `${noMatch}; ${wayOut}` };
  if (fleet.spec.departure === "Orphan") return undefined;
  if (leaving.length > staying) {
    const share = `${leaving.length} of ${leaving.length + staying} clusters`;
    const message = `${share} no longer match spec.clusters and would lose the set; ${wayOut}`;
    return { reason: "TooManyDepartures", message };
  }
  // A cluster that this very selector once matched can only have left by a change to its Secret.
  const mark = selectorMarkOf(fleet);
  if (leaving.every((manifest) => bears(manifest, mark))) return undefined;
  const clusters = listed(leaving.map(({ spec }) => spec.cluster?.secret ?? "").sort());
  const message = `spec.clusters has changed, and ${clusters} would lose the set; ${wayOut}`;
  return { reason: "SelectorChanged", message };
}

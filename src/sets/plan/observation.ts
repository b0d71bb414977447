import { listLive, type LiveState } from "../../apply/live/live-state.js";
import type { Run } from "../../apply/run.js";
import type { ObjectRef } from "../../objects/identity.js";
import { readInventory, type Stored } from "../inventory/inventory-secret.js";
import { awaitUnlocked } from "../inventory/lock.js";
import type { SetIdentity } from "../set-identity.js";
import type { DesiredSet } from "./input.js";

/** A set as the cluster has it. */
export interface Observation {
  stored: Stored | undefined;
  /** The members' metadata, by id. */
  seen: Map<string, LiveState>;
}

/**
 * Reads the inventory and lists the members' kinds. Given an input that is under way, it lists by
 * whichever of the two names the kinds first, which saves a round trip or overlaps the parsing.
 */
export async function observeSet(
  run: Run,
  set: SetIdentity,
  input?: Promise<DesiredSet>,
): Promise<Observation> {
  const reading = readInventory(run, set);
  const sources = [reading.then(membersOf), ...(input ? [input.then(servedAmong)] : [])];
  const looking = Promise.race(sources).then((refs) => listLive(run, refs, set.labels));
  const [stored, seen] = await Promise.all([reading, looking]);
  return { stored, seen };
}

/** The observation if no run held the set's lock, else a new one after waiting for that run. */
export async function onceUnlocked(
  run: Run,
  set: SetIdentity,
  observation: Observation,
): Promise<Observation> {
  if (!observation.stored?.lock) return observation;
  const stored = await awaitUnlocked(run, set, observation.stored);
  return { stored, seen: await listLive(run, membersOf(stored), set.labels) };
}

function membersOf(stored: Stored | undefined): ObjectRef[] {
  return [...(stored?.inventory.members.values() ?? [])].map(({ ref }) => ref);
}

function servedAmong({ members }: DesiredSet): ObjectRef[] {
  return members.filter(({ served }) => served).map(({ ref }) => ref);
}

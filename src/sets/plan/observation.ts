// Reads a set's inventory, and lists the live metadata of its members.
import { listLive, type LiveState } from "../../apply/live/live-state.js";
import type { Run } from "../../apply/run.js";
import type { ObjectRef } from "../../objects/identity.js";
import { readInventory, type Stored } from "../inventory/inventory-secret.js";
import { refsOf } from "../inventory/inventory.js";
import { awaitUnlocked } from "../inventory/lock.js";
import type { SetIdentity } from "../set-identity.js";
import type { DesiredSet } from "./input.js";

export interface Observation {
  stored: Stored | undefined;
  seen: Map<string, LiveState>;
}

/**
 * Lists the kinds of the inventory or of `input`, whichever is read first. That saves a round trip,
 * or overlaps the parsing.
 */
export async function observeSet(
  run: Run,
  set: SetIdentity,
  input?: Promise<DesiredSet>,
): Promise<Observation> {
  const reading = readInventory(run, set);
  const sources = [reading.then(membersOf), ...(input ? [input.then(servedAmong)] : [])];
  const listing = Promise.race(sources).then((refs) => listLive(run, refs, set.labels));
  const [stored, seen] = await Promise.all([reading, listing]);
  return { stored, seen };
}

/** If another run holds the set's lock, waits for it and observes again. */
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
  return refsOf(stored?.inventory.members.values() ?? []);
}

function servedAmong({ members }: DesiredSet): ObjectRef[] {
  return refsOf(members.filter(({ served }) => served));
}

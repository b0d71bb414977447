// Reads what a plan starts from: the inventory, once no other run holds it, and the live members.
import { readerSkipping, type AppliedDocument } from "../../apply/input/unparsed.js";
import { listLive, type LiveState } from "../../apply/live/live-state.js";
import type { Run } from "../../apply/run.js";
import { interruptible } from "../../async/interruption.js";
import { within } from "../../async/timers.js";
import type { DocumentReader } from "../../manifests/read.js";
import type { ObjectRef } from "../../objects/identity.js";
import { HistoryReader } from "../history/history-reader.js";
import type { Stored } from "../inventory/inventory-secret.js";
import { refsOf, type Member } from "../inventory/inventory.js";
import { awaitUnlocked } from "../inventory/lock.js";
import type { ReconcileHooks } from "../reconcile-hooks.js";
import type { SetIdentity } from "../set-identity.js";
import type { DesiredSet } from "./input.js";

export interface Observation {
  stored: Stored | undefined;
  seen: Map<string, LiveState>;
  reader: HistoryReader;
}

/** A preview does not wait for the lock. */
export function historyReaderOf(
  run: Run,
  set: SetIdentity,
  inventory: Promise<Stored | undefined>,
  { isPreview, reconcile }: { isPreview?: boolean; reconcile?: ReconcileHooks },
): HistoryReader {
  const stored = inventory.then((it) => (isPreview ? it : awaitUnlocked(run, set, it)));
  stored.catch(() => undefined);
  return new HistoryReader(run, set, stored, reconcile);
}

/** A cluster that does not answer delays an error in the input by no more than this. */
const inventoryWait = 1000;

/** Leaves unparsed the documents that the inventory's members came from. */
export async function documentReaderOf(
  { owner, signal }: Run,
  { namespace, labels }: SetIdentity,
  inventory: Promise<Stored | undefined> = Promise.resolve(undefined),
): Promise<DocumentReader> {
  const stored = await within(inventoryWait, signal, (limit) =>
    interruptible(inventory, [limit]),
  ).catch(() => undefined);
  const isApplied = (it: Member): it is Member & AppliedDocument =>
    !!it.textDigest && !!it.digest && !it.left;
  const applied = [...(stored?.inventory.members.values() ?? [])].filter(isApplied);
  return readerSkipping(applied, [owner.field, namespace, labels]);
}

/**
 * Lists the kinds of the inventory or of `input`, whichever is read first. That saves a round trip,
 * or overlaps the parsing.
 */
export async function observeSet(
  run: Run,
  set: SetIdentity,
  inventory: Promise<Stored | undefined>,
  reader: HistoryReader,
  input?: Promise<DesiredSet>,
): Promise<Observation> {
  const served = input?.then(({ members }) => refsOf(members.filter((it) => it.served)));
  const first = Promise.race([inventory.then(membersOf), ...(served ? [served] : [])]);
  const listing = first.then((refs) => listLive(run, refs, set.labels));
  const [read, stored, seen] = await Promise.all([inventory, reader.stored, listing]);
  // The run that held the lock has changed the members since they were listed.
  const relisted = read !== stored && (await listLive(run, membersOf(stored), set.labels));
  return { stored, seen: relisted || seen, reader };
}

function membersOf(stored: Stored | undefined): ObjectRef[] {
  return refsOf(stored?.inventory.members.values() ?? []);
}

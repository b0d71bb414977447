// A set's lock: a lease in the annotations of its inventory Secret, renewed while a run writes.
import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { isStale } from "../../apply/refusals.js";
import { deleteExactly } from "../../apply/requests.js";
import { hasTimedOut, type Run } from "../../apply/run.js";
import { sleep, within } from "../../async/timers.js";
import { ApiError } from "../../client/api-error.js";
import { hasCode, KeelsonError } from "../../objects/errors.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { SetIdentity } from "../set-identity.js";
import {
  holderOf,
  lockAnnotations,
  readInventory,
  secretFor,
  type InventoryVersion,
  type Stored,
} from "./inventory-secret.js";
import type { Inventory } from "./inventory.js";

const renewEvery = 2000;
/** A holder that could not renew for this long stops, well before anyone takes its lock. */
const giveUpAfter = 11_000;
const expiresAfter = 14_000;
const unlockTimeoutAfterAbort = 5000;

/** By this machine's clock, so only for display. */
export function isLocked({ lock }: Stored): boolean {
  return !!lock && Date.parse(lock.renewed) + expiresAfter > Date.now();
}

/** Waits until the lock is released or has expired, and returns the inventory as it is then. */
export async function awaitUnlocked(
  run: Run,
  set: SetIdentity,
  stored: Stored | undefined,
): Promise<Stored | undefined> {
  let since = Date.now();
  let announced: string | undefined;
  while (stored?.lock) {
    const { id, holder, renewed } = stored.lock;
    // Clocks may disagree, so a lock that is old by its date is still watched for one renewal.
    const byDate = Math.max(Date.parse(renewed) + expiresAfter, since + renewEvery * 1.5);
    if (Date.now() >= Math.min(since + expiresAfter, byDate || Infinity)) break;

    const message = `the set ${set.namespace}/${set.name} is locked by ${holder}`;
    if (announced !== id) run.emit({ type: "waiting", message: `${message}; waiting for it` });
    announced = id;
    try {
      await sleep(250, run.signal);
      const secret = await metadataOf(run, set, run.signal);
      if (secret && holderOf(secret)?.renewed === renewed) continue;
      stored = await readInventory(run, set);
    } catch (cause) {
      if (!hasTimedOut(run)) throw cause;
      throw new KeelsonError("Locked", `timed out: ${message}`, { cause });
    }
    since = Date.now();
  }
  return stored;
}

function metadataOf(
  run: Run,
  set: SetIdentity,
  signal: AbortSignal,
): Promise<KubeObject | undefined> {
  return run.client.find(set.inventory, { ...set.inventory, metadataOnly: true, signal });
}

/**
 * Every write to the inventory is a compare-and-swap, so a holder that lost the lock cannot store
 * anything. The holder halts its run once it finds that out, or cannot renew in time.
 */
export class Lock {
  readonly #run: Run;
  readonly #set: SetIdentity;
  readonly #id = randomUUID();
  readonly #inventory: () => Inventory;
  #version: InventoryVersion | undefined;
  #writes: Promise<unknown> = Promise.resolve();
  #nextSave: Promise<boolean> | undefined;
  #renewal: NodeJS.Timeout | undefined;
  #expiry: NodeJS.Timeout | undefined;
  #held = false;

  /** `version` is of the Secret that the run read. `inventory` is called at each write. */
  constructor(
    run: Run,
    set: SetIdentity,
    version: InventoryVersion | undefined,
    inventory: () => Inventory,
  ) {
    this.#run = run;
    this.#set = set;
    this.#version = version;
    this.#inventory = inventory;
  }

  /** Locks and stores the inventory in one write. False if the Secret has changed since it was read. */
  acquire(): Promise<boolean> {
    this.#held = true;
    return this.#write(this.#run.writeSignal);
  }

  /** Stores the inventory as it is now, or later. Concurrent calls share one write. */
  async save(): Promise<void> {
    this.#nextSave ??= this.#writes.then(() => {
      this.#nextSave = undefined;
      return this.#write(this.#run.writeSignal);
    });
    if (!(await this.#nextSave)) throw this.#lost();
  }

  /** Stores the inventory and unlocks, even when the run has been stopped. */
  async #release(): Promise<void> {
    if (!this.#held) return;
    this.#stopRenewing();
    const { signal, writeSignal } = this.#run;
    const deadline = signal.aborted ? AbortSignal.timeout(unlockTimeoutAfterAbort) : writeSignal;
    if (!(await this.#write(deadline))) throw this.#lost();
  }

  /** Locks, stores and unlocks. False as for `acquire`. */
  async saveOnce(): Promise<boolean> {
    const isLocked = await this.acquire();
    if (isLocked) await this.#release();
    return isLocked;
  }

  async whileHeld(body: () => Promise<void>): Promise<void> {
    await body().catch(async (error: unknown) => {
      // The first error is the one to report; a lock that cannot be released expires.
      await this.#release().catch(() => {});
      throw error;
    });
    await this.#release();
  }

  async deleteInventory(): Promise<void> {
    this.#stopRenewing();
    await this.#writes;
    const current = await metadataOf(this.#run, this.#set, this.#run.writeSignal);
    if (current && holderOf(current)?.id !== this.#id) throw this.#lost();
    if (current) await deleteExactly(this.#run, current);
  }

  #stopRenewing(): void {
    this.#held = false;
    clearTimeout(this.#renewal);
    clearTimeout(this.#expiry);
  }

  /** Writes one at a time. False when someone else has the inventory. */
  #write(signal: AbortSignal, isRenewal = false): Promise<boolean> {
    const write = this.#writes.then(() => this.#swap(signal, isRenewal));
    this.#writes = write.catch(() => {});
    return write;
  }

  async #swap(signal: AbortSignal, isRenewal: boolean): Promise<boolean> {
    const secretUid = this.#version?.uid;
    const content = isRenewal
      ? undefined
      : secretFor(this.#set, { ...this.#inventory(), secretUid });
    for (;;) {
      const sent = performance.now();
      try {
        this.#version = (await this.#send(content, signal)).metadata;
        if (this.#held) this.#extendFrom(sent);
        return true;
      } catch (error) {
        const vanished = this.#version !== undefined && hasCode(error, "NotFound");
        if (!(error instanceof ApiError) || !(vanished || isStale(error))) throw error;
        // Our own write may have lost its response, or someone may only have labelled the Secret.
        const current = await metadataOf(this.#run, this.#set, signal);
        if (!current || holderOf(current)?.id !== this.#id) return !this.#held && error.afterRetry;
        this.#version = current.metadata;
      }
    }
  }

  #send(content: KubeObject | undefined, signal: AbortSignal): Promise<KubeObject> {
    const { client, owner } = this.#run;
    const { inventory } = this.#set;
    const holder = `${hostname()} (process ${process.pid})`;
    const record = this.#held
      ? { id: this.#id, holder, renewed: new Date().toISOString() }
      : undefined;
    const metadata = {
      ...content?.metadata,
      annotations: { ...content?.metadata.annotations, ...lockAnnotations(record) },
      // No stored object has version 1, so that an apply with it can only create.
      resourceVersion: this.#version?.resourceVersion ?? "1",
    };
    const options = { fieldManager: owner.field, metadataOnly: true, urgent: true, signal };
    return this.#version
      ? client.patch(inventory, { ...inventory, ...options, patch: { ...content, metadata } })
      : client.apply({ ...content, metadata }, options);
  }

  #extendFrom(sent: number): void {
    const left = giveUpAfter - (performance.now() - sent);
    clearTimeout(this.#expiry);
    this.#expiry = setTimeout(
      () => this.#run.halt(this.#lost("the server did not confirm it in time")),
      left,
    );
    this.#renewSoon();
  }

  #renewSoon(): void {
    const renew = async (): Promise<void> => {
      // A request that stalls is given up early enough for another to succeed.
      const ours = await within(renewEvery * 2, this.#run.writeSignal, (signal) =>
        this.#write(signal, true),
      ).catch(() => undefined);
      if (!this.#held) return;
      if (ours === false) this.#run.halt(this.#lost());
      else if (ours === undefined && !this.#run.writeSignal.aborted) this.#renewSoon();
    };
    clearTimeout(this.#renewal);
    this.#renewal = setTimeout(() => void renew(), renewEvery);
  }

  #lost(how = "another run took it"): KeelsonError {
    const message = `the run lost the set's lock, as ${how}, and stopped; run it again`;
    return new KeelsonError("Locked", message);
  }
}

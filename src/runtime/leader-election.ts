// Elects a leader through a Lease, and stops the leader's work when the Lease is lost.
import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { onInterruption } from "../async/interruption.js";
import { sleep, within } from "../async/timers.js";
import type { KubeClient } from "../client/kube-client.js";
import { longestDuration, longestDurationText } from "../objects/duration.js";
import { hasCode, KeelsonError } from "../objects/errors.js";
import { Lease } from "./lease.js";

/** An event of an election. Later releases may add types. */
export type LeaderEvent =
  | { type: "waiting"; holder: string }
  | { type: "leading" | "lost" | "released" }
  | { type: "error"; error: unknown };

/** Which Lease to compete for. */
export interface LeaderOptions {
  /** The Lease's namespace. */
  namespace: string;
  /** The Lease's name. */
  name: string;
  /** This candidate, unlike any other. By default the host's name and a random part. */
  identity?: string;
  /** Ends the candidacy, or the leadership. */
  signal: AbortSignal;
  /** Milliseconds that standbys wait for a silent leader. By default 15 seconds; at least one. */
  leaseDuration?: number;
  /** Called with each event, and with each error that is retried. Must not throw. */
  onEvent?(this: void, event: LeaderEvent): void;
}

interface Election {
  lease: Lease;
  identity: string;
  /** How long a leader goes on without a renewal. The rest of the term is for it to stop in. */
  renewDeadline: number;
  retryPeriod: number;
  emit(this: void, event: LeaderEvent): void;
}

/**
 * Waits for a Lease, then runs `lead` while renewing it.
 *
 * The signal given to `lead` fires with the caller's, or once two thirds of the term have passed
 * without a renewal; `lead` must then stop within the last third. The Lease is released only after
 * `lead` has ended. Rejects with `Locked` if the Lease was lost. There is no fencing: a process
 * that was frozen can still have a request on its way.
 */
export async function runAsLeader(
  client: KubeClient,
  options: LeaderOptions,
  lead: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const { namespace, name, signal, leaseDuration: duration = 15_000 } = options;
  const { identity = `${hostname()}_${randomUUID()}`, onEvent: emit = () => undefined } = options;
  // An empty holder marks a free Lease, and a Lease counts in whole seconds.
  if (!identity || !(duration >= 1000 && duration <= longestDuration)) {
    const needs = `an identity that is not empty, and a leaseDuration from 1s to ${longestDurationText}`;
    throw new KeelsonError("InvalidInput", `the election for ${namespace}/${name} needs ${needs}`);
  }
  const lease = new Lease(client, { namespace, name, identity, duration });
  const [renewDeadline, retryPeriod] = [duration / 1.5, duration / 7.5];
  const election = { lease, identity, emit, renewDeadline, retryPeriod };

  const won = await acquire(election, signal);
  if (won === undefined) return;
  emit({ type: "leading" });

  const leadership = new AbortController();
  const renewal = new AbortController();
  const leaseLost = new AbortController();
  const unlink = onInterruption([signal], () =>
    leadership.abort(new SteppingDown(leaseLost.signal, signal.reason)),
  );
  const loss = renew(election, won, renewal.signal).then((why) => {
    if (why === undefined) return undefined;
    const error = new KeelsonError("Locked", `lost the Lease ${namespace}/${name}: ${why}`);
    leadership.abort(error);
    leaseLost.abort(error);
    emit({ type: "lost" });
    return error;
  });
  const [led] = await Promise.allSettled([(async () => lead(leadership.signal))()]);
  unlink();
  renewal.abort();
  const lost = await loss;
  if (lost) throw lost;
  await release(election);
  if (led.status === "rejected") throw led.reason;
}

/** Returns when the Lease's term began, or undefined if the signal fired first. */
async function acquire(election: Election, signal: AbortSignal): Promise<number | undefined> {
  const { lease, identity, renewDeadline, retryPeriod, emit } = election;
  let known: string | undefined;
  while (!signal.aborted) {
    const asked = performance.now();
    try {
      const holder = await within(renewDeadline / 2, signal, (limit) =>
        lease.acquireOrRenew(limit),
      );
      if (holder === identity) return asked;
      if (holder !== known) emit({ type: "waiting", holder: (known = holder) });
    } catch (error) {
      if (signal.aborted) {
        // The aborted write may have acquired the Lease.
        await release(election);
        break;
      }
      if (hasCode(error, "Aborted")) throw error;
      // An error on the first attempt means misconfiguration. Later, the server may be restarting.
      const isRetryable = error instanceof KeelsonError && error.retryable;
      if (known === undefined && !isRetryable && !hasCode(error, "Conflict")) throw error;
      if (!hasCode(error, "Conflict")) emit({ type: "error", error });
    }
    await sleep(retryPeriod * (0.5 + Math.random() / 2), signal).catch(() => undefined);
  }
  return undefined;
}

/** Renews until the signal fires, or returns why the Lease is lost. */
async function renew(
  { lease, identity, renewDeadline, retryPeriod, emit }: Election,
  won: number,
  signal: AbortSignal,
): Promise<string | undefined> {
  // A term counts from before the request was sent, so it ends before any standby thinks it has.
  let renewed = won;
  const left = (): number => Math.max(0, Math.floor(renewed + renewDeadline - performance.now()));
  for (;;) {
    await sleep(Math.min(retryPeriod, left()), signal).catch(() => undefined);
    if (signal.aborted) return undefined;
    if (left() === 0) return "it could not be renewed in time";
    const asked = performance.now();
    try {
      const limit = Math.min(left(), renewDeadline / 2);
      const holder = await within(limit, signal, (bound) => lease.acquireOrRenew(bound));
      if (holder !== identity) return `${holder} holds it now`;
      renewed = asked;
    } catch (error) {
      if (!signal.aborted) emit({ type: "error", error });
    }
  }
}

async function release({ lease, renewDeadline, emit }: Election): Promise<void> {
  try {
    const held = await within(renewDeadline / 2, undefined, (limit) => lease.release(limit));
    if (held) emit({ type: "released" });
  } catch (error) {
    emit({ type: "error", error });
  }
}

/** The abort reason of a leader asked to stop. `lost` fires if it then loses the Lease as well. */
export class SteppingDown extends KeelsonError {
  constructor(
    readonly lost: AbortSignal,
    cause: unknown,
  ) {
    super("Aborted", "the leader is stepping down", { cause });
  }
}

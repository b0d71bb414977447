import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { onInterruption } from "../async/interruption.js";
import { sleep, within } from "../async/timers.js";
import type { KubeClient } from "../client/kube-client.js";
import { longestDuration } from "../objects/duration.js";
import { hasCode, KeelsonError } from "../objects/errors.js";
import { Lease } from "./lease.js";
import { SteppingDown } from "./stepping-down.js";

/** A turn in an election. Later releases may add types. */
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
  /** Hears each turn, and each error that is outlasted. It must not throw. */
  onEvent?(this: void, event: LeaderEvent): void;
}

interface Election {
  lease: Lease;
  identity: string;
  /** How long a leader goes on without a renewal. The rest of the term is for it to stop in. */
  patience: number;
  period: number;
  tell(this: void, event: LeaderEvent): void;
}

/**
 * Waits for a Lease, then runs `lead` while renewing it.
 *
 * The signal given to `lead` fires with the caller's, or once two thirds of the term have passed
 * without a renewal; `lead` must then stop within the last third. The Lease is released only after
 * `lead` has ended. Rejects with `Locked` if the Lease was lost. A Lease is no fence: a process
 * that was frozen can still have a request on its way.
 */
export async function runAsLeader(
  client: KubeClient,
  options: LeaderOptions,
  lead: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const { namespace, name, signal, leaseDuration: duration = 15_000 } = options;
  const { identity = `${hostname()}_${randomUUID()}`, onEvent: tell = () => undefined } = options;
  // An empty holder marks a free Lease, and a Lease counts in whole seconds.
  if (!identity || !(duration >= 1000 && duration <= longestDuration)) {
    const needs = "an identity that is not empty, and a leaseDuration from 1s to 596h";
    throw new KeelsonError("InvalidInput", `the election for ${namespace}/${name} needs ${needs}`);
  }
  const lease = new Lease(client, { namespace, name, identity, duration });
  const election = { lease, identity, tell, patience: duration / 1.5, period: duration / 7.5 };

  const won = await campaign(election, signal);
  if (won === undefined) return;
  tell({ type: "leading" });

  const leadership = new AbortController();
  const renewal = new AbortController();
  const tenure = new AbortController();
  const unlink = onInterruption([signal], () =>
    leadership.abort(new SteppingDown(tenure.signal, signal.reason)),
  );
  const loss = renew(election, won, renewal.signal).then((why) => {
    if (why === undefined) return undefined;
    const error = new KeelsonError("Locked", `lost the Lease ${namespace}/${name}: ${why}`);
    leadership.abort(error);
    tenure.abort(error);
    tell({ type: "lost" });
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

/** The moment from which the won term counts; undefined if the signal fired first. */
async function campaign(election: Election, signal: AbortSignal): Promise<number | undefined> {
  const { lease, identity, patience, period, tell } = election;
  let known: string | undefined;
  while (!signal.aborted) {
    const asked = performance.now();
    try {
      const holder = await within(patience / 2, signal, (limit) => lease.claim(limit));
      if (holder === identity) return asked;
      if (holder !== known) tell({ type: "waiting", holder: (known = holder) });
    } catch (error) {
      if (signal.aborted) {
        // The claim that was cut short may have been stored.
        await release(election);
        break;
      }
      if (hasCode(error, "Aborted")) throw error;
      // Refused from the start, it is set up wrongly. Refused later, the server may be restarting.
      const mayPass = error instanceof KeelsonError && error.retryable;
      if (known === undefined && !mayPass && !hasCode(error, "Conflict")) throw error;
      if (!hasCode(error, "Conflict")) tell({ type: "error", error });
    }
    await sleep(period * (0.5 + Math.random() / 2), signal).catch(() => undefined);
  }
  return undefined;
}

/** Renews until the signal fires, or returns why the Lease is lost. */
async function renew(
  { lease, identity, patience, period, tell }: Election,
  won: number,
  signal: AbortSignal,
): Promise<string | undefined> {
  // A term counts from before its request was sent, which no standby's count can precede.
  let renewed = won;
  const left = (): number => Math.max(0, Math.floor(renewed + patience - performance.now()));
  for (;;) {
    await sleep(Math.min(period, left()), signal).catch(() => undefined);
    if (signal.aborted) return undefined;
    if (left() === 0) return "it could not be renewed in time";
    const asked = performance.now();
    try {
      const limit = Math.min(left(), patience / 2);
      const holder = await within(limit, signal, (bound) => lease.claim(bound));
      if (holder !== identity) return `${holder} holds it now`;
      renewed = asked;
    } catch (error) {
      if (!signal.aborted) tell({ type: "error", error });
    }
  }
}

async function release({ lease, patience, tell }: Election): Promise<void> {
  try {
    const held = await within(patience / 2, undefined, (limit) => lease.release(limit));
    if (held) tell({ type: "released" });
  } catch (error) {
    tell({ type: "error", error });
  }
}

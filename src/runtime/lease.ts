import type { LeaseSpec } from "kubernetes-types/coordination/v1.js";
import type { KubeClient } from "../client/kube-client.js";
import { hasCode } from "../objects/errors.js";
import type { ObjectOf } from "../objects/scheme.js";

/** Who wants which Lease, and for how many milliseconds at a time. */
export interface Candidacy {
  namespace: string;
  name: string;
  identity: string;
  duration: number;
}

/**
 * One candidate's view of a Lease. Clocks need not agree: another's term runs from when this
 * process last saw the Lease change, never from the times written in it.
 */
export class Lease {
  readonly #client: KubeClient;
  readonly #candidacy: Candidacy;
  #rival: { identity: string; record: string; expires: number } | undefined;

  constructor(client: KubeClient, candidacy: Candidacy) {
    this.#client = client;
    this.#candidacy = candidacy;
  }

  /** Takes or renews the Lease if it may, and returns who holds it. A lost race throws `Conflict`. */
  async claim(signal: AbortSignal): Promise<string> {
    const { namespace, name, identity, duration } = this.#candidacy;
    const live = await this.#client.find("Lease", { namespace, name, signal });
    // The holder of a Lease that was deleted still counts on its term.
    if (live) this.#observe(live);
    if (this.#rival && performance.now() < this.#rival.expires) return this.#rival.identity;

    const now = microTime();
    const renewing = live?.spec?.holderIdentity === identity;
    const leaseTransitions = live ? (live.spec?.leaseTransitions ?? 0) + 1 : 0;
    const spec: LeaseSpec = {
      ...live?.spec,
      ...(renewing ? {} : { holderIdentity: identity, acquireTime: now, leaseTransitions }),
      leaseDurationSeconds: Math.ceil(duration / 1000),
      renewTime: now,
    };
    if (live) await this.#client.replace({ ...live, spec }, { signal });
    else
      await this.#client.create({ kind: "Lease", metadata: { namespace, name }, spec }, { signal });
    return identity;
  }

  /** Empties the Lease, so that a standby need not wait out the term. False if it was not ours. */
  async release(signal: AbortSignal): Promise<boolean> {
    const { namespace, name, identity } = this.#candidacy;
    const live = await this.#client.find("Lease", { namespace, name, signal });
    if (live?.spec?.holderIdentity !== identity) return false;
    const spec = { ...live.spec, holderIdentity: "", leaseDurationSeconds: 1 };
    try {
      await this.#client.replace({ ...live, spec }, { signal });
      return true;
    } catch (error) {
      // A renewal that was cut short can still land in between.
      if (hasCode(error, "Conflict")) return this.release(signal);
      throw error;
    }
  }

  #observe({ spec }: ObjectOf<"Lease">): void {
    const identity = spec?.holderIdentity;
    // Not the resourceVersion: a label that someone edits is no sign of the holder's life.
    const record = JSON.stringify(spec);
    if (!identity || identity === this.#candidacy.identity) this.#rival = undefined;
    else if (this.#rival?.record !== record) {
      const term = (spec.leaseDurationSeconds ?? 0) * 1000 || this.#candidacy.duration;
      this.#rival = { identity, record, expires: performance.now() + term };
    }
  }
}

/** The server accepts exactly six decimals. */
function microTime(): string {
  return new Date().toISOString().replace("Z", "000Z");
}

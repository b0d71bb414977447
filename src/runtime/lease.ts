// Acquires, renews and releases a Lease for one candidate. Clocks need not agree: another holder's
// term runs from when this process last saw the Lease change, never from the times in the Lease.
import type { KubeClient } from "../client/kube-client.js";
import type { LeaseSpec } from "../kubernetes/index.js";
import { hasCode } from "../objects/errors.js";
import type { ObjectOf } from "../objects/scheme.js";

/** Who wants which Lease, and for how many milliseconds at a time. */
interface Candidacy {
  namespace: string;
  name: string;
  identity: string;
  duration: number;
}

export class Lease {
  readonly #client: KubeClient;
  readonly #candidacy: Candidacy;
  #other: { identity: string; record: string; expires: number } | undefined;

  constructor(client: KubeClient, candidacy: Candidacy) {
    this.#client = client;
    this.#candidacy = candidacy;
  }

  /** Returns the holder. A lost race throws `Conflict`. */
  async acquireOrRenew(signal: AbortSignal): Promise<string> {
    const { namespace, name, identity, duration } = this.#candidacy;
    const live = await this.#client.find("Lease", { namespace, name, signal });
    // If the Lease was deleted, its last holder's term still runs.
    if (live) this.#observe(live);
    if (this.#other && performance.now() < this.#other.expires) return this.#other.identity;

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
      // An aborted renewal can still be stored between the read and the write.
      if (hasCode(error, "Conflict")) return this.release(signal);
      throw error;
    }
  }

  #observe({ spec }: ObjectOf<"Lease">): void {
    const identity = spec?.holderIdentity;
    // Not the resourceVersion: an edited label does not show that the holder is alive.
    const record = JSON.stringify(spec);
    if (!identity || identity === this.#candidacy.identity) this.#other = undefined;
    else if (this.#other?.record !== record) {
      const term = (spec.leaseDurationSeconds ?? 0) * 1000 || this.#candidacy.duration;
      this.#other = { identity, record, expires: performance.now() + term };
    }
  }
}

/** The server accepts exactly six decimals. */
function microTime(): string {
  return new Date().toISOString().replace("Z", "000Z");
}

import type { KubeClient } from "../../client/kube-client.js";
import { KeelsonError } from "../../objects/errors.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import { keyOf, parseKey } from "../../runtime/key.js";
import type { Claim } from "../../sets/options.js";

export interface Claiming {
  adopt: boolean | undefined;
  /** Whether the set is on another cluster than the resource. */
  remote: boolean;
  /** Hears of the claimant on record, when that is another. */
  onRival(this: void, claimant: string): void;
  /** Hears that the resource has a newer spec than the one in hand. */
  onSuperseded(this: void): void;
  signal: AbortSignal;
}

export function claimantOf(resource: ObjectHead): string {
  return `${resource.kind} ${keyOf(resource)}`;
}

/**
 * A resource's claim to its set. A rival that is not on this hub may be gone, or may be on another,
 * where each would prune the other's members. So taking over from one needs `adopt`.
 */
export function claimOf(
  hub: KubeClient,
  resource: ObjectHead,
  { adopt, remote, onRival, onSuperseded, signal }: Claiming,
): Claim {
  const { apiVersion, kind } = resource;
  return {
    name: claimantOf(resource),
    details: { apiVersion, remote: remote || undefined },
    async hasLapsed(recorded) {
      onRival(recorded);
      const [rivalKind, key = ""] = recorded.split(" ");
      const query = { ...parseKey(key), metadataOnly: true, signal };
      if (rivalKind === kind && (await hub.find({ apiVersion, kind }, query))) return false;
      if (adopt) return true;
      const message = `the set was last kept by ${recorded}, which may be on another hub; if it is gone, set adopt`;
      throw new KeelsonError("Conflict", message);
    },
    // While the number of shards changes, two controllers keep a set. The one whose cache lags
    // would take the other's newer revision for drift, and undo it.
    async confirm() {
      const { name, namespace, uid, generation } = resource.metadata;
      const query = { name, namespace, metadataOnly: true, signal };
      const live = await hub.find({ apiVersion, kind }, query);
      if (live?.metadata.uid === uid && live?.metadata.generation === generation) return;
      onSuperseded();
      throw new KeelsonError("Conflict", `${claimantOf(resource)} has changed meanwhile`);
    },
  };
}

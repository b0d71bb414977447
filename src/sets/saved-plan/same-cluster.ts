// Tells whether a plan is applied to the cluster that it was made for, whatever its context is called.
import { getLive } from "../../apply/live/live-state.js";
import { unlessOutage } from "../../apply/refusals.js";
import type { Run } from "../../apply/run.js";
import type { SetIdentity } from "../set-identity.js";
import { staleError } from "./stale-plan.js";

/** The UIDs that the user may read, and a digest of the server's URL and certificate authority. */
export interface ClusterFingerprint {
  kubeSystem?: string;
  namespace?: string;
  inventory?: string;
  endpoint: string;
}

export async function fingerprintCluster(run: Run, set: SetIdentity): Promise<ClusterFingerprint> {
  const { discovery } = run.client;
  const kubeSystem = await discovery.kubeSystemUid(run.signal).catch(unlessOutage);
  const refs = [{ apiVersion: "v1", kind: "Namespace", name: set.namespace }, set.inventory];
  const [namespace, inventory] = await run.map(refs, async (ref) => {
    return (await getLive(run, ref, true).catch(unlessOutage))?.metadata.uid;
  });
  return { kubeSystem, namespace, inventory, endpoint: discovery.transport.endpointDigest };
}

/** Two users may have other rights and reach it by other URLs, so the best evidence that both have counts. */
export async function refuseOtherCluster(
  run: Run,
  set: SetIdentity,
  then: ClusterFingerprint,
): Promise<void> {
  const now = await fingerprintCluster(run, set);
  const keys = ["kubeSystem", "namespace", "inventory"] as const;
  const best = keys.find((key) => then[key] && now[key]) ?? "endpoint";
  if (then[best] === now[best]) return;
  const what =
    best === "endpoint" ? "a server with another URL or certificate authority" : "another cluster";
  throw staleError([{ message: `it was made for ${what}; is this the right context?` }]);
}

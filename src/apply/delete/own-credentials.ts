// The guard that keeps what the run's own ServiceAccount token is valid for.
import { textAt } from "../../health/conditions.js";
import { isNamespace, isSecret, isWorkload } from "../../objects/kinds.js";
import type { Ordered } from "../input/order.js";
import { getLive } from "../live/live-state.js";
import { unlessOutage } from "../refusals.js";
import { lockout } from "./own-rights.js";
import type { Guard } from "./plan-deletes.js";

/** The token names its account, and the Secret or Pod that it is bound to. It ends with either. */
export const backsOwnToken: Guard<Ordered> = async (live, _, { run, graph }) => {
  const { name, namespace, uid = "", deletionTimestamp } = live.metadata;
  const claims = await graph.remember("token", () => run.client.tokenClaims(run.signal));
  const bound = (...path: string[]): string | undefined => textAt(claims, "kubernetes.io", ...path);
  const legacy = (key: string): string | undefined =>
    textAt(claims, `kubernetes.io/serviceaccount/${key}`);
  const home = bound("namespace") ?? legacy("namespace");
  if (deletionTimestamp || !home || home !== (isNamespace(live) ? name : namespace)) return;

  const ownsPod = async (pod: string | undefined): Promise<boolean> => {
    const ref = { apiVersion: "v1", kind: "Pod", namespace, name: pod ?? "" };
    const found = pod && (await getLive(run, ref, true).catch(unlessOutage));
    return !!found && (await graph.ancestorsOf(found, unlessOutage)).has(uid);
  };
  const isBacking =
    isNamespace(live) ||
    ["serviceaccount", "secret", "pod"].some((it) => bound(it, "uid") === uid) ||
    legacy("service-account.uid") === uid ||
    (isSecret(live) && legacy("secret.name") === name) ||
    (isWorkload(live) && (await ownsPod(bound("pod", "name"))));
  return isBacking ? lockout("the token that this run logs in with would end with it") : undefined;
};

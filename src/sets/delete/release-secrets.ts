// Finds the Secrets of the Helm release that a set took over. They hold its earliest history.
import { unlessOutage } from "../../apply/refusals.js";
import type { Run } from "../../apply/run.js";
import { secretKind } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { SetIdentity } from "../set-identity.js";

/** Only those that the takeover relabelled: any other is Helm's again. */
export async function listReleaseSecrets(run: Run, set: SetIdentity): Promise<KubeObject[]> {
  const list = await run.client
    .list(secretKind, {
      namespace: set.namespace,
      labelSelector: `owner=keelson,name=${set.name}`,
      fieldSelector: "type=helm.sh/release.v1",
      metadataOnly: true,
      signal: run.signal,
    })
    .catch(unlessOutage);
  return list?.items ?? [];
}

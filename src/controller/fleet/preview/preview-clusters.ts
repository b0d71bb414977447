// Reaches a Fleet's clusters through their kubeconfig Secrets, and plans each one's Manifest.
import { defaultTimeout } from "../../../apply/options.js";
import { within } from "../../../async/timers.js";
import { readKubeconfigSecret } from "../../../cluster/cluster-pool.js";
import { Cluster } from "../../../cluster/cluster.js";
import {
  everyCluster,
  rollOut,
  type ClusterJob,
  type ClusterResult,
  type FleetEvent,
} from "../../../fleet/rollout.js";
import { maskQuoted } from "../../../masking/text-masking.js";
import type { Plan } from "../../../objects/change-set.js";
import type { ObjectOf } from "../../../objects/scheme.js";
import type { Manifest } from "../../manifest/manifest-schema.js";
import { Relations } from "../../manifest/relations.js";
import { previewCluster, type ClusterPreview, type PreviewContext } from "./preview-cluster.js";
import type { PreviewHub } from "./preview-hub.js";
import { maskedError } from "./preview-masking.js";

export interface PreviewOptions {
  allowExec?: readonly string[];
  /** For each cluster. */
  timeout?: number;
  signal: AbortSignal;
  onWarning?: (message: string) => void;
  /** Called for each Fleet, once it is known how many clusters it has. */
  listen(clusters: number): { onEvent: (event: FleetEvent) => void; stop: () => void };
}

interface OfFleet extends Pick<PreviewContext, "leaving" | "vacated"> {
  maskPlan: (plan: Plan, manifest: Manifest) => Plan;
  maskText: (text: string) => string;
}

/** `planned` is by the name of the cluster's Secret. A cluster's failure is in its result. */
export async function previewClusters(
  planned: ReadonlyMap<string, Manifest>,
  { cluster, hub, clusters }: PreviewHub,
  options: PreviewOptions,
  { maskPlan, maskText, ...departures }: OfFleet,
): Promise<ClusterResult<ClusterPreview>[]> {
  const { allowExec, timeout, signal } = options;
  const secrets = new Map(clusters.map((it) => [it.metadata.name, it]));
  const shared = { ...departures, hub, relations: new Relations(hub.manifests) };
  const connection = (name: string, warn: (message: string) => void): Cluster => {
    const { config } = readKubeconfigSecret(secrets.get(name) as ObjectOf<"Secret">, allowExec);
    // A server's warning may quote a value, which may have come from a Secret.
    const onWarning = (text: string): void => warn(maskQuoted(text));
    return Cluster.open(config, { ...cluster.conventions, onWarning });
  };
  const job: ClusterJob<ClusterPreview> = (target, { context, onEvent }) =>
    within(timeout ?? defaultTimeout, signal, async (signal) => {
      const manifest = planned.get(context) as Manifest;
      const warn = (text: string): void => onEvent({ type: "warning", message: maskText(text) });
      const preview = await previewCluster(manifest, target, { ...shared, signal, warn });
      return { ...preview, plan: maskPlan(preview.plan, manifest) };
    });
  const { onEvent, stop } = options.listen(planned.size);
  const rolling = { connection, policy: everyCluster, timeout, signal, onEvent };
  const results = await rollOut([...planned.keys()], job, rolling).finally(stop);
  return results.map((it) => ({ ...it, error: maskedError(it.error, maskText) }));
}

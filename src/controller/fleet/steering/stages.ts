// Divides a Fleet's clusters into the stages of its rollout.
import { parseWaves, type WaveSize } from "../../../fleet/waves.js";
import { parseDuration } from "../../../objects/duration.js";
import { groupBy } from "../../../objects/grouping.js";
import type { Rollout } from "../fleet-schema.js";
import { matches, type SelectedCluster } from "../selection.js";

/** The stage of the clusters that no stage selects. No other stage can have this name. */
export const restStage = "(rest)";

export interface Stage<T = SelectedCluster> {
  name: string;
  clusters: T[];
  waves: readonly WaveSize[];
  /** In milliseconds. */
  soak: number;
  needsApproval: boolean;
}

export function stageNameOf({ stages = [] }: Rollout, labels: Record<string, string>): string {
  return stages.find((it) => matches(it.clusters, labels))?.name ?? restStage;
}

/** Keeps the order of the clusters within each stage. */
export function inStageOrder(rollout: Rollout, all: readonly SelectedCluster[]): SelectedCluster[] {
  const members = groupBy(all, ({ labels }) => stageNameOf(rollout, labels));
  const names = [...(rollout.stages ?? []).map(({ name }) => name), restStage];
  return names.flatMap((name) => members.get(name) ?? []);
}

/**
 * In order. A stage with no cluster needs approval if it would skip a trial: its clusters may be
 * away for a moment, or its selector mistyped. Throws if a wave adds no cluster.
 */
export function stagesOf(rollout: Rollout, clusters: readonly SelectedCluster[]): Stage[] {
  const members = groupBy(clusters, ({ labels }) => stageNameOf(rollout, labels));
  const rest: NonNullable<Rollout["stages"]>[number] = { name: restStage, clusters: {} };
  const all = [...(rollout.stages ?? []), rest];
  const last = all.findLastIndex(({ name }) => members.has(name));
  return all
    .map(({ name, waves = rollout.waves, soak = rollout.soak, approval }, at) => ({
      name,
      clusters: members.get(name) ?? [],
      waves: parseWaves(waves),
      soak: parseDuration(soak),
      needsApproval: approval === "Manual" || (at < last && !members.has(name)),
    }))
    .filter((stage) => stage.name !== restStage || stage.clusters.length > 0);
}

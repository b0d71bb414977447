// The states in which a Fleet's cluster is shown. This file imports nothing, since the page uses it too.

/** Worst first. A cluster that fails on an earlier revision is `failed`, not `waiting`. */
export const clusterStates = [
  "failed",
  "unreachable",
  "drifted",
  "progressing",
  "leaving",
  "waiting",
  "ready",
] as const;

export type ShownState = (typeof clusterStates)[number];

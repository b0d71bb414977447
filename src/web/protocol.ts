// All that the server tells the page. A field that is not named here never reaches the browser.
// This file imports nothing of Node, since it is checked both as Node's code and as the browser's.
import type { ShownState } from "../fleet/cluster-states.js";

export interface Problem {
  code: string;
  message: string;
}

/** Whether the rows of one kind are current. */
export interface FeedState {
  state: "Loading" | "Live" | "NotInstalled" | "Forbidden" | "Disconnected";
  /** Set if only this namespace is watched. */
  namespace?: string;
  since?: string;
  problem?: Problem;
}

/** A revision of a Fleet. */
export interface FleetRevision {
  revision?: string;
  /** In the source's own terms, as in `podinfo 6.9.2`. */
  source?: string;
  /** The shortest text that tells it from the others. */
  version?: string;
}

/** Where a set stands on a cluster. */
export interface ClusterStatus extends FleetRevision {
  state: ShownState;
  stage?: string;
  reason?: string;
  message?: string;
  since?: string;
}

/** One cluster of a Fleet, or a Manifest of no Fleet. */
export interface Cell extends ClusterStatus {
  namespace: string;
  fleet?: string;
  /** The name of its kubeconfig Secret. Absent for the hub. */
  cluster?: string;
  /** Absent until a rollout reaches the cluster. */
  manifest?: string;
}

export interface Group extends ClusterStatus {
  clusters: string[];
}

export interface StageRow {
  name: string;
  state: "Pending" | "AwaitingApproval" | "RollingOut" | "Done";
  waves: number;
  clusters: number;
  ready: number;
}

export interface RolloutRow extends FleetRevision {
  outcome: string;
  events: { type: string; time: string; message: string }[];
}

export type FleetAction = "promote" | "pause" | "resume" | "retry" | "rollback";

export interface FleetRow extends FleetRevision {
  namespace: string;
  name: string;
  state: "Processing" | "Ready" | "Warning" | "Error" | "Deleting";
  reason: string;
  message: string;
  since?: string;
  lastGood?: FleetRevision;
  /** As in `2/3`, over all stages. */
  wave?: string;
  stages: StageRow[];
  counts: Partial<Record<ShownState, number>>;
  /** Worst first. Absent while the Manifests are not known. */
  groups?: Group[];
  /** Oldest first. */
  history: RolloutRow[];
  actions: {
    promote?: string;
    pause?: true;
    resume?: true;
    retry?: true;
    rollback?: FleetRevision;
  };
}

export interface ClusterRow {
  namespace: string;
  name: string;
  labels: string[];
}

export interface SetRow {
  namespace: string;
  name: string;
  members: number;
  revision?: number;
  source?: string;
  outcome: string;
  cause?: string;
  project?: string;
  updatedAt: string;
}

interface HubRow {
  context: string;
  /** The namespace that `-n` chose. */
  namespace?: string;
}

export interface Rows {
  hub: HubRow;
  /** By `server`, or by the name of a table. */
  feeds: FeedState;
  fleets: FleetRow;
  cells: Cell;
  clusters: ClusterRow;
  sets: SetRow;
}

export type TableName = keyof Rows;
export type RowChange = {
  [T in TableName]: [table: T, key: string, row: Rows[T] | null];
}[TableName];

/** A set on the hub by its own name, or a set anywhere by its Manifest's. */
export interface SetAddress {
  kind: "sets" | "manifests";
  namespace: string;
  name: string;
}

export interface ObjectHealth {
  kind: string;
  namespace?: string;
  name: string;
  status: string;
  message: string;
}

export interface SetRevision {
  revision: number;
  time: string;
  user: string;
  source: string;
  outcome: string;
  message: string;
}

export interface FieldDiff {
  /** Empty for a whole object. */
  field: string;
  manager?: string;
  time?: string;
  /** As in a unified diff. */
  lines: string[];
}

export interface ObjectDiff {
  subject: string;
  change: "Added" | "Removed" | "Changed" | "Missing" | "Not pruned";
  fields: FieldDiff[];
}

export interface SetDetail {
  read?: { at: string; healthy: boolean; objects: ObjectHealth[]; revisions: SetRevision[] };
  drift?: ObjectDiff[] | Problem;
  /** Why the set cannot be read now. The rest is then out of date. */
  problem?: Problem;
}

/** A line of the live stream. One with no changes shows that the server is still there. */
export interface RowUpdate {
  version: number;
  changes: RowChange[];
  set?: SetDetail;
}

export interface SteerRequest {
  namespace: string;
  name: string;
  action: FleetAction;
  /** The Fleet's newest revision, as the person saw it. */
  revision?: string;
  stage?: string;
}

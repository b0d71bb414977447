// Plans and executes the deletion of several sets of a project, each before those that it depends on.
import { entriesOrThrow } from "../../apply/changes.js";
import { readerTestFor } from "../../apply/delete/access.js";
import type { PlanEntry } from "../../objects/change-set.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { deleteSet } from "../../sets/delete/delete-set.js";
import {
  planDeletion,
  plannedEntriesOf,
  refusalOfDeletion,
  type Deleting,
} from "../../sets/delete/plan-deletion.js";
import type { Approval } from "../../sets/saved-plan/approval.js";
import {
  approvalOfDeletion,
  refuseStaleDeletion,
} from "../../sets/saved-plan/approved-deletions.js";
import {
  fingerprintCluster,
  refuseOtherCluster,
  type ClusterFingerprint,
} from "../../sets/saved-plan/same-cluster.js";
import type { SetRef } from "../project-set.js";
import type { ProjectSetResult } from "../results.js";
import { dependentsOf, inOrder } from "./in-order.js";
import { withSetEvents, type ClusterRun } from "./project-run.js";
import { resultOfWork } from "./set-results.js";

/** A saved plan stores the property names. */
export interface SetDeletion extends SetRef {
  options: Pick<Deleting, "deleteData" | "hooks" | "handsOver" | "protect" | "timeout">;
  departed?: true;
  /** These two are set for a saved plan. */
  cluster?: ClusterFingerprint;
  approval?: Approval;
}

interface Checking {
  /** What the other sets of the run prune first. */
  going?: readonly KubeObject[];
  /** Set to give each deletion its approval. */
  planId?: string;
  isPreview?: boolean;
  hasBegun?: boolean;
}

/** Writes nothing. A deletion that has an approval is compared with that. */
export function checkDeletions(
  on: ClusterRun,
  sets: readonly SetDeletion[],
  { going = [], planId, isPreview, hasBegun = false }: Checking = {},
): Promise<ProjectSetResult[]> {
  const goingWith = new Map<SetDeletion, KubeObject[]>();
  const before = (set: SetDeletion): KubeObject[] =>
    dependentsOf(set, sets).flatMap((it) => goingWith.get(it) ?? []);
  const check = async (set: SetDeletion): Promise<PlanEntry[]> => {
    const handle = await on.handleOf(set);
    return handle.withRun(on.optionsFor(set, set.options), async (run) => {
      const { identity } = handle;
      if (set.cluster) await refuseOtherCluster(run, identity, set.cluster);
      const alsoGoing = [...going, ...before(set)];
      const isReader = isPreview ? readerTestFor(run, identity.inventory) : undefined;
      const plan = await planDeletion({ ...run, isReader }, identity, {
        ...optionsOf(set),
        alsoGoing,
        dryRun: true,
      });
      if (!plan) return [];
      if (set.approval) refuseStaleDeletion(identity, set.approval, plan, hasBegun);
      entriesOrThrow(refusalOfDeletion(run, plan));
      const deleted = plan.steps.flatMap(
        ({ action, live }) => (action === "deleted" && live) || [],
      );
      const records = [...(plan.stored ? [plan.stored.secret] : []), ...plan.revisions];
      goingWith.set(set, [...new Set([...before(set), ...deleted, ...records])]);
      if (planId) {
        set.cluster = await fingerprintCluster(run, identity);
        set.approval = approvalOfDeletion(plan, planId);
      }
      return plannedEntriesOf(run, plan);
    });
  };
  return inOrder(sets, dependentsOf, (set) => resultOfDeletion(set, check(set)));
}

export function deleteSets(
  on: ClusterRun,
  sets: readonly SetDeletion[],
): Promise<ProjectSetResult[]> {
  const remove = async (set: SetDeletion): Promise<PlanEntry[]> => {
    const handle = await on.handleOf(set);
    const options = { ...optionsOf(set), approval: set.approval };
    const running = on.optionsFor(set, options, true);
    return (await handle.changes(running, (run) => deleteSet(run, handle.identity, options)))
      .entries;
  };
  return inOrder(sets, dependentsOf, (set) =>
    withSetEvents(on, set, () => resultOfDeletion(set, remove(set))),
  );
}

function optionsOf({ options, deletion }: SetDeletion): Deleting {
  return deletion === "Orphan" ? { orphan: true, timeout: options.timeout } : options;
}

async function resultOfDeletion(
  set: SetDeletion,
  work: Promise<PlanEntry[]>,
): Promise<ProjectSetResult> {
  return { ...(await resultOfWork(set, work)), departed: set.departed };
}

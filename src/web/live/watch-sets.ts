// Keeps the board's list of sets current: a watch tells in which namespaces to list them again.
import { sleep } from "../../async/timers.js";
import type { Cluster } from "../../cluster/cluster.js";
import { groupBy } from "../../objects/grouping.js";
import { secretKind } from "../../objects/kinds.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import { inventoryLabel } from "../../sets/inventory/inventory-secret.js";
import type { SetSummary } from "../../sets/inventory/list-sets.js";
import { problemOf } from "../problem.js";
import type { SetRow } from "../protocol.js";
import type { Board } from "./board.js";
import { Feed } from "./feed.js";
import { Wakeup } from "./wakeup.js";

/** A dead run's lock expires with no event. */
const lockCheck = 5000;
const pause = 250;
const mostListsAtOnce = 8;

/** Runs until the signal fires, and then rejects. */
export function watchSets(
  cluster: Cluster,
  namespaces: readonly (string | undefined)[],
  board: Board,
  signal: AbortSignal,
): Promise<never> {
  const [changed, running] = [new Set<string>(), new Set<string>()];
  const wakeup = new Wakeup();
  const feed = new Feed<ObjectHead>(cluster.client, secretKind, {
    namespaces,
    labelSelector: inventoryLabel,
    metadataOnly: true,
    transform: ({ metadata: { name, namespace } }) => ({
      ...secretKind,
      metadata: { name, namespace },
    }),
    onObject: ({ metadata }) => (changed.add(metadata.namespace ?? ""), wakeup.wake()),
    onState: wakeup.wake,
  });

  async function list(due: string[]): Promise<SetSummary[]> {
    const { state, namespace: only } = feed.state;
    if (state !== "Live") return [];
    if (due.length > mostListsAtOnce && !only)
      return cluster.listSets({ allNamespaces: true, signal });
    const allowed = due.filter((it) => !only || it === only);
    const lists = allowed.map((namespace) => cluster.listSets({ namespace, signal }));
    return (await Promise.all(lists)).flat();
  }

  async function refresh(due: string[]): Promise<void> {
    const found = groupBy(await list(due), (it) => it.namespace);
    for (const namespace of due) {
      const sets = found.get(namespace) ?? [];
      board.replace("sets", namespace, sets.map(rowOf), ({ name }) => `${namespace}/${name}`);
      if (sets.some(({ outcome }) => outcome === "Running")) running.add(namespace);
      else running.delete(namespace);
    }
  }

  async function publish(): Promise<never> {
    let since: string | undefined;
    for (; ; await sleep(pause, signal)) {
      if (!(await wakeup.wait(signal, lockCheck))) running.forEach((it) => changed.add(it));
      const { state } = feed;
      const due = state.state === "Disconnected" ? [] : [...changed];
      due.forEach((it) => changed.delete(it));
      try {
        await refresh(due);
        board.put("feeds", "sets", state);
        since = undefined;
      } catch (error) {
        due.forEach((it) => changed.add(it));
        since ??= new Date().toISOString();
        board.put("feeds", "sets", { state: "Disconnected", since, problem: problemOf(error) });
      }
    }
  }
  return Promise.race([feed.run(signal), publish()]);
}

function rowOf(set: SetSummary): SetRow {
  const { name, namespace, members, revision, source, cause, updatedAt, project, environment } =
    set;
  const outcome = set.deleted ? "Deleted" : (set.outcome ?? "Unknown");
  const partOf = project && `${project}/${environment}`;
  return { name, namespace, members, revision, source, outcome, cause, updatedAt, project: partOf };
}

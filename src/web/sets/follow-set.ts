// Reads a set's health, history and drift, and again whenever one of its objects changes.
import { watchObjects } from "../../apply/live/watch-objects.js";
import { onInterruption } from "../../async/interruption.js";
import { sleep } from "../../async/timers.js";
import type { Cluster } from "../../cluster/cluster.js";
import { textAt } from "../../health/conditions.js";
import { idOf, type ObjectRef } from "../../objects/identity.js";
import type { ObjectSet } from "../../sets/object-set.js";
import { Wakeup } from "../live/wakeup.js";
import { problemOf } from "../problem.js";
import type { SetAddress, SetDetail } from "../protocol.js";
import { driftOf } from "./differences.js";
import { withSetAt, type Clusters } from "./open-set.js";
import { liveSecretsOf, messageMaskerOf } from "./revision-secrets.js";

/** Pods and Events, which explain an object's health, are not watched. */
const interval = 10_000;
const pause = 250;
const retryDelay = 2000;
const timeouts = { health: 10_000, drift: 60_000 };

/** Runs until the signal fires, and then rejects. What was last read stays, beside a `problem`. */
export async function followSet(
  clusters: Clusters,
  address: SetAddress,
  publish: (detail: SetDetail) => void,
  signal: AbortSignal,
): Promise<never> {
  let detail: SetDetail = {};
  const update = (part: SetDetail): void => publish((detail = { ...detail, ...part }));
  for (; ; await sleep(retryDelay, signal)) {
    const attempt = new AbortController();
    const stopListening = onInterruption([signal], (reason) => attempt.abort(reason));
    try {
      await withSetAt(clusters, address, attempt.signal, (set, cluster) =>
        follow(set, cluster, update, attempt.signal),
      );
    } catch (error) {
      update({ problem: problemOf(error) });
    } finally {
      stopListening();
      attempt.abort();
    }
  }
}

/** Rejects at the first error. Drift has its own loop, so that dry runs do not hold up health. */
function follow(
  set: ObjectSet,
  { client }: Cluster,
  update: (part: SetDetail) => void,
  signal: AbortSignal,
): Promise<never> {
  const [healthDue, driftDue] = [new Wakeup(), new Wakeup()];
  const versions = new Map<string, string | undefined>();
  const watched = new Set<string>();

  return new Promise((_, fail) => {
    function watch(refs: ObjectRef[]): void {
      const fresh = refs.filter((it) => !watched.has(idOf(it)));
      for (const ref of fresh) watched.add(idOf(ref));
      watchObjects(fresh, {
        client,
        signal,
        labels: set.identity.labels,
        checkOnce: false,
        metadataOnly: () => true,
        onRetry: fail,
        onState(ref, state) {
          const version = textAt(state, "metadata", "resourceVersion") ?? "";
          if (versions.get(idOf(ref)) !== version) [healthDue, driftDue].forEach((it) => it.wake());
          versions.set(idOf(ref), version);
          return Promise.resolve();
        },
      }).catch(fail);
    }

    async function readHealth(): Promise<never> {
      const options = { signal, timeout: timeouts.health };
      for (; ; await healthDue.wait(signal, interval)) {
        const [{ healthy, entries }, { revisions }] = await Promise.all([
          set.status(options),
          set.history(options),
        ]);
        // Read after the messages, so that no newer revision can be in them.
        const masked = messageMaskerOf(await liveSecretsOf(set, options), set.namespace);
        const objects = entries.map(({ kind, namespace, name, status, message }) => {
          return { kind, namespace, name, status, message: masked(message) };
        });
        const read = { at: new Date().toISOString(), healthy, objects, revisions };
        update({ read, problem: undefined });
        watch(entries);
        watch([set.identity.inventory]);
        await sleep(pause, signal);
      }
    }

    async function readDrift(): Promise<never> {
      for (let hasFailed = false; ; await sleep(pause, signal)) {
        await driftDue.wait(signal, hasFailed ? interval : undefined);
        const drift = await driftOf(set, { signal, timeout: timeouts.drift }).catch(problemOf);
        hasFailed = !Array.isArray(drift);
        if (!signal.aborted) update({ drift });
      }
    }

    Promise.race([readHealth(), readDrift()]).catch(fail);
  });
}

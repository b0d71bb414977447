// Watches objects until they are healthy or gone, or the run's time is up.
import { terminating } from "../../health/lifecycle.js";
import type { HealthEntry } from "../../objects/change-set.js";
import type { Health } from "../../objects/health.js";
import { idOf, type ObjectRef } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Labels } from "../owner.js";
import { signalToExplain, type Run } from "../run.js";
import { Causes } from "./causes.js";
import { expires, outcomeOf, withWayToRunAgain } from "./expiring-jobs.js";
import { hasHealth, LiveHealth, type Expectation, type RunFacts } from "./live-health.js";
import { watchUntil } from "./watch-until.js";

export interface Awaited extends Expectation {
  ref: ObjectRef;
  /** When waiting for termination: an object with another UID counts as gone. */
  uid?: string;
  /** The health if the object is absent from the start. `NotFound` by default. */
  ifAbsent?: () => Promise<Health | undefined>;
  /** May replace the object's own health. */
  overrule?: (live: KubeObject) => Promise<Health | undefined>;
}

export interface Waiting extends RunFacts {
  labels?: Labels;
  checkOnce?: boolean;
  /** An absent object may yet appear. By default it ends the wait. */
  awaitAbsent?: boolean;
  /** The Secrets whose values no message may show. */
  secrets?: readonly ObjectRef[];
  /** Those Secrets as they were before the run changed them. */
  replacedSecrets?: readonly KubeObject[];
  onLive?: (live: KubeObject) => void;
}

const notFound: Health = { status: "NotFound", message: "does not exist" };

/** Also ends when an object has failed. Returns the last health of each object. */
export async function watchHealth(
  run: Run,
  awaited: readonly Awaited[],
  waiting: Waiting,
): Promise<HealthEntry[]> {
  const liveHealth = new LiveHealth(run, waiting);
  const causes = new Causes(run, waiting.secrets, waiting.replacedSecrets);
  const lastSeen = new Map<string, KubeObject>();
  const unhealthy = new Map<string, { live: KubeObject; health: Health }>();
  const entries = await watchUntil(run, awaited, waiting, {
    goal: "Current",
    isFinal({ status }, live) {
      // A user's check may throw on a status that is only half written.
      if (status === "Unknown") return !live || !run.healthChecker.checkFor(live);
      return status === "Failed" || (status === "NotFound" && !waiting.awaitAbsent);
    },
    metadataOnly: async (ref) => !(await hasHealth(run, ref)),
    beforeRecheck: (signal) =>
      causes.watch(
        [...unhealthy.values()].map(({ live }) => live),
        signal,
      ),
    async judge({ ref, ifAbsent, overrule, need, written }, live) {
      const id = idOf(ref);
      if (!live) {
        unhealthy.delete(id);
        const last = lastSeen.get(id);
        if (!last) return (await ifAbsent?.()) ?? notFound;
        const outcome = expires(last) ? withWayToRunAgain(outcomeOf(run, last)) : notFound;
        return outcome.status === "InProgress" || outcome.existsOnly ? notFound : outcome;
      }
      lastSeen.set(id, live);
      waiting.onLive?.(live);
      const health = await causes.masked(
        live,
        (await overrule?.(live)) ?? (await liveHealth.of(live, { need, written })),
      );
      if (health.status === "Current") unhealthy.delete(id);
      else unhealthy.set(id, { live, health });
      return causes.addedTo(health, live);
    },
  });

  const rank = ({ health }: { health: Health }): number => Number(health.status !== "Failed");
  const left = [...unhealthy.values()].sort((a, b) => rank(a) - rank(b));
  await causes.read(
    left.map(({ live }) => live),
    signalToExplain(run),
  );
  return entries.map((entry) => {
    const last = entry.status === "Current" ? undefined : unhealthy.get(idOf(entry));
    return last ? { ...entry, ...causes.addedTo(last.health, last.live) } : entry;
  });
}

export function watchTermination(
  run: Run,
  awaited: readonly Awaited[],
  waiting: Waiting,
): Promise<HealthEntry[]> {
  return watchUntil(run, awaited, waiting, {
    goal: "NotFound",
    isFinal: () => false,
    metadataOnly: () => Promise.resolve(true),
    judge({ uid }, live) {
      if (!live || (uid && uid !== live.metadata.uid)) return notFound;
      return terminating(live) ?? { status: "InProgress", message: "has not been deleted" };
    },
  });
}

// Waits until the kinds of CRDs can be used, by this run or the next.
import { backoff } from "../../async/backoff.js";
import { sleep } from "../../async/timers.js";
import { throwIfAborted } from "../../objects/errors.js";
import type { KubeObject, TypeMeta } from "../../objects/kube-object.js";
import type { Desired } from "../input/desired.js";
import { kindsServedBy } from "../input/scopes.js";
import type { Labels } from "../owner.js";
import { asRefusal } from "../refusals.js";
import { hasTimedOut, type Run } from "../run.js";
import { requireStatus } from "../wait/not-healthy.js";
import { watchHealth, type Waiting } from "../wait/watch-health.js";

/** Discovery needs milliseconds. It never lists a CRD whose group an APIService has taken. */
const discoveryTimeout = 5000;

export async function awaitEstablished(
  { run, labels, onCrdState }: { run: Run; labels?: Labels; onCrdState?: Waiting["onLive"] },
  crds: readonly Desired[],
): Promise<void> {
  if (crds.length === 0) return;
  const waiting = { labels, onLive: onCrdState, checkOnce: false };
  requireStatus(run, await watchHealth(run, crds, waiting), "Current");
  await awaitDiscovery(
    run,
    crds.map(({ object }) => object),
    discoveryTimeout,
  );
  throwIfAborted(run.signal);
}

/**
 * Discovery lags a little behind the Established condition, and behind a new version. Returns the
 * CRDs that it still lacks after `limit` milliseconds, or when the run's time is up.
 */
export async function awaitDiscovery(
  run: Run,
  crds: readonly KubeObject[],
  limit: number,
): Promise<readonly KubeObject[]> {
  if (crds.length === 0) return [];
  const { client, signal } = run;
  const isListed = (kind: TypeMeta): Promise<boolean> =>
    client.discovery.find(kind, { signal }).then(Boolean, (error) => !asRefusal(error));
  const deadline = performance.now() + limit;
  let missing = crds;
  client.discovery.invalidate();
  try {
    for (let round = 0; ; round++) {
      const answers = await Promise.all(
        missing.map((crd) => Promise.all(kindsServedBy(crd).map(isListed))),
      );
      missing = missing.filter((_, index) => answers[index]?.includes(false));
      if (missing.length === 0 || performance.now() >= deadline) return missing;
      await sleep(backoff(10, round, 500), signal);
    }
  } catch (error) {
    if (!hasTimedOut(run)) throw error;
    return missing;
  }
}

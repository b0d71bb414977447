// Waits until the kinds of CRDs that were just written can be used, by this run or the next.
import { backoff } from "../../async/backoff.js";
import { sleep } from "../../async/timers.js";
import { KeelsonError } from "../../objects/errors.js";
import type { Desired } from "../input/desired.js";
import { kindsServedBy } from "../input/scopes.js";
import type { Labels } from "../owner.js";
import { asRefusal } from "../refusals.js";
import type { Run } from "../run.js";
import { requireStatus } from "../wait/not-healthy.js";
import { watchHealth, type Waiting } from "../wait/watch-health.js";

/** Discovery needs milliseconds. It never lists a CRD whose group an APIService has taken. */
const discoveryTimeout = 5000;

export async function awaitEstablished(
  { run, labels, onCrdState }: { run: Run; labels?: Labels; onCrdState?: Waiting["onLive"] },
  crds: readonly Desired[],
): Promise<void> {
  if (crds.length === 0) return;
  const { client, signal } = run;
  const waiting = { labels, onLive: onCrdState, checkOnce: false };
  requireStatus(run, await watchHealth(run, crds, waiting), "Current");

  // Discovery lags a little behind the Established condition, and behind a new version.
  const kinds = crds.flatMap(({ object }) => kindsServedBy(object));
  const deadline = performance.now() + discoveryTimeout;
  client.discovery.invalidate();
  for (let round = 0; performance.now() < deadline; round++) {
    const answers = await Promise.all(
      kinds.map((kind) => client.discovery.find(kind, { signal }).catch(asRefusal)),
    );
    if (answers.every((it) => it && !(it instanceof KeelsonError))) return;
    await sleep(backoff(10, round, 500), signal);
  }
}

import { doubled } from "../../async/doubling.js";
import { sleep } from "../../async/timers.js";
import { KeelsonError } from "../../objects/errors.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Desired } from "../input/desired.js";
import { kindsServedBy } from "../input/scopes.js";
import { asRefusal } from "../refusals.js";
import type { Run } from "../run.js";
import { requireAll } from "../wait/not-healthy.js";
import { watchHealth, type Waiting } from "../wait/watch-health.js";

/** Discovery needs milliseconds. It never lists a CRD whose group an APIService has taken. */
const listingTime = 5000;

/** Waits until the kinds of CRDs that were just written can be used, by this run or the next. */
export async function awaitEstablished(
  run: Run,
  crds: readonly Desired[],
  waiting: Pick<Waiting, "labels" | "onLive">,
): Promise<void> {
  if (crds.length === 0) return;
  const awaited = crds.map(({ ref }) => ({ ref }));
  requireAll(run, await watchHealth(run, awaited, { ...waiting, checkOnce: false }), "Current");
  await untilListed(
    run,
    crds.map(({ object }) => object),
  );
}

/** Discovery lags a little behind the Established condition, and behind a new version. */
async function untilListed({ client, signal }: Run, crds: KubeObject[]): Promise<void> {
  const kinds = crds.flatMap(kindsServedBy);
  const deadline = performance.now() + listingTime;
  client.discovery.invalidate();
  for (let round = 0; performance.now() < deadline; round++) {
    const answers = await Promise.all(
      kinds.map((kind) => client.discovery.find(kind, { signal }).catch(asRefusal)),
    );
    if (answers.every((it) => it && !(it instanceof KeelsonError))) return;
    await sleep(doubled(10, round, 500), signal);
  }
}

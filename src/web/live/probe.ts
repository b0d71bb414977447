// Asks the API server for a sign of life, since a watch on a silent connection looks like a calm one.
import { sleep, within } from "../../async/timers.js";
import { ApiError } from "../../client/api-error.js";
import type { KubeClient } from "../../client/kube-client.js";
import { problemOf } from "../problem.js";
import type { FeedState } from "../protocol.js";

const interval = 3000;
const answerTimeout = 5000;
const largestAnswer = 65_536;

/** Runs until the signal fires, and then rejects. */
export async function probe(
  client: KubeClient,
  report: (state: FeedState) => void,
  signal: AbortSignal,
): Promise<never> {
  for (let since = new Date().toISOString(); ; await sleep(interval, signal)) {
    try {
      await within(answerTimeout, signal, async (limit) =>
        (await client.request("/version", { largest: largestAnswer, signal: limit })).json(),
      );
    } catch (error) {
      const hasAnswered = error instanceof ApiError && error.code === "Forbidden";
      if (!hasAnswered) {
        report({ state: "Disconnected", since, problem: problemOf(error) });
        continue;
      }
    }
    since = new Date().toISOString();
    report({ state: "Live" });
  }
}

// Lists and watches, like client-go's Reflector. No change is missed: when a watch cannot resume,
// the next event is a new list.
import { interruptionOf, type Signals } from "../../async/interruption.js";
import { sleep } from "../../async/timers.js";
import { KeelsonError } from "../../objects/errors.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { ApiError } from "../api-error.js";
import { retryDelay } from "../http/retry.js";
import type { WatchEvent, WatchOptions } from "./request-options.js";
import type { ResourceEndpoint } from "./resource-endpoint.js";
import { UnreadableWatch } from "./watch-stream.js";

const eventTypes = { ADDED: "Added", MODIFIED: "Modified", DELETED: "Deleted" } as const;
const longestBackOff = 5000;
const longestRetryAfter = 60_000;
/** A watch that lasted this long was working, however it ended. */
const steady = 2000;

export async function* listAndWatch(
  locate: () => Promise<ResourceEndpoint>,
  options: WatchOptions,
  signals: Signals,
): AsyncGenerator<WatchEvent<KubeObject>> {
  // From "0" the server replays what exists in no order, so there would be no version to resume at.
  let version = (options.resourceVersion !== "0" && options.resourceVersion) || undefined;
  let failures = 0;
  while (!interruptionOf(signals)) {
    let failure: unknown;
    let opened = Infinity;
    try {
      const endpoint = await locate();
      if (version === undefined) {
        const { items, resourceVersion } = await endpoint.list(options, true);
        version = resourceVersion;
        yield { type: "Listed", objects: items };
      }
      opened = performance.now();
      for await (const frame of endpoint.changes(options, version)) {
        if (interruptionOf(signals)) return;
        const object = frame.object as KubeObject;
        version = object.metadata.resourceVersion ?? version;
        if (frame.type === "BOOKMARK" || frame.type === "ERROR") continue;
        failures = 0;
        yield { type: eventTypes[frame.type], object };
      }
    } catch (error) {
      if (interruptionOf(signals)) return;
      const expired = cannotResume(error);
      if (expired || error instanceof UnreadableWatch) version = undefined;
      if (!expired) {
        if (!(error instanceof KeelsonError && error.retryable)) throw error;
        options.onRetry?.(error);
      }
      failure = error;
    }
    if (performance.now() - opened >= steady) failures = 0;
    const wait = Math.min(longestRetryAfter, retryDelay(failure, failures++, longestBackOff));
    await sleep(wait, ...signals).catch(() => undefined);
  }
}

/** The version is older than the server remembers, or newer, as after etcd was restored. */
function cannotResume(error: unknown): boolean {
  if (!(error instanceof ApiError)) return false;
  return (
    error.status === 410 || error.causes.some(({ reason }) => reason === "ResourceVersionTooLarge")
  );
}

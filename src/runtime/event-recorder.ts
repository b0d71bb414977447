// Writes Kubernetes Events in the background, and counts repeats and floods in place of storing them.
import { randomBytes } from "node:crypto";
import { interruptible } from "../async/interruption.js";
import type { KubeClient } from "../client/kube-client.js";
import { hasCode, invalidInput, KeelsonError } from "../objects/errors.js";
import { defaultNamespace, idOf, refOf } from "../objects/identity.js";
import type { ObjectHead } from "../objects/kube-object.js";
import { timestamp } from "../objects/timestamp.js";

/** What an Event says. */
export interface EventContent {
  /** `Warning` if somebody should look. */
  type: "Normal" | "Warning";
  /** What happened, as one word in CamelCase. */
  reason: string;
  /** What happened, for people. A long one is cut. */
  message: string;
}

/** Who an {@link EventRecorder} speaks for, and how much it may say. */
export interface EventRecorderOptions {
  /** The name that `kubectl describe` shows under "From". */
  component: string;
  /**
   * How many different Events of one type an object gets before further ones are combined, and
   * how many repeats of one are written at once. By default 25. `Infinity` lifts both limits.
   */
  burst?: number;
  /** Called when an Event could not be written. Must not throw. */
  onError?: (error: unknown) => void;
}

/** One Event and its repeats. */
interface Series {
  /** Only what an Event needs of it, so that no large object is held. */
  object: ObjectHead;
  content: EventContent;
  count: number;
  lastTimestamp: string;
  /** How much of `count` has been sent. */
  sent: number;
  stored?: { name: string; count: number };
  mayNotPatch?: boolean;
}

const defaultBurst = 25;
const maxMessageLength = 1024;
const maxPending = 256;
const maxRemembered = 4096;
/** After its burst, an object gets one more Event in this time. */
const refillInterval = 60_000;
/** After its burst, an Event's count is written once in this time. */
const repeatInterval = 10_000;

/**
 * Records Events about objects. The account needs `create` on Events, and `patch` for a repeat to
 * raise the `count` of the first; without `patch`, a repeat is a new Event.
 */
export class EventRecorder {
  readonly #client: KubeClient;
  readonly #options: EventRecorderOptions;
  readonly #burst: number;
  readonly #series = new Map<string, Series>();
  readonly #allowances = new Map<string, { left: number; at: number }>();
  readonly #writing = new Map<Series, Promise<void>>();
  /** These wait for `repeatInterval`, and are not yet a load on the server. */
  readonly #delayed = new Map<Series, NodeJS.Timeout>();
  #isDropping = false;

  /** Makes a recorder. It holds nothing open. */
  constructor(client: KubeClient, options: EventRecorderOptions) {
    const { component, burst = defaultBurst } = options;
    if (!component) throw invalidInput("an Event recorder needs a component name");
    if (!(burst >= 1)) throw invalidInput("an Event recorder's burst must be at least 1");
    this.#client = client;
    this.#options = options;
    this.#burst = burst;
  }

  /** Returns at once. The Event of a cluster-scoped object goes to the namespace `default`. */
  record(object: ObjectHead, { type, reason, message }: EventContent): void {
    const { name, namespace, uid, deletionTimestamp } = object.metadata;
    const subject = JSON.stringify([idOf(refOf(object)), uid, type]);
    let text = message.slice(0, maxMessageLength);
    let key = subject + JSON.stringify([reason, text]);
    if (!this.#series.has(key) && !this.#takeAllowance(subject)) {
      key = subject;
      text = `(combined from similar events): ${text}`.slice(0, maxMessageLength);
    }
    const { apiVersion, kind } = object;
    const series = Object.assign(this.#series.get(key) ?? { count: 0, sent: 0 }, {
      object: { apiVersion, kind, metadata: { name, namespace, uid, deletionTimestamp } },
      content: { type, reason, message: text },
      lastTimestamp: timestamp(),
    });
    series.count++;
    remember(this.#series, key, series);
    this.#schedule(series);
  }

  /**
   * Resolves once all that was recorded is written or has gone to `onError`, or when the signal
   * fires. Never rejects.
   */
  async flush({ signal }: { signal?: AbortSignal } = {}): Promise<void> {
    await interruptible(this.#writeAll(), [signal]).catch(() => undefined);
  }

  async #writeAll(): Promise<void> {
    await Promise.all(this.#writing.values());
    for (const series of [...this.#delayed.keys()]) {
      while (this.#writing.size >= maxPending) await Promise.race(this.#writing.values());
      this.#start(series);
    }
    await Promise.all(this.#writing.values());
  }

  #takeAllowance(subject: string): boolean {
    const now = performance.now();
    const { left, at } = this.#allowances.get(subject) ?? { left: this.#burst, at: now };
    const available = Math.min(this.#burst, left + (now - at) / refillInterval);
    const isAllowed = available >= 1;
    remember(this.#allowances, subject, { left: available - Number(isAllowed), at: now });
    return isAllowed;
  }

  #schedule(series: Series): void {
    if (this.#writing.has(series) || this.#delayed.has(series)) return;
    if (series.count <= this.#burst) return this.#start(series);
    this.#delayed.set(series, setTimeout(() => this.#start(series), repeatInterval).unref());
  }

  #start(series: Series): void {
    clearTimeout(this.#delayed.get(series));
    this.#delayed.delete(series);
    if (this.#writing.has(series) || series.sent === series.count) return;
    if (this.#writing.size >= maxPending) return this.#reportDrop();
    this.#writing.set(series, this.#drain(series));
  }

  /** Repeats that arrive during a write share the next one. */
  async #drain(series: Series): Promise<void> {
    do {
      await this.#write(series).catch((error: unknown) => {
        // A terminating namespace rejects Events.
        if (!series.object.metadata.deletionTimestamp) this.#options.onError?.(error);
      });
    } while (series.sent < series.count && series.count <= this.#burst);
    this.#writing.delete(series);
    if (this.#writing.size === 0) this.#isDropping = false;
    if (series.sent < series.count) this.#schedule(series);
  }

  async #write(series: Series): Promise<void> {
    const { object, content, lastTimestamp, stored } = series;
    const { name, namespace = defaultNamespace, uid } = object.metadata;
    const added = series.count - series.sent;
    series.sent = series.count;
    if (stored && !series.mayNotPatch) {
      stored.count += added;
      const patch = { ...content, count: stored.count, lastTimestamp };
      try {
        const options = { name: stored.name, namespace, patch, metadataOnly: true };
        return void (await this.#client.patch(eventKind, options));
      } catch (error) {
        // The server deletes an Event some time after its last write.
        if (!hasCode(error, "NotFound", "Forbidden")) throw error;
        series.mayNotPatch = error.code === "Forbidden";
      }
    }
    const event = {
      ...eventKind,
      metadata: { name: eventNameFor(name), namespace },
      involvedObject: { ...refOf(object), uid },
      source: { component: this.#options.component },
      ...content,
      count: added,
      firstTimestamp: lastTimestamp,
      lastTimestamp,
    };
    await this.#client.create(event, { metadataOnly: true });
    series.stored = { name: event.metadata.name, count: added };
  }

  #reportDrop(): void {
    if (this.#isDropping) return;
    this.#isDropping = true;
    const problem = `${maxPending} Events wait for the API server, so further ones are dropped`;
    this.#options.onError?.(new KeelsonError("Unavailable", problem));
  }
}

const eventKind = { apiVersion: "v1", kind: "Event" };

/** Some kinds allow names that an Event may not have, such as the ClusterRole `system:node`. */
function eventNameFor(objectName: string): string {
  const words = objectName
    .toLowerCase()
    .slice(0, 200)
    .match(/[a-z0-9]+/g) ?? ["event"];
  return `${words.join("-")}.${randomBytes(8).toString("hex")}`;
}

/** Forgets the entry that was used longest ago. */
function remember<T>(map: Map<string, T>, key: string, value: T): void {
  map.delete(key);
  map.set(key, value);
  if (map.size > maxRemembered) map.delete(map.keys().next().value!);
}

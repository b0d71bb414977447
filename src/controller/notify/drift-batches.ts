// Gathers a resource's drift into few notifications, however many clusters drift, and however often.
import { backoff } from "../../async/backoff.js";
import { count, firstLines, listOf } from "../../objects/phrases.js";
import type { Notice } from "./payloads.js";

/** For the drift of other objects and clusters to join the first. */
const gatherTime = 5000;
const longestPause = 3_600_000;
const mostListed = 10;

interface Batch {
  /** The clusters, by what happened there. A Manifest names none. */
  drift: Map<string, Set<string>>;
  clusters: Set<string>;
  isCut: boolean;
  timer?: NodeJS.Timeout;
}

export class DriftBatches {
  readonly #batches = new Map<string, Batch>();
  readonly #send: (key: string, notice: Notice) => void;

  constructor(send: (key: string, notice: Notice) => void) {
    this.#send = send;
  }

  add(key: string, text: string, cluster?: string): void {
    const batch = this.#batches.get(key) ?? this.#open(key, 0);
    if (!batch.drift.has(text) && batch.drift.size < mostListed) batch.drift.set(text, new Set());
    batch.isCut ||= !batch.drift.has(text);
    if (cluster === undefined) return;
    batch.drift.get(text)?.add(cluster);
    batch.clusters.add(cluster);
  }

  /** Sends what has been gathered, without waiting. */
  flush(): void {
    for (const key of [...this.#batches.keys()]) this.#close(key);
  }

  /** While drift goes on, the pauses are 1, 4, 16 and then 60 minutes. A quiet one ends that. */
  #open(key: string, sent: number): Batch {
    const pause = sent === 0 ? gatherTime : backoff(60_000, 2 * (sent - 1), longestPause);
    const timer = setTimeout(() => this.#close(key) && this.#open(key, sent + 1), pause);
    const batch: Batch = { drift: new Map(), clusters: new Set(), isCut: false, timer };
    this.#batches.set(key, batch);
    return batch;
  }

  /** Whether there was anything to send. */
  #close(key: string): boolean {
    const batch = this.#batches.get(key);
    clearTimeout(batch?.timer);
    this.#batches.delete(key);
    if (!batch?.drift.size) return false;
    this.#send(key, { event: "Drifted", message: describe(batch) });
    return true;
  }
}

function describe({ drift, clusters, isCut }: Batch): string {
  const parts = [...drift].map(([text, where]) => {
    const lines = firstLines(text.split("\n"), 4).join("\n");
    return where.size > 0 ? `${listOf([...where].sort(), 5)}: ${lines}` : text;
  });
  const heading = clusters.size > 0 ? [`drift on ${count(clusters.size, "cluster")}`] : [];
  const rest = isCut ? ["and more, which the Events of the Manifests list"] : [];
  return [...heading, ...parts, ...rest].join("\n");
}

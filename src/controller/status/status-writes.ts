// Serialises one reconcile's writes to its resource.
import pLimit from "p-limit";
import type { Reconciled } from "./status.js";

/** Each write sees the latest status and resourceVersion, but the spec that was reconciled. */
export class StatusWrites<T extends Reconciled> {
  readonly #onWritten: (resource: T) => void;
  readonly #oneAtATime = pLimit(1);
  #resource: T;

  constructor(given: T, onWritten: (resource: T) => void) {
    this.#resource = given;
    this.#onWritten = onWritten;
  }

  /** `write` returns the updated resource, or its argument if it wrote nothing. */
  inTurn(write: (resource: T) => Promise<T>): Promise<void> {
    return this.#oneAtATime(async () => {
      const after = await write(this.#resource);
      if (after === this.#resource) return;
      const { resourceVersion } = after.metadata;
      const metadata = { ...this.#resource.metadata, resourceVersion };
      this.#resource = { ...this.#resource, metadata, status: after.status };
      this.#onWritten(after);
    });
  }

  settled(): Promise<T> {
    return this.#oneAtATime(() => this.#resource);
  }
}

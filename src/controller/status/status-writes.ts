import pLimit from "p-limit";
import type { Reconciled } from "./status.js";

/**
 * One reconcile's writes to a status, one at a time. Each starts from the status and the version
 * that the last one left, but from the spec that the reconcile was given, as its findings are about
 * no other.
 */
export class StatusWrites<T extends Reconciled> {
  readonly #onWritten: (resource: T) => void;
  readonly #oneAtATime = pLimit(1);
  #resource: T;

  constructor(given: T, onWritten: (resource: T) => void) {
    this.#resource = given;
    this.#onWritten = onWritten;
  }

  /** `write` returns the resource as the server has it, or the one it was given if it wrote nothing. */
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

  /** The resource once the writes so far have ended. */
  settled(): Promise<T> {
    return this.#oneAtATime(() => this.#resource);
  }
}

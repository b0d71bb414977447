// Serialises a reconcile's writes. Each sees the latest status, but the spec that was reconciled.
import pLimit from "p-limit";
import type { Reconciled } from "../status/status.js";

export class StatusWrites {
  readonly #onWritten: (resource: Reconciled) => void;
  readonly #oneAtATime = pLimit(1);
  #resource: Reconciled;

  constructor(given: Reconciled, onWritten: (resource: Reconciled) => void) {
    this.#resource = given;
    this.#onWritten = onWritten;
  }

  /** `write` returns the updated resource, or its argument if it wrote nothing. */
  inTurn(write: (resource: Reconciled) => Promise<Reconciled>): Promise<void> {
    return this.#oneAtATime(async () => {
      const after = await write(this.#resource);
      if (after === this.#resource) return;
      const { resourceVersion } = after.metadata;
      const metadata = { ...this.#resource.metadata, resourceVersion };
      this.#resource = { ...this.#resource, metadata, status: after.status };
      this.#onWritten(after);
    });
  }

  settled(): Promise<Reconciled> {
    return this.#oneAtATime(() => this.#resource);
  }
}

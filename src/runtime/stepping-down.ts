import { KeelsonError } from "../objects/errors.js";

/**
 * Why a leader that was asked to stop is stopping. A signal fires once, so its reason carries a
 * second one for a Lease that is lost while the leader winds down.
 */
export class SteppingDown extends KeelsonError {
  constructor(
    readonly lost: AbortSignal,
    cause: unknown,
  ) {
    super("Aborted", "the leader is stepping down", { cause });
  }
}

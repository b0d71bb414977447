// Keeps the secret values that a run has come upon out of its events, entries and errors.
import type { ChangeEntry, HealthEntry, RunEvent } from "../objects/change-set.js";
import { KeelsonError } from "../objects/errors.js";
import { withField } from "../objects/field-path.js";
import { copyMaskerOf, type SecretSource } from "./copy-masking.js";
import { maskerOf } from "./text-masking.js";

export class OutputMask {
  readonly #values = new Set<string>();
  readonly #sources: (() => SecretSource)[] = [];
  #mask: ((text: string) => string) | undefined;

  constructor(private readonly namespace: string) {}

  /** Values that were decrypted, or read from a Secret as input. */
  add(values: readonly string[]): void {
    for (const value of values) this.#values.add(value);
    this.#mask = undefined;
  }

  /** Objects whose Secrets' values a message may quote. They are asked for only once there is one. */
  addSource(...sources: (() => SecretSource)[]): void {
    this.#sources.push(...sources);
    this.#mask = undefined;
  }

  /** For a later run of the same input. */
  addAll(earlier: OutputMask): void {
    this.add([...earlier.#values]);
    this.addSource(...earlier.#sources);
  }

  readonly text = (text: string): string => text && (this.#mask ??= this.#masker())(text);

  readonly entry = <T extends ChangeEntry | HealthEntry>(entry: T): T => {
    const { message, cause, log, status } = entry as Partial<HealthEntry>;
    const { action, conflicts } = entry as Partial<ChangeEntry>;
    // These are all that a run without changes says, in Keelson's own words.
    const isRoutine = !message || status === "Current" || action === "skipped";
    if (isRoutine && !conflicts && this.#values.size === 0) return entry;
    return {
      ...entry,
      ...(message && { message: this.text(message) }),
      ...(cause && { cause: this.text(cause) }),
      ...(log && { log: log.map(this.text) }),
      ...(conflicts && {
        conflicts: conflicts.map((it) => ({ ...it, field: this.text(it.field) })),
      }),
    };
  };

  event(event: RunEvent): RunEvent {
    if ("entry" in event) return { ...event, entry: this.entry(event.entry) } as RunEvent;
    return "message" in event ? { ...event, message: this.text(event.message) } : event;
  }

  /** A cause that may hold a value is dropped, since printing an error prints that too. */
  error(error: KeelsonError): KeelsonError {
    const { code, object, retryable } = error;
    const message = this.text(error.message);
    const changes = error.changes && {
      ...error.changes,
      entries: error.changes.entries.map(this.entry),
    };
    const cause = message === error.message && this.#values.size === 0 ? error.cause : undefined;
    return new KeelsonError(code, message, { object, retryable, changes, cause });
  }

  #masker(): (text: string) => string {
    const sources = this.#sources.map((it) => withoutLabels(it()));
    const sensitive = [...this.#values];
    // It must know both, since a value of either kind may contain one of the other.
    const maskCopies = copyMaskerOf([...sources, { objects: [], sensitive }], this.namespace);
    const maskValues = maskerOf(sensitive);
    return (text) => maskValues(maskCopies(text));
  }
}

/** A stored label is public, but the server also quotes one that it refuses. */
function withoutLabels(source: SecretSource): SecretSource {
  const objects = source.objects.map((it) => withField(it, ["metadata", "labels"], {}));
  return { ...source, objects };
}

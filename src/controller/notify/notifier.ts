// Takes the notifications of Fleets and Manifests.
import type { Logger } from "pino";
import type { ObjectHead } from "../../objects/kube-object.js";
import { keyOf } from "../../runtime/key.js";
import type { SourceTitle } from "../../sources/source.js";
import type { NotifyEvent, Receiver } from "./notify-schema.js";

export interface Notifying extends ObjectHead {
  spec: { notify?: Receiver[] };
}

export interface Notice {
  event: NotifyEvent;
  /** Holds no value from a Secret. */
  message: string;
  revision?: string;
  source?: SourceTitle;
}

export class Notifier {
  readonly #log: Logger;

  constructor(log: Logger) {
    this.#log = log;
  }

  /** Returns at once, and never throws. */
  notify(resource: Notifying, { event }: Notice): void {
    this.#log.debug({ kind: resource.kind, key: keyOf(resource), event }, "notifying");
  }
}

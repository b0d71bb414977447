// Writes Kubernetes Events, best effort: none is awaited, and under overload some are dropped.
import { randomBytes } from "node:crypto";
import type { KubeClient } from "../../client/kube-client.js";
import { defaultNamespace, refOf } from "../../objects/identity.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import { timestamp } from "./status.js";

export interface EventContent {
  type: "Normal" | "Warning";
  reason: string;
  message: string;
}

const maxMessageLength = 1024;
const maxInFlight = 256;

export class EventRecorder {
  readonly #client: KubeClient;
  readonly #component: string;
  readonly #onError: (error: unknown) => void;
  #inFlight = 0;

  constructor(client: KubeClient, component: string, onError: (error: unknown) => void) {
    this.#client = client;
    this.#component = component;
    this.#onError = onError;
  }

  record(object: ObjectHead, { type, reason, message }: EventContent): void {
    const { name, namespace = defaultNamespace, uid, deletionTimestamp } = object.metadata;
    if (this.#inFlight >= maxInFlight) return;
    const now = timestamp();
    const prefix = name.slice(0, 200).replace(/[-.]+$/, "");
    const event = {
      apiVersion: "v1",
      kind: "Event",
      metadata: { name: `${prefix}.${randomBytes(8).toString("hex")}`, namespace },
      involvedObject: { ...refOf(object), uid },
      source: { component: this.#component },
      type,
      reason,
      message: message.slice(0, maxMessageLength),
      count: 1,
      firstTimestamp: now,
      lastTimestamp: now,
    };
    this.#inFlight++;
    void this.#client
      .create(event, { metadataOnly: true })
      // A terminating namespace rejects Events.
      .catch((error: unknown) => deletionTimestamp ?? this.#onError(error))
      .finally(() => this.#inFlight--);
  }
}

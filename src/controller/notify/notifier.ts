// Queues the notifications of Fleets and Manifests, and sends them in order, with bounded retries.
import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import pLimit, { type LimitFunction } from "p-limit";
import type { Logger } from "pino";
import { backoff } from "../../async/backoff.js";
import { sleep } from "../../async/timers.js";
import type { KubeClient } from "../../client/kube-client.js";
import { hasCode, messageOf } from "../../objects/errors.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import { keyOf } from "../../runtime/key.js";
import type { EventRecorder } from "../../runtime/event-recorder.js";
import type { HostPattern } from "./hosts.js";
import type { NotifyEvent, Receiver } from "./notify-schema.js";
import { formatOf, payloadOf, type Notice, type Notification } from "./payloads.js";
import { post, webhookOf, type Failure } from "./webhook.js";

export interface Notifying extends ObjectHead {
  spec: { notify?: Receiver[] };
}

type DeliveryOutcome = "sent" | "failed" | "dropped";

interface NotifierDeps {
  client: KubeClient;
  events: EventRecorder;
  log: Logger;
  allowed: readonly HostPattern[];
}

interface Delivery {
  /** Without the spec, which may be large. */
  resource: ObjectHead;
  receiver: Receiver;
  notification: Notification;
}

/** Namespaces share no limit, so one cannot hold up another. */
interface NamespaceQueue {
  size: number;
  requests: LimitFunction;
  /** By Secret. Each sends one notification at a time. */
  lanes: Map<string, LimitFunction>;
}

const mostPerReceiver = 250;
const mostPerNamespace = 1000;
const requestsPerNamespace = 16;
const mostAttempts = 10;
/** No retry begins later than this after the event. */
const retryPeriod = 600_000;
const flushTime = 3000;
const longestMessage = 8192;

export class Notifier {
  /** How many notifications have ended in each way. */
  readonly outcomes: Record<DeliveryOutcome, number> = { sent: 0, failed: 0, dropped: 0 };
  readonly #deps: NotifierDeps;
  readonly #queues = new Map<string, NamespaceQueue>();
  readonly #pending = new Set<Promise<void>>();
  readonly #closing = new AbortController();
  readonly #closed = new AbortController();

  constructor(deps: NotifierDeps) {
    this.#deps = deps;
    setMaxListeners(0, this.#closed.signal);
  }

  get queued(): number {
    return this.#pending.size;
  }

  /**
   * Returns at once, and never throws. Call it after the write that records the event: the queue is
   * only in memory, so a crash may lose a notification, and never repeats one.
   */
  notify(given: Notifying, { event, message, revision, source }: Notice): void {
    const { apiVersion, kind, metadata } = given;
    const { namespace, name, uid } = metadata;
    const resource = { apiVersion, kind, metadata: { namespace, name, uid } };
    for (const receiver of receiversOf(given, event)) {
      const notification = {
        ...{ id: randomUUID(), time: new Date().toISOString(), event },
        resource: { apiVersion, kind, namespace, name, uid },
        ...{ revision, source, message: message.slice(0, longestMessage) },
      };
      this.#enqueue({ resource, receiver, notification });
    }
  }

  /** Tries once more what is queued, for a few seconds at most. */
  async close(): Promise<void> {
    this.#closing.abort();
    const timer = setTimeout(() => this.#closed.abort(), flushTime);
    await Promise.all(this.#pending);
    clearTimeout(timer);
  }

  #enqueue(delivery: Delivery): void {
    const [{ namespace = "" }, { secret }] = [delivery.resource.metadata, delivery.receiver];
    const queue: NamespaceQueue = this.#queues.get(namespace) ?? {
      size: 0,
      requests: pLimit(requestsPerNamespace),
      lanes: new Map(),
    };
    const lane = queue.lanes.get(secret) ?? pLimit(1);
    const sizeOfLane = (): number => lane.activeCount + lane.pendingCount;
    if (queue.size >= mostPerNamespace || sizeOfLane() >= mostPerReceiver)
      return this.#record(delivery, "dropped", "too many notifications wait to be sent");
    this.#queues.set(namespace, queue);
    queue.lanes.set(secret, lane);
    queue.size++;
    const pending = lane(() => this.#deliver(delivery, queue)).then((why) => {
      this.#pending.delete(pending);
      if (sizeOfLane() === 0) queue.lanes.delete(secret);
      if (--queue.size === 0) this.#queues.delete(namespace);
      this.#record(delivery, why ? "failed" : "sent", why);
    });
    this.#pending.add(pending);
  }

  /** Resolves with why it was not sent, if so. */
  async #deliver(delivery: Delivery, { requests }: NamespaceQueue): Promise<string | undefined> {
    const deadline = Date.parse(delivery.notification.time) + retryPeriod;
    for (let attempt = 1; ; attempt++) {
      const failure = await requests(() => this.#attempt(delivery, attempt));
      if (!failure) return undefined;
      if (this.#closed.signal.aborted) return "the controller stopped";
      const { message, retryable, retryAfter = 0 } = failure;
      const delay = Math.max(retryAfter, backoff(1000, attempt - 1, 60_000));
      const isOver = attempt === mostAttempts || Date.now() + delay > deadline;
      if (!retryable || isOver || this.#closing.signal.aborted) return message;
      if (attempt === 1)
        this.#deps.log.info(fieldsOf(delivery), `a notification will be retried: ${message}`);
      // A stop shortens the backoff, but not the wait that the receiver asked for.
      await Promise.allSettled([
        sleep(delay, this.#closing.signal),
        sleep(retryAfter, this.#closed.signal),
      ]);
    }
  }

  /** Reads the Secret each time, so that a corrected one serves the retries. */
  async #attempt(delivery: Delivery, attempt: number): Promise<Failure | undefined> {
    const { resource, receiver, notification } = delivery;
    const { client, allowed } = this.#deps;
    const { signal } = this.#closed;
    try {
      const { namespace } = resource.metadata;
      const secret = await client.find("Secret", { namespace, name: receiver.secret, signal });
      // It may be applied just after the resource.
      if (!secret) return { message: "it does not exist", retryable: attempt < 3 };
      const webhook = webhookOf(secret.data ?? {}, allowed);
      const format = receiver.format ?? formatOf(webhook.address);
      const body = JSON.stringify(payloadOf(notification, format));
      return await post(webhook, { id: notification.id, body, format }, signal);
    } catch (error) {
      return { message: messageOf(error), retryable: !hasCode(error, "InvalidInput", "Forbidden") };
    }
  }

  #record(delivery: Delivery, outcome: DeliveryOutcome, why?: string): void {
    const { resource, receiver, notification } = delivery;
    const { log, events } = this.#deps;
    this.outcomes[outcome]++;
    const to = `to the address in Secret/${receiver.secret}`;
    if (!why) return log.info(fieldsOf(delivery), `${notification.event} was sent ${to}`);
    const [reason, message] = [
      "NotificationFailed",
      `${notification.event} was not sent ${to}: ${why}`,
    ];
    log.warn({ ...fieldsOf(delivery), reason }, message);
    events.record(resource, { type: "Warning", reason, message });
  }
}

/** A Secret that is listed twice gets one notification. */
export function receiversOf({ spec }: Notifying, event: NotifyEvent): Receiver[] {
  const wanting = spec.notify?.filter(({ events }) => events?.includes(event) ?? true) ?? [];
  return [...new Map(wanting.map((it) => [it.secret, it])).values()];
}

function fieldsOf({ resource, notification }: Delivery): object {
  return { kind: resource.kind, key: keyOf(resource), notification: notification.id };
}

// Watches one kind as widely as the user may, and knows whether what it holds is current.
import { sleep } from "../../async/timers.js";
import type { KubeClient } from "../../client/kube-client.js";
import { hasCode } from "../../objects/errors.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import type { KindRef } from "../../objects/scheme.js";
import { Informer, type InformerOptions } from "../../runtime/informer.js";
import { problemOf } from "../problem.js";
import type { FeedState } from "../protocol.js";

interface FeedOptions<T> extends Omit<InformerOptions<T>, "namespace" | "onError"> {
  /** Each is tried if the one before is forbidden. Undefined stands for all namespaces. */
  namespaces: readonly (string | undefined)[];
  /** Called with each object that was added, changed or deleted, or that may have been. */
  onObject: (object: T) => void;
  onState: () => void;
}

const retryDelay = { Disconnected: 1000, NotInstalled: 5000, Forbidden: 15_000 };

export class Feed<T extends ObjectHead> {
  state: FeedState = { state: "Loading" };
  #informer: Informer<T> | undefined;
  #namespace: string | undefined;

  constructor(
    private readonly client: KubeClient,
    private readonly kind: KindRef,
    private readonly options: FeedOptions<T>,
  ) {}

  /** While it is disconnected, the objects as they were last seen. */
  list(): T[] {
    return this.#informer?.list() ?? [];
  }

  /** Whether `list` has the objects of that namespace. */
  covers(namespace: string | undefined): boolean {
    return !!this.#informer && (this.#namespace ?? namespace) === namespace;
  }

  /** Runs until the signal fires, and then rejects. */
  async run(signal: AbortSignal): Promise<never> {
    for (;;) {
      let error: unknown;
      for (const namespace of this.options.namespaces) {
        error = await this.#watchUntilError(namespace, signal);
        if (!hasCode(error, "Forbidden")) break;
      }
      const refusal = hasCode(error, "Forbidden") ? "Forbidden" : "Disconnected";
      const state = hasCode(error, "UnknownKind") ? "NotInstalled" : refusal;
      if (state !== "Disconnected") this.#use(undefined);
      const since = this.state.state === state ? this.state.since : new Date().toISOString();
      this.#report({ state, since, problem: problemOf(error) });
      await sleep(retryDelay[state], signal);
    }
  }

  /** An informer does not say when a broken watch is current again. A new one's list does. */
  async #watchUntilError(namespace: string | undefined, signal: AbortSignal): Promise<unknown> {
    const { namespaces, onObject, onState, ...selection } = this.options;
    const broken = new AbortController();
    const stop = (): void => broken.abort();
    signal.addEventListener("abort", stop);
    return new Promise((onError) => {
      const informer = new Informer<T>(this.client, this.kind, {
        ...selection,
        namespace,
        onError,
      });
      const ended = (): void => onError(signal.reason);
      broken.signal.addEventListener("abort", ended);
      informer.start(broken.signal).then(() => {
        if (broken.signal.aborted) return;
        informer.subscribe(({ before, after }) => {
          for (const object of [before, after]) if (object) onObject(object);
        });
        this.#namespace = namespace;
        this.#use(informer);
        this.#report({ state: "Live", namespace });
      }, ended);
    }).finally(() => {
      signal.removeEventListener("abort", stop);
      stop();
    });
  }

  #use(informer: Informer<T> | undefined): void {
    const before = this.list();
    this.#informer = informer;
    for (const object of [...before, ...this.list()]) this.options.onObject(object);
  }

  #report(state: FeedState): void {
    this.state = state;
    this.options.onState();
  }
}

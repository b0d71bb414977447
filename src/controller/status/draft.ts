// Collects what an operator's own code reports during one reconcile, until the status is written.
import { plainCopy } from "../../apply/input/plain-data.js";
import { copyMaskerOf, type SecretSource } from "../../masking/copy-masking.js";
import { invalidInput } from "../../objects/errors.js";
import type { Fields } from "../../objects/kube-object.js";
import type { Scheme } from "../../objects/scheme.js";
import type { EventContent } from "../../runtime/event-recorder.js";
import type { ResourceContext } from "../reconciler/options.js";
import type { WatchedKind } from "../reconciler/shared-watches.js";
import { statusSchema } from "./status-schema.js";
import { isReconcilersCondition } from "./status.js";

export type DraftCondition = Parameters<ResourceContext["setCondition"]>[0];

/** A time that has passed, as `expiry - Date.now()` may give, must not make a hot loop. */
const shortestDelay = 1000;

export class Draft {
  /** Undefined removes a field. */
  readonly fields: Fields = {};
  readonly conditions: DraftCondition[] = [];
  readonly events: EventContent[] = [];
  requeueAt = Infinity;
  /** Each gives what holds values of the set's Secrets: its input, or the live ones. */
  readonly secrets: (() => SecretSource)[] = [];
  readonly #scheme: Scheme;

  constructor(scheme: Scheme) {
    this.#scheme = scheme;
  }

  /** Keelson's own text is masked where it arises, but the operator's may quote any value. */
  mask(text: string, namespace: string): string {
    if (!text || this.secrets.length === 0) return text;
    const sources = this.secrets.map((it) => it());
    return copyMaskerOf(sources, namespace)(text, text);
  }

  /** What it is asked to watch is added to `watched`. */
  context(
    { set, signal }: { set: { name: string }; signal: AbortSignal },
    watched: WatchedKind[] = [],
  ): ResourceContext {
    return {
      signal,
      setName: set.name,
      watch: (ref) => {
        const { name, namespace } = ref;
        watched.push({ ...this.#scheme.kindOf(ref), name, namespace });
      },
      setStatus: (fields) => {
        for (const [name, value] of Object.entries(fields as Fields)) {
          if (Object.hasOwn(statusSchema.shape, name))
            throw invalidInput(`status.${name} is the reconciler's; give your field another name`);
          this.fields[name] = plainCopy(value, ["status", name]) ?? undefined;
        }
      },
      setCondition: (condition) => {
        if (isReconcilersCondition(condition))
          throw invalidInput(`the condition ${condition.type} is the reconciler's; use readyCheck`);
        this.conditions.push(condition);
      },
      recordEvent: (event) => void this.events.push(event),
      requeueAfter: (delay) => {
        if (typeof delay !== "number" || Number.isNaN(delay))
          throw invalidInput("requeueAfter needs a number of milliseconds");
        this.requeueAt = Math.min(this.requeueAt, Date.now() + Math.max(delay, shortestDelay));
      },
    };
  }
}

// Reads the end of the log of the container that holds a Pod up, with Secrets masked.
import { within } from "../../async/timers.js";
import type { KubeClient } from "../../client/kube-client.js";
import { numberAt, textAt } from "../../health/conditions.js";
import { troubledContainerOf } from "../../health/pod-trouble.js";
import { printable } from "../../masking/text-masking.js";
import { fieldAt } from "../../objects/field-path.js";
import { refOf } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { SecretMasks } from "./secret-masks.js";

const limits = { tailLines: 10, limitBytes: 65_536 };
const longestLine = 300;
const readTime = 1500;
/** How often the log of a running container is read again. */
const rereadAfter = 10_000;

export class ContainerLogs {
  readonly #client: KubeClient;
  readonly #masks: SecretMasks;
  readonly #known = new Map<string, string[]>();

  constructor(client: KubeClient, masks: SecretMasks) {
    this.#client = client;
    this.#masks = masks;
  }

  /** No lines if the container has never run, or its log cannot be read. */
  async of(pod: KubeObject, outer: AbortSignal): Promise<string[]> {
    const status = troubledContainerOf(pod);
    const previous = fieldAt(status, "state", "waiting") !== undefined;
    if (!status || (previous && !fieldAt(status, "lastState", "terminated"))) return [];
    const container = textAt(status, "name");
    const moment = fieldAt(status, "state", "running")
      ? Math.floor(Date.now() / rereadAfter)
      : previous;
    const key = [pod.metadata.uid, container, numberAt(status, "restartCount"), moment].join();
    const known = this.#known.get(key);
    if (known) return known;

    const text = await within(readTime, outer, (signal) =>
      this.#client.podLog({ ...refOf(pod), signal }, { ...limits, container, previous }),
    ).catch(() => "");
    // A line that the limit cut short may end in half a secret, which no mask would match.
    const isCut = Buffer.byteLength(text) >= limits.limitBytes;
    const whole = isCut ? text.slice(0, text.lastIndexOf("\n") + 1) : text;
    const lines = (whole && (await this.#masks.maskFor(pod, outer))(whole))
      .split("\n")
      .map((line) => printable(line).slice(0, longestLine))
      .filter(Boolean)
      .slice(-limits.tailLines);
    if (!outer.aborted) this.#known.set(key, lines);
    return lines;
  }
}

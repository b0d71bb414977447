import { within } from "../../async/timers.js";
import { textAt, trueCondition } from "../../health/conditions.js";
import { KeelsonError, throwIfAborted } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import type { Health } from "../../objects/health.js";
import { refOf, subjectOf } from "../../objects/identity.js";
import { isFleet } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { sourceOf } from "../../sources/source-kinds.js";
import type { Source, SourceSpec } from "../../sources/source.js";
import { selectorOf } from "../live/live-state.js";
import type { Run } from "../run.js";

const registryTimeout = 3000;

/** Finds the Manifests and Fleets whose OCI tag has moved, which the controller only polls for. */
export class MovedTags {
  readonly #run: Run;
  /** By resource and revision, so that a wait asks the registry again only after a new one. */
  readonly #answers = new Map<string, Promise<Health | undefined>>();

  constructor(run: Run) {
    this.#run = run;
  }

  /** Undefined unless the tag is seen to have moved. */
  async of(live: KubeObject, spec: SourceSpec | undefined): Promise<Health | undefined> {
    const source = sourceOf(spec);
    const { polled } = source;
    const isSettled = trueCondition(live, "Ready") ?? fieldAt(live, "spec", "suspend");
    if (!polled || polled.pinnedTo !== undefined || !isSettled) return undefined;
    const key = [live.metadata.uid, polled.ref, textAt(live, "status", "revision")].join(" ");
    const answer = this.#answers.get(key) ?? this.#check(live, source);
    this.#answers.set(key, answer);
    return answer;
  }

  async #check(live: KubeObject, source: Source): Promise<Health | undefined> {
    const { client, signal, emit } = this.#run;
    const { name, namespace = "" } = live.metadata;
    const command = `keelson reconcile ${live.kind.toLowerCase()}/${name} -n ${namespace}`;
    try {
      const [applied, pin] = await Promise.all([
        this.#appliedDigest(live),
        within(registryTimeout, signal, async (signal) =>
          source.resolve?.({ cluster: { client, namespace }, signal }),
        ),
      ]);
      if (applied === undefined || applied === pin?.version) return undefined;
      const message = `${source.polled?.ref} has moved to ${String(pin?.version)}, which waits for the next full check; to start one, run: ${command}`;
      return { status: "InProgress", message };
    } catch (error) {
      throwIfAborted(signal);
      if (!(error instanceof KeelsonError)) throw error;
      // Many registries are open only to the cluster, and no wait from outside could ever end.
      const message = `${subjectOf(refOf(live))} is judged as of its last check, since its tag cannot be resolved from here (${error.message}); to be sure, run: ${command}`;
      emit({ type: "warning", message });
      return undefined;
    }
  }

  /** A Fleet's revision is no digest, but its Manifests are pinned to one. */
  async #appliedDigest(live: KubeObject): Promise<string | undefined> {
    const revision = textAt(live, "status", "revision");
    if (!isFleet(live) || !revision) return revision;
    const { client, signal } = this.#run;
    const { name, namespace } = live.metadata;
    const labels = { "keelson.dev/fleet": name, "keelson.dev/revision": revision };
    const query = { namespace, labelSelector: selectorOf(labels), limit: 1, signal };
    const { items } = await client.list({ apiVersion: live.apiVersion, kind: "Manifest" }, query);
    return sourceOf(fieldAt(items[0], "spec", "source")).polled?.pinnedTo;
  }
}

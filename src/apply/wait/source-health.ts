// Checks the health of a Manifest or Fleet against its current source. Its generation does not
// change with a ConfigMap, a Secret or a tag, so its status may be about the previous release.
import { isDeepStrictEqual } from "node:util";
import { Memo } from "../../async/memo.js";
import { within } from "../../async/timers.js";
import { conditionOf, explain, textAt, trueCondition } from "../../health/conditions.js";
import { staleStatus, terminating } from "../../health/lifecycle.js";
import { KeelsonError, throwIfAborted } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import type { Health } from "../../objects/health.js";
import { refOf, subjectOf, type ObjectRef } from "../../objects/identity.js";
import { fleetLabel, isFleet, isManifest, revisionLabel } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { sourceOf } from "../../sources/source-kinds.js";
import { copyNameOf, inputObjectsOf, observedSourceOf } from "../../sources/source-version.js";
import type { Source, SourceSpec } from "../../sources/source.js";
import { getLive, selectorOf } from "../live/live-state.js";
import type { Run } from "../run.js";

const registryTimeout = 3000;

export function hasSource(live: KubeObject): boolean {
  return isManifest(live) || isFleet(live);
}

export function isSuspended(live: KubeObject): boolean {
  return fieldAt(live, "spec", "suspend") === true;
}

/** The health in a Manifest's or Fleet's status, for any version of its source. */
export function reportedHealth({ healthChecker }: Run, live: KubeObject): Health {
  const gone = terminating(live);
  if (gone) return gone;
  if (isSuspended(live))
    return { status: "Failed", message: "is suspended, so its source is not applied" };
  const health = healthChecker.healthOf(live);
  const ready = conditionOf(live, "Ready");
  if (health.status !== "InProgress" || staleStatus(live) || !ready) return health;
  // With no work left, as when drift is only reported, the resource will not become Ready.
  const isIdle = ready.status === "False" && !trueCondition(live, "Reconciling");
  return isIdle ? { status: "Failed", message: explain(ready) } : health;
}

export class SourceHealth {
  readonly #run: Run;
  /** By resource and revision, so that a wait asks the registry once per revision. */
  readonly #tagChecks: Memo | undefined;

  constructor(run: Run, { resolvesTags }: { resolvesTags: boolean }) {
    this.#run = run;
    this.#tagChecks = resolvesTags ? new Memo() : undefined;
  }

  async of(live: KubeObject): Promise<Health> {
    const health = reportedHealth(this.#run, live);
    if (terminating(live) || isSuspended(live) || staleStatus(live)) return health;
    const behind = await this.behind(live);
    // A reported failure is the more useful answer for a user who may not read the source.
    return behind?.status === "Unknown" && health.status === "Failed" ? health : (behind ?? health);
  }

  /** Why the status is not known to be about the present source. Undefined if it is. */
  async behind(live: KubeObject): Promise<Health | undefined> {
    const template = isFleet(live) ? fieldAt(live, "spec", "template") : live.spec;
    const spec = fieldAt<SourceSpec>(template, "source");
    const inputs = inputObjectsOf(template, live.metadata.namespace);
    const named = [...new Set(inputs.map(subjectOf))].join(" or ") || "its source";
    try {
      if (await this.#hasRead(live, template, inputs))
        return await this.#movedTag(live, sourceOf(spec));
    } catch (error) {
      throwIfAborted(this.#run.signal);
      if (!(error instanceof KeelsonError)) throw error;
      const message = `cannot tell whether it has applied ${named} as it is now: ${error.message}`;
      return { status: error.retryable ? "InProgress" : "Unknown", message };
    }
    const isOutdated = isManifest(live) && !textAt(live, "status", "observedSource");
    const advice = isOutdated ? "; a controller older than this command never reports it" : "";
    const message = `its controller has not read ${named} as it is now${advice}`;
    return { status: "InProgress", message };
  }

  async #hasRead(live: KubeObject, template: unknown, inputs: ObjectRef[]): Promise<boolean> {
    const [source] = inputs;
    // Without `valuesFrom`, a Fleet has no `observedSource`.
    if (isFleet(live) && !fieldAt(template, "valuesFrom"))
      return !source || this.#hasCopied(live, source);
    // A suspended Manifest reports on each generation without reading its source.
    if (!source && !isSuspended(live)) return true;
    const heads = await Promise.all(inputs.map((ref) => getLive(this.#run, ref, true)));
    return textAt(live, "status", "observedSource") === observedSourceOf(template, heads);
  }

  /** A Fleet rolls out an immutable copy of its source, named after the revision. */
  async #hasCopied(fleet: KubeObject, source: ObjectRef): Promise<boolean> {
    const name = copyNameOf(fleet, textAt(fleet, "status", "revision"));
    const [present, copy] = await Promise.all(
      [source, { ...source, name }].map((ref) => getLive(this.#run, ref)),
    );
    // If the source could not be copied, a status that says so is current.
    const reason = conditionOf(fleet, "Ready")?.reason;
    if (!present || !copy) return reason === "InvalidSource" || reason === "SourceUnavailable";
    return ["data", "binaryData"].every((key) => isDeepStrictEqual(present[key], copy[key]));
  }

  /** Undefined unless the tag or branch is seen to have moved, which the controller only polls for. */
  async #movedTag(live: KubeObject, source: Source): Promise<Health | undefined> {
    const { polled } = source;
    const isSettled = trueCondition(live, "Ready") ?? fieldAt(live, "spec", "suspend");
    if (!this.#tagChecks || !polled || polled.pinnedTo !== undefined || !isSettled)
      return undefined;
    const taken = [textAt(live, "status", "revision"), textAt(live, "status", "source", "commit")];
    const key = [live.metadata.uid, polled.ref, ...taken].join(" ");
    return this.#tagChecks.once(key, () => this.#checkTag(live, source));
  }

  async #checkTag(live: KubeObject, source: Source): Promise<Health | undefined> {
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
      const { polled, title } = sourceOf(pin?.spec);
      const now = title?.commit ?? polled?.pinnedTo;
      if (applied === undefined || applied === now) return undefined;
      const message = `${source.polled?.ref} has moved to ${now}, which its controller has yet to see; to have it look, run: ${command}`;
      return { status: "InProgress", message };
    } catch (error) {
      throwIfAborted(signal);
      if (!(error instanceof KeelsonError)) throw error;
      // Many registries are open only to the cluster, and no wait from outside could ever end.
      const message = `the health of ${subjectOf(refOf(live))} is as of its last check, since its source cannot be resolved from here (${error.message}); to be sure, run: ${command}`;
      emit({ type: "warning", message });
      return undefined;
    }
  }

  /** A Fleet's revision is no digest, but its Manifests are pinned to one. */
  async #appliedDigest(live: KubeObject): Promise<string | undefined> {
    const commit = textAt(live, "status", "source", "commit");
    const revision = textAt(live, "status", "revision");
    if (commit || !isFleet(live) || !revision) return commit ?? revision;
    const { client, signal } = this.#run;
    const { name, namespace } = live.metadata;
    const labels = { [fleetLabel]: name, [revisionLabel]: revision };
    const query = { namespace, labelSelector: selectorOf(labels), limit: 1, signal };
    const { items } = await client.list({ apiVersion: live.apiVersion, kind: "Manifest" }, query);
    return sourceOf(fieldAt(items[0], "spec", "source")).polled?.pinnedTo;
  }
}

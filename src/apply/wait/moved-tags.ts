import { within } from "../../async/timers.js";
import { textAt, trueCondition } from "../../health/conditions.js";
import { KeelsonError, throwIfAborted } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import type { Health } from "../../objects/health.js";
import { refOf, subjectOf } from "../../objects/identity.js";
import { isFleet } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { registryAccess, type OciSource } from "../../sources/registry-access.js";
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

  /** `spec` is the Manifest's, or the Fleet's template. Undefined unless the tag is seen to have moved. */
  async of(live: KubeObject, spec: unknown): Promise<Health | undefined> {
    const oci = fieldAt<OciSource>(spec, "source", "oci");
    const isSettled = trueCondition(live, "Ready") ?? fieldAt(live, "spec", "suspend");
    if (!oci || oci.ref.includes("@") || !isSettled) return undefined;
    const key = [live.metadata.uid, oci.ref, textAt(live, "status", "revision")].join(" ");
    const answer = this.#answers.get(key) ?? this.#ask(live, oci);
    this.#answers.set(key, answer);
    return answer;
  }

  async #ask(live: KubeObject, oci: OciSource): Promise<Health | undefined> {
    const { client, signal, emit } = this.#run;
    const { name, namespace = "" } = live.metadata;
    const command = `keelson reconcile ${live.kind.toLowerCase()}/${name} -n ${namespace}`;
    // Most runs meet no tag, and need not load the registry client.
    const { ArtifactStore } = await import("../../oci/artifact-store.js");
    try {
      const [applied, present] = await Promise.all([
        this.#appliedDigest(live),
        within(registryTimeout, signal, async (limit) =>
          new ArtifactStore().resolve(oci.ref, await registryAccess(client, namespace, oci, limit)),
        ),
      ]);
      if (applied === undefined || applied === present) return undefined;
      const message = `${oci.ref} has moved to ${present}, which waits for the next full check; to start one, run: ${command}`;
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
    return textAt(items[0], "spec", "source", "oci", "ref")?.split("@")[1];
  }
}

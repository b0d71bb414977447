// Finds the data that deleting an object would destroy.
import { ApiError } from "../../client/api-error.js";
import type { ManagedFieldsEntry } from "../../kubernetes/index.js";
import type { Problem } from "../../objects/advice.js";
import { KeelsonError } from "../../objects/errors.js";
import { groupOf, refOf } from "../../objects/identity.js";
import {
  isApiService,
  isCrd,
  isData,
  isNamespace,
  isPvc,
  isSecret,
  kindIn,
} from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { someOf } from "../../objects/phrases.js";
import { isMarkedKeep, isMarkedSkip } from "../input/annotations.js";
import { getLive } from "../live/live-state.js";
import { isStored, search } from "../live/search.js";
import { isByHand } from "../managed-fields/classify-managers.js";
import { applyEntryOf, managedFieldsOf } from "../managed-fields/field-owners.js";
import { fieldSetOf } from "../managed-fields/field-sets.js";
import { asRefusal, unlessOutage } from "../refusals.js";
import type { Run } from "../run.js";
import { makesClaims } from "./claims.js";
import type { OwnerGraph } from "./owner-graph.js";
import { isEdited, stockAmong } from "./stock-objects.js";

/** Controllers copy their owner's annotations onto these kinds. */
const inheritsAnnotations = kindIn("Pod", "ReplicaSet.apps", "ControllerRevision.apps");
const isDisposable = kindIn("Event", "Event.events.k8s.io", "Endpoints");

export class DataGuards {
  readonly #run: Run;
  readonly #graph: OwnerGraph;

  constructor(graph: OwnerGraph) {
    this.#run = graph.run;
    this.#graph = graph;
  }

  /**
   * Why the object must be kept. An object that cannot be checked is kept. With `deleteData`, only
   * content that is annotated to stay is a reason.
   */
  async objection(live: KubeObject, deleteData = false): Promise<Problem | undefined> {
    const own = deleteData ? undefined : dataIn(live, this.#run.owner.field);
    if (own) return own;
    const guards = deleteData
      ? [this.#holdsWhatIsKept]
      : [this.#definesData, this.#holdsData, this.#ownsData];
    for (const guard of guards) {
      const found = await guard.call(this, live).catch(asRefusal);
      if (found instanceof KeelsonError) {
        // A webhook may be down for good, as may an API group that a Namespace needs.
        const lasting =
          (isNamespace(live) && !deleteData) || (found instanceof ApiError && found.webhookFailed);
        const retryable = found.retryable && !lasting;
        return { reason: "Unverified", message: `it may hold data: ${found.message}`, retryable };
      }
      if (found) return found;
    }
    return undefined;
  }

  /** The instances that would be deleted only because their CRD is. */
  async instancesOf(crd: KubeObject): Promise<KubeObject[]> {
    const { client, signal } = this.#run;
    const options = { ...refOf(crd), signal };
    const { spec, status } = await client.get("CustomResourceDefinition", options);
    // A CRD that is not Established has no instances, and its kind may be another CRD's.
    const established = status?.conditions?.some(
      ({ type, status }) => type === "Established" && status === "True",
    );
    if (!established) return [];
    const version = spec.versions.find(({ served }) => served)?.name;
    if (!version) throw new KeelsonError("UnknownKind", "it serves no version to list");
    const kind = {
      apiVersion: `${spec.group}/${version}`,
      kind: status?.acceptedNames?.kind ?? spec.names.kind,
    };
    const { items } = await client.list(kind, { metadataOnly: true, quiet: true, signal });
    const going = await this.#run.map(items, (item) => this.#graph.goesAnyway(item));
    return items.filter((_, index) => !going[index]);
  }

  async #definesData(live: KubeObject): Promise<Problem | undefined> {
    const instances = isCrd(live) ? await this.instancesOf(live) : [];
    if (instances.length === 0) return undefined;
    return { reason: "HasInstances", message: `it has instances: ${someOf(instances.map(refOf))}` };
  }

  async #holdsData(live: KubeObject): Promise<Problem | undefined> {
    if (!isNamespace(live)) return undefined;
    const contents = await this.#contentsOf(live.metadata.name);
    const uids = new Set(contents.map(({ metadata }) => metadata.uid));
    const stock = stockAmong(contents);
    // By UID, since OpenShift serves each RoleBinding under a group of its own too.
    const stockUids = new Set(stock.map(({ metadata }) => metadata.uid));
    const isForeign = async (item: KubeObject): Promise<boolean> => {
      const { uid, ownerReferences = [] } = item.metadata;
      if (stockUids.has(uid)) return false;
      if (isPvc(item) && !isEphemeral(item)) return true;
      // An object with an owner in this Namespace is covered by the check of that owner.
      const ownedHere = ownerReferences.some((owner) => uids.has(owner.uid));
      return !ownedHere && !(await this.#graph.goesAnyway(item));
    };
    const holdsEdits = async (item: KubeObject): Promise<boolean> =>
      !(await this.#graph.goesAnyway(item)) && isEdited(this.#run, item, contents);

    // Stock objects cost a request each, so they are read only if nothing else keeps the Namespace.
    for (const [items, test] of [
      [contents, isForeign],
      [stock, holdsEdits],
    ] as const) {
      const lasting = items.filter(({ metadata }) => !metadata.deletionTimestamp);
      const answers = await this.#run.map(lasting, test);
      const held = lasting.filter((_, index) => answers[index]).map(refOf);
      if (held.length > 0) return { reason: "NotEmpty", message: `it holds ${someOf(held)}` };
    }
    return undefined;
  }

  /** An object that was released, however long ago, still has its keep annotation. */
  async #holdsWhatIsKept(live: KubeObject): Promise<Problem | undefined> {
    const contents = isNamespace(live)
      ? await this.#contentsOf(live.metadata.name, false)
      : isCrd(live)
        ? await this.instancesOf(live).catch(unlessOutage)
        : undefined;
    const kept = (contents ?? []).filter(
      (it) =>
        (isMarkedKeep(it) || isMarkedSkip(it)) &&
        !it.metadata.deletionTimestamp &&
        !(it.metadata.ownerReferences && inheritsAnnotations(it)),
    );
    if (kept.length === 0) return undefined;
    const message = `it would take along ${someOf(kept.map(refOf))}, annotated to stay`;
    return { reason: "InUse", message };
  }

  /** The garbage collector deletes a claim with any ancestor of the claim or its Namespace. */
  async #ownsData(live: KubeObject): Promise<Problem | undefined> {
    const { namespace, uid } = live.metadata;
    const claims = await this.#graph
      .remember(`claims in ${namespace}`, () => this.#claimsByAncestor(namespace))
      .catch((error: unknown) => {
        // A user who may not list claims can still prune the kinds that make none.
        if (asRefusal(error).code !== "Forbidden" || makesClaims(live)) throw error;
        return undefined;
      });
    const owned = claims?.get(uid ?? "");
    return owned && { reason: "OwnsData", message: `it owns ${someOf(owned.map(refOf))}` };
  }

  async #claimsByAncestor(namespace: string | undefined): Promise<Map<string, KubeObject[]>> {
    const claims = new Map<string, KubeObject[]>();
    const climb = async (claim: KubeObject, from: KubeObject): Promise<void> => {
      for (const uid of await this.#graph.ancestorsOf(from)) {
        claims.set(uid, [...(claims.get(uid) ?? []), claim]);
      }
    };
    const lasting = (await this.#graph.claims.in(namespace)).filter((it) => !isEphemeral(it));
    await this.#run.map(lasting, async (claim) => {
      await climb(claim, claim);
      // Only a cluster-scoped object can own a Namespace.
      const parent =
        namespace === undefined && (await this.#getNamespace(claim.metadata.namespace));
      if (parent) await climb(claim, parent);
    });
    return claims;
  }

  async #contentsOf(namespace: string, mustListAll = true): Promise<KubeObject[]> {
    const { client, signal } = this.#run;
    const { resources, unavailable } = await this.#graph.remember("kinds", () =>
      client.discovery.all({ signal }),
    );
    const deletedApis = [...this.#graph.deleting.values()].filter(isApiService).map(refOf);
    const down = unavailable.filter(
      (api) => !deletedApis.some(({ name }) => name === `${api.split("/")[1]}.${groupOf(api)}`),
    );
    if (down.length > 0 && mustListAll) {
      throw new KeelsonError("Unavailable", `${down.join(", ")} is unavailable`);
    }

    const stored = resources.filter((it) => it.namespaced && isStored(it) && !isDisposable(it));
    const lists = await this.#run.map(stored, async (resource) => {
      const listing = search(this.#run, resource, { namespace });
      return (await (mustListAll ? listing : listing.catch(unlessOutage))) ?? [];
    });
    return lists.flat();
  }

  #getNamespace(name = ""): Promise<KubeObject | undefined> {
    const ref = { apiVersion: "v1", kind: "Namespace", name };
    return this.#graph.remember(`Namespace ${name}`, () => getLive(this.#run, ref, true));
  }
}

/** A Pod's ephemeral volume is named after the Pod, and is meant to go with it. */
function isEphemeral({ metadata: { name, ownerReferences = [] } }: KubeObject): boolean {
  return ownerReferences.some((it) => it.kind === "Pod" && name.startsWith(`${it.name}-`));
}

function dataIn(live: KubeObject, us: string): Problem | undefined {
  if (isData(live)) return { reason: "Data", message: "it holds data" };
  const applied = isSecret(live) && applyEntryOf(live, us);
  if (!applied) return undefined;
  // A value that a person put into a Secret is in no input, and may be the only copy.
  const keysOf = (it: ManagedFieldsEntry): string[] => Object.keys(fieldSetOf(it)["f:data"] ?? {});
  const isAdded = (key: string): boolean => key !== "." && !keysOf(applied).includes(key);
  const by = managedFieldsOf(live).find((entry) => isByHand(entry) && keysOf(entry).some(isAdded));
  return (
    by && { reason: "Data", message: `it holds values that were set by hand ("${by.manager}")` }
  );
}

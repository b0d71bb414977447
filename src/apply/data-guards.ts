import type { OwnerReference } from "kubernetes-types/meta/v1.js";
import { ApiError } from "../client/api-error.js";
import { KeelsonError } from "../objects/errors.js";
import { groupKindOf, groupOf, refOf } from "../objects/identity.js";
import type { KubeObject } from "../objects/kube-object.js";
import { isApiService, isClaim, isCrd, isCustom, isNamespace, kindIn } from "./kinds.js";
import { lookAt, whereServed } from "./observe.js";
import { asRefusal, someOf, type Explanation } from "./problems.js";
import type { Run } from "./run.js";

const isVolume = kindIn("PersistentVolumeClaim", "PersistentVolume");
const isStatefulSet = kindIn("StatefulSet.apps");
const isBookkeeping = kindIn("Event", "Event.events.k8s.io", "Endpoints");
const inEveryNamespace = ["ConfigMap/kube-root-ca.crt", "ServiceAccount/default"];

interface Objection extends Explanation {
  /** The check met an outage that is likely to pass. */
  retryable?: boolean;
}

/** Finds the data that deleting an object would destroy. It remembers what it has read. */
export class DataGuards {
  readonly #run: Run;
  readonly #doomed: ReadonlyMap<string, KubeObject>;
  readonly #answers = new Map<string, Promise<unknown>>();

  /** @param doomed - By UID, what the run deletes anyway, and so is nobody's loss. */
  constructor(run: Run, doomed: ReadonlyMap<string, KubeObject> = new Map()) {
    this.#run = run;
    this.#doomed = doomed;
  }

  /** Why the object must be kept, if it must. What cannot be checked is kept. */
  async objection(live: KubeObject): Promise<Objection | undefined> {
    const guards = [this.#isData, this.#definesData, this.#holdsData, this.#ownsData];
    for (const guard of guards) {
      const found = await guard.call(this, live).catch(asRefusal);
      if (found instanceof KeelsonError) {
        // Someone's webhook may be down for good, as may the API groups in a Namespace.
        const lasting = isNamespace(live) || (found instanceof ApiError && found.webhookFailed);
        const retryable = found.retryable && !lasting;
        return { reason: "Unverified", message: `it may hold data: ${found.message}`, retryable };
      }
      if (found) return found;
    }
    return undefined;
  }

  /** The instances of a CRD that would go only because the CRD does. */
  async instancesOf(crd: KubeObject): Promise<KubeObject[]> {
    const { client, signal } = this.#run;
    const { spec, status } = await client.get("CustomResourceDefinition", {
      ...refOf(crd),
      signal,
    });
    // Until it is established it has no instances, and its kind may be another CRD's.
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
    const { items } = await client.list(kind, { metadataOnly: true, signal });
    const going = await this.#run.map(items, (item) => this.#goesAnyway(item));
    return items.filter((_, index) => !going[index]);
  }

  #isData(live: KubeObject): Promise<Explanation | undefined> {
    return Promise.resolve(
      isVolume(live) ? { reason: "Data", message: "it holds data" } : undefined,
    );
  }

  /** Deleting a CRD deletes every instance, whoever made it. */
  async #definesData(live: KubeObject): Promise<Explanation | undefined> {
    const instances = isCrd(live) ? await this.instancesOf(live) : [];
    if (instances.length === 0) return undefined;
    return { reason: "HasInstances", message: `it has instances: ${someOf(instances.map(refOf))}` };
  }

  /** Deleting a Namespace deletes everything in it, whoever made it. */
  async #holdsData(live: KubeObject): Promise<Explanation | undefined> {
    if (!isNamespace(live)) return undefined;
    const contents = await this.#contentsOf(live.metadata.name);
    const uids = new Set(contents.map(({ metadata }) => metadata.uid));
    const foreign = await this.#run.map(contents, async (item) => {
      const { name, deletionTimestamp, ownerReferences = [] } = item.metadata;
      if (deletionTimestamp || inEveryNamespace.includes(`${item.kind}/${name}`)) return [];
      if (isClaim(item) && !isEphemeral(item)) return [refOf(item)];
      // What has an owner here stands or falls with that owner, which is judged by itself.
      const ownedHere = ownerReferences.some(({ uid }) => uids.has(uid));
      return ownedHere || (await this.#goesAnyway(item)) ? [] : [refOf(item)];
    });
    if (foreign.flat().length === 0) return undefined;
    return { reason: "NotEmpty", message: `it holds ${someOf(foreign.flat())}` };
  }

  /** The garbage collector deletes a claim with its owner, or its Namespace's, however many owners lie between. */
  async #ownsData(live: KubeObject): Promise<Explanation | undefined> {
    const { namespace, uid } = live.metadata;
    const claims = await this.#remember(`claims in ${namespace}`, () =>
      this.#claimsByAncestor(namespace),
    ).catch((error: unknown) => {
      // A user who may not list claims can still prune the kinds that do not make any.
      if (asRefusal(error).code !== "Forbidden" || isStatefulSet(live) || isCustom(live))
        throw error;
      return undefined;
    });
    const owned = claims?.get(uid ?? "");
    return owned && { reason: "OwnsData", message: `it owns ${someOf(owned.map(refOf))}` };
  }

  async #claimsByAncestor(namespace: string | undefined): Promise<Map<string, KubeObject[]>> {
    const { client, signal } = this.#run;
    const kind = { apiVersion: "v1", kind: "PersistentVolumeClaim" as string };
    const { items } = await client.list(kind, { namespace, metadataOnly: true, signal });
    const claims = new Map<string, KubeObject[]>();
    const climb = async (claim: KubeObject, from: KubeObject): Promise<void> => {
      for (const reference of from.metadata.ownerReferences ?? []) {
        const known = claims.get(reference.uid) ?? [];
        if (known.includes(claim)) continue;
        claims.set(reference.uid, [...known, claim]);
        const owner = await this.#owner(from, reference);
        if (owner) await climb(claim, owner);
      }
    };
    const lasting = items.filter(
      (claim) => !claim.metadata.deletionTimestamp && !isEphemeral(claim),
    );
    await this.#run.map(lasting, async (claim) => {
      await climb(claim, claim);
      // Only a cluster-scoped object can own a Namespace.
      const home = namespace === undefined && (await this.#namespaceOf(claim));
      if (home) await climb(claim, home);
    });
    return claims;
  }

  async #contentsOf(namespace: string): Promise<KubeObject[]> {
    const { client, signal } = this.#run;
    const { resources, unavailable } = await this.#remember("kinds", () =>
      client.discovery.all({ signal }),
    );
    const doomedApis = [...this.#doomed.values()].filter(isApiService).map(refOf);
    const down = unavailable.filter(
      (api) => !doomedApis.some(({ name }) => name === `${api.split("/")[1]}.${groupOf(api)}`),
    );
    if (down.length > 0) throw new KeelsonError("Unavailable", `${down.join(", ")} is unavailable`);

    const stored = resources.filter(
      (it) => it.namespaced && ["list", "delete"].every((verb) => it.verbs.includes(verb)),
    );
    const lists = await this.#run.map(stored, async (kind) => {
      if (isBookkeeping(kind)) return [];
      const list = await whereServed(this.#run, kind, (resource) =>
        client.list(resource, { namespace, metadataOnly: true, signal }),
      );
      return list?.items ?? [];
    });
    return lists.flat();
  }

  /** Whether the run deletes the object, or the garbage collector will once the run is through. */
  async #goesAnyway(object: KubeObject, visited: readonly string[] = []): Promise<boolean> {
    const { uid = "", ownerReferences = [] } = object.metadata;
    if (this.#doomed.has(uid)) return true;
    if (ownerReferences.length === 0 || visited.includes(uid)) return false;
    for (const reference of ownerReferences) {
      const owner = await this.#owner(object, reference);
      if (owner && !(await this.#goesAnyway(owner, [...visited, uid]))) return false;
    }
    return true;
  }

  #owner(of: KubeObject, reference: OwnerReference): Promise<KubeObject | undefined> {
    const { apiVersion, kind, name, uid } = reference;
    return this.#remember(`${groupKindOf(reference)} ${uid}`, async () => {
      const ref = { apiVersion, kind, name, namespace: of.metadata.namespace };
      const owner = await lookAt(this.#run, ref, true);
      return owner?.metadata.uid === uid ? owner : undefined;
    });
  }

  #namespaceOf({
    metadata: { namespace: name = "" },
  }: KubeObject): Promise<KubeObject | undefined> {
    const ref = { apiVersion: "v1", kind: "Namespace", name };
    return this.#remember(`Namespace ${name}`, () => lookAt(this.#run, ref, true));
  }

  #remember<T>(key: string, ask: () => Promise<T>): Promise<T> {
    const answer = (this.#answers.get(key) as Promise<T> | undefined) ?? ask();
    this.#answers.set(key, answer);
    return answer;
  }
}

/** A Pod's ephemeral volume is named after the Pod, and is meant to go with it. */
function isEphemeral({ metadata: { name, ownerReferences = [] } }: KubeObject): boolean {
  return ownerReferences.some((it) => it.kind === "Pod" && name.startsWith(`${it.name}-`));
}

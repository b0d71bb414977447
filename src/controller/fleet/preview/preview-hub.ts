// One namespace of the hub, as it would be once a file is applied. The controller's code runs on it
// with the user's rights, and what it would store stays in memory.
import { Memo } from "../../../async/memo.js";
import type { KubeClient } from "../../../client/kube-client.js";
import type { ObjectOptions } from "../../../client/rest/request-options.js";
import type { Cluster } from "../../../cluster/cluster.js";
import { KeelsonError } from "../../../objects/errors.js";
import { withField } from "../../../objects/field-path.js";
import { idOf, refOf, subjectOf, type ObjectRef } from "../../../objects/identity.js";
import { clusterLabel, isSecret } from "../../../objects/kinds.js";
import type { KubeObject, ObjectHead } from "../../../objects/kube-object.js";
import type { KindRef } from "../../../objects/scheme.js";
import { ArtifactStore } from "../../../oci/artifact-store.js";
import type { Follower } from "../../../sources/source.js";
import type { Hub } from "../../hub.js";
import { manifestKind, type Manifest } from "../../manifest/manifest-schema.js";
import { isCluster } from "../selection.js";
import { asApplied } from "./as-applied.js";

/** Reads each object once, so that every cluster is planned from the same state of the source. */
class PreviewClient {
  /** The ids of the file's objects that were read. */
  readonly used = new Set<string>();
  readonly #read = new Memo();
  readonly #created = new Map<string, KubeObject>();

  constructor(
    private readonly client: KubeClient,
    private readonly file: readonly KubeObject[],
    private readonly signal: AbortSignal,
  ) {}

  get discovery(): KubeClient["discovery"] {
    return this.client.discovery;
  }

  async find(kind: KindRef, place: ObjectOptions): Promise<KubeObject | undefined> {
    const { client, signal } = this;
    const ref = this.#refOf(kind, place);
    const id = idOf(ref);
    const read = async (): Promise<KubeObject | undefined> => {
      const given = this.file.find((it) => idOf(refOf(it)) === id);
      if (!given) return client.find(ref, { ...ref, signal });
      this.used.add(id);
      const { applied } = await asApplied(client, given, signal);
      // A dry run keeps the version, from which a new revision's ID is made.
      return withField(applied, ["metadata", "resourceVersion"], "preview");
    };
    return this.#created.get(id) ?? this.#read.once(id, read);
  }

  async get(kind: KindRef, place: ObjectOptions): Promise<KubeObject> {
    const found = await this.find(kind, place);
    if (found) return found;
    const object = this.#refOf(kind, place);
    const message = `${subjectOf(object)} does not exist; create it, or add it to the file`;
    throw new KeelsonError("NotFound", message, { object });
  }

  create(object: KubeObject): Promise<KubeObject> {
    this.#created.set(idOf(refOf(object)), object);
    return Promise.resolve(object);
  }

  #refOf(kind: KindRef, { namespace, name }: ObjectOptions): ObjectRef {
    return { ...this.client.scheme.kindOf(kind), namespace, name };
  }
}

export interface PreviewHub {
  /** The hub itself, with the user's own rights. */
  cluster: Cluster;
  /** It has only what pinning and loading a source need, and no means to write. */
  hub: Hub;
  /** The kubeconfig Secrets, with their data. */
  clusters: ObjectHead[];
  manifests: Manifest[];
  /** The ids of the file's objects that have been read in place of the hub's. */
  used: ReadonlySet<string>;
}

export async function openPreviewHub(
  cluster: Cluster,
  namespace: string,
  file: readonly KubeObject[],
  signal: AbortSignal,
): Promise<PreviewHub> {
  const real = cluster.client;
  const client = new PreviewClient(real, file, signal);
  const [secrets, listed] = await Promise.all([
    real.list("Secret", { namespace, labelSelector: clusterLabel, signal }),
    real.list(manifestKind, { namespace, signal }),
  ]);
  const byName = new Map<string, ObjectHead>(secrets.items.map((it) => [it.metadata.name, it]));
  for (const given of file.filter((it) => isSecret(it) && it.metadata.namespace === namespace)) {
    const { name } = given.metadata;
    if (isCluster(given) || byName.has(name))
      byName.set(name, await client.get("Secret", { namespace, name }));
  }
  const clusters = [...byName.values()].filter(isCluster);
  const manifests = listed.items as ObjectHead[] as Manifest[];
  const poll: Follower["poll"] = async (request, signal) =>
    request.pick(await request.read(signal, namespace));
  const hub = {
    cluster: { client },
    artifacts: new ArtifactStore(),
    polls: { for: () => poll },
    manifests: cacheOf(manifests),
    secrets: cacheOf(clusters),
    configMaps: cacheOf([]),
  };
  return { cluster, hub: hub as unknown as Hub, clusters, manifests, used: client.used };
}

/** An informer's cache that never changes. */
function cacheOf<T extends ObjectHead>(objects: readonly T[]): object {
  const byName = new Map(objects.map((it) => [it.metadata.name, it]));
  return {
    get: ({ name }: { name: string }) => byName.get(name),
    list: () => objects,
    subscribe: () => () => undefined,
  };
}

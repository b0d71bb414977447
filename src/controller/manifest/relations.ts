// Indexes Manifests by the objects that they read, and the sets that they manage or depend on.
import type { Informer } from "../../runtime/informer.js";
import { keyOf, parseKey } from "../../runtime/key.js";
import { sourceOf } from "../../sources/source-kinds.js";
import { readsOf } from "../source-context.js";
import { sourceRevisionOf } from "../status/status.js";
import { clusterKeyOf, setNameOf, type Manifest } from "./manifest-schema.js";

type IndexKey = string;

export function readersOf(kind: "ConfigMap" | "Secret", namespace = "", name = ""): IndexKey {
  return `reads ${kind} ${namespace}/${name}`;
}

/** The Manifests of the same namespace and cluster that manage `set`. */
export function managersOf(manifest: Manifest, set: string): IndexKey {
  return `manages ${manifest.metadata.namespace} ${clusterKeyOf(manifest)} ${set}`;
}

export function dependentsOf(manifest: Manifest, set = setNameOf(manifest)): IndexKey {
  return `needs ${manifest.metadata.namespace} ${clusterKeyOf(manifest)} ${set}`;
}

/** The Manifests of the same namespace and cluster that follow the same repository. */
function followersLike(manifest: Manifest): IndexKey {
  const { title, polled } = sourceOf(manifest.spec.source);
  return `follows ${manifest.metadata.namespace} ${clusterKeyOf(manifest)} ${title?.url ?? polled?.ref}`;
}

function indexKeysOf(manifest: Manifest): IndexKey[] {
  const { namespace } = manifest.metadata;
  const { cluster, dependsOn = [] } = manifest.spec;
  return [
    ...readsOf(manifest.spec).map(({ kind, name }) => readersOf(kind, namespace, name)),
    ...(cluster ? [readersOf("Secret", namespace, cluster.secret)] : []),
    managersOf(manifest, setNameOf(manifest)),
    followersLike(manifest),
    ...dependsOn.map(({ name }) => dependentsOf(manifest, name)),
  ];
}

export class Relations {
  readonly #manifests: Informer<Manifest>;
  readonly #keys = new Map<IndexKey, Set<string>>();

  /** Only the Manifests that `includes` accepts are indexed. It must not change its mind. */
  constructor(
    manifests: Informer<Manifest>,
    includes: (manifest: Manifest) => boolean = () => true,
  ) {
    this.#manifests = manifests;
    for (const manifest of manifests.list().filter(includes)) this.#add(manifest);
    manifests.subscribe(({ before, after }) => {
      if (before?.metadata.generation === after?.metadata.generation) return;
      if (before) this.#remove(before);
      if (after && includes(after)) this.#add(after);
    });
  }

  find(indexKey: IndexKey): Manifest[] {
    const keys = [...(this.#keys.get(indexKey) ?? [])];
    return keys.flatMap((key) => this.#manifests.get(parseKey(key)) ?? []);
  }

  /** The others that follow the same branch or tag, whether they name it or it is the default. */
  siblingsOf(manifest: Manifest): Manifest[] {
    const refsOf = ({ spec, status }: Manifest): unknown[] =>
      [sourceOf(spec.source).polled?.ref, sourceRevisionOf(status)?.split("@")[0]].filter(Boolean);
    const refs = refsOf(manifest);
    return this.find(followersLike(manifest)).filter(
      (it) =>
        keyOf(it) !== keyOf(manifest) &&
        !it.metadata.deletionTimestamp &&
        refsOf(it).some((ref) => refs.includes(ref)),
    );
  }

  #add(manifest: Manifest): void {
    for (const indexKey of indexKeysOf(manifest)) {
      this.#keys.set(
        indexKey,
        (this.#keys.get(indexKey) ?? new Set<string>()).add(keyOf(manifest)),
      );
    }
  }

  #remove(manifest: Manifest): void {
    for (const indexKey of indexKeysOf(manifest)) {
      this.#keys.get(indexKey)?.delete(keyOf(manifest));
      if (this.#keys.get(indexKey)?.size === 0) this.#keys.delete(indexKey);
    }
  }
}

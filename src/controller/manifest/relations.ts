import type { Informer } from "../../runtime/informer.js";
import { keyOf, parseKey } from "../../runtime/key.js";
import { sourceOf } from "../../sources/source-kinds.js";
import { clusterKeyOf, setNameOf, type Manifest } from "./manifest-schema.js";

type Topic = string;

export function readersOf(kind: "ConfigMap" | "Secret", namespace = "", name = ""): Topic {
  return `reads ${kind} ${namespace}/${name}`;
}

/** The Manifests beside this one, for the same cluster, that keep the set of that name. */
export function keepersOf(manifest: Manifest, set: string): Topic {
  return `keeps ${manifest.metadata.namespace} ${clusterKeyOf(manifest)} ${set}`;
}

export function dependentsOf(manifest: Manifest, set = setNameOf(manifest)): Topic {
  return `needs ${manifest.metadata.namespace} ${clusterKeyOf(manifest)} ${set}`;
}

function topicsOf(manifest: Manifest): Topic[] {
  const { namespace } = manifest.metadata;
  const { source, cluster, dependsOn = [] } = manifest.spec;
  const { reads = [] } = sourceOf(source);
  return [
    ...reads.map(({ kind, name }) => readersOf(kind, namespace, name)),
    ...(cluster ? [readersOf("Secret", namespace, cluster.secret)] : []),
    keepersOf(manifest, setNameOf(manifest)),
    ...dependsOn.map(({ name }) => dependentsOf(manifest, name)),
  ];
}

/** Finds the Manifests that something bears on, without going through all of them. */
export class Relations {
  readonly #manifests: Informer<Manifest>;
  readonly #keys = new Map<Topic, Set<string>>();

  constructor(manifests: Informer<Manifest>) {
    this.#manifests = manifests;
    for (const manifest of manifests.list()) this.#add(manifest);
    manifests.subscribe(({ before, after }) => {
      if (before?.metadata.generation === after?.metadata.generation) return;
      if (before) this.#remove(before);
      if (after) this.#add(after);
    });
  }

  find(topic: Topic): Manifest[] {
    const keys = [...(this.#keys.get(topic) ?? [])];
    return keys.flatMap((key) => this.#manifests.get(parseKey(key)) ?? []);
  }

  #add(manifest: Manifest): void {
    for (const topic of topicsOf(manifest)) {
      this.#keys.set(topic, (this.#keys.get(topic) ?? new Set<string>()).add(keyOf(manifest)));
    }
  }

  #remove(manifest: Manifest): void {
    for (const topic of topicsOf(manifest)) {
      this.#keys.get(topic)?.delete(keyOf(manifest));
      if (this.#keys.get(topic)?.size === 0) this.#keys.delete(topic);
    }
  }
}

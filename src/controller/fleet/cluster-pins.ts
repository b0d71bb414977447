// Pins each cluster's labels and variables to the revisions, so that a change to a cluster's Secret
// goes through the waves like any other.
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Manifest } from "../manifest/manifest-schema.js";
import type { Fleet } from "./fleet-schema.js";
import { clusterOf, healthOfManifest, overridesFor } from "./manifests.js";
import type { ClusterInputs, SelectedCluster } from "./selection.js";

const strings = z.record(z.string(), z.string());
const pinSchema = z.object({ since: z.int(), labels: strings, variables: strings });

export const pinsSchema = z.object({
  /** The number of the last revision that is pinned. */
  upTo: z.int(),
  /** Each holds from the revision numbered `since` until the next. The first holds before it too. */
  clusters: z.record(z.string(), z.array(pinSchema)),
  /** The clusters that have joined, and have never applied a revision. */
  unapplied: z.array(z.string()).optional(),
});

type Pin = z.output<typeof pinSchema>;
type Numbered = { number: number } & Pick<Fleet["spec"], "overrides">;

/** A cluster that joins is pinned as it is then, for every revision so far, and stays so if it leaves. */
export class ClusterPins {
  readonly #upTo: number;
  readonly #pins: Map<string, Pin[]>;
  readonly #unapplied: Set<string>;
  readonly #applied: Set<string>;

  constructor(stored: z.output<typeof pinsSchema> | undefined, manifests: readonly Manifest[]) {
    this.#upTo = stored?.upTo ?? -1;
    this.#pins = new Map(Object.entries(stored?.clusters ?? {}));
    this.#applied = new Set(manifests.filter((it) => it.status?.revision).map(clusterOf));
    this.#unapplied = new Set(stored?.unapplied?.filter((name) => !this.#applied.has(name)));
    // Nothing runs there yet, and a variable that came too late must not need a rollout everywhere.
    for (const manifest of manifests)
      if (this.#unapplied.has(clusterOf(manifest)) && healthOfManifest(manifest) === "failed")
        this.#pins.delete(clusterOf(manifest));
  }

  /** The cluster as a revision sees it. */
  at({ number }: Numbered, cluster: SelectedCluster): SelectedCluster {
    const pins = number > this.#upTo ? [] : (this.#pins.get(cluster.name) ?? []);
    const { labels, variables } = pinAt(pins, number) ?? cluster;
    return { name: cluster.name, labels, variables };
  }

  /** Whether each cluster would get from the revision what it would get if that were made now. */
  fits(revision: Numbered, clusters: readonly SelectedCluster[]): boolean {
    const effectOf = (it: ClusterInputs): unknown => [it.variables, overridesFor(revision, it)];
    return clusters.every((it) => isDeepStrictEqual(effectOf(this.at(revision, it)), effectOf(it)));
  }

  /** Pins `newest` and the clusters that joined. Keeps what `numbers` and `away` still need. */
  next(
    newest: number,
    numbers: readonly number[],
    clusters: readonly SelectedCluster[],
    away: readonly string[],
  ): z.output<typeof pinsSchema> {
    const staying = clusters.map(({ name, labels, variables }): [string, Pin[]] => {
      const pins = this.#pins.get(name) ?? [];
      const last = pins.at(-1);
      const isSame = isDeepStrictEqual([last?.labels, last?.variables], [labels, variables]);
      if (last && (isSame || newest <= this.#upTo)) return [name, pins];
      const needed = new Set(numbers.map((number) => number !== newest && pinAt(pins, number)));
      const since = last ? newest : 0;
      return [name, [...pins.filter((it) => needed.has(it)), { since, labels, variables }]];
    });
    const left = away.flatMap((name) => {
      const pins = this.#pins.get(name);
      return pins ? [[name, pins] as [string, Pin[]]] : [];
    });
    const entries = [...left, ...staying].sort(([a], [b]) => (a < b ? -1 : 1));
    const unapplied = [...new Set(entries.map(([name]) => name))].filter(
      (name) => this.#unapplied.has(name) || !(this.#pins.has(name) || this.#applied.has(name)),
    );
    return {
      upTo: Math.max(this.#upTo, newest),
      clusters: Object.fromEntries(entries),
      ...(unapplied.length > 0 && { unapplied }),
    };
  }
}

function pinAt(pins: readonly Pin[], number: number): Pin | undefined {
  return pins.findLast(({ since }) => since <= number) ?? pins[0];
}

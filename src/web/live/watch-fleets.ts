// Keeps the board's Fleets, Manifests and clusters current.
import { sleep } from "../../async/timers.js";
import type { KubeClient } from "../../client/kube-client.js";
import { fleetKind, type Fleet } from "../../controller/fleet/fleet-schema.js";
import { fleetUidOf } from "../../controller/fleet/ownership.js";
import { manifestKind, type Manifest } from "../../controller/manifest/manifest-schema.js";
import { groupBy } from "../../objects/grouping.js";
import { clusterLabel, secretKind } from "../../objects/kinds.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import type { Cell, ClusterRow } from "../protocol.js";
import type { Board } from "./board.js";
import { Feed } from "./feed.js";
import { cellOfManifest, rowsOfFleet } from "./fleet-rows.js";
import { Wakeup } from "./wakeup.js";

const pause = 50;

/** Runs until the signal fires, and then rejects. */
export function watchFleets(
  client: KubeClient,
  namespaces: readonly (string | undefined)[],
  board: Board,
  signal: AbortSignal,
): Promise<never> {
  const wakeup = new Wakeup();
  /** The UIDs of the Fleets whose rows may have changed. */
  const changed = new Set<string | undefined>();
  const touch = (uid: string | undefined): void => (changed.add(uid), wakeup.wake());
  const touchAll = (): void => fleets.list().forEach((it) => touch(it.metadata.uid));
  const common = { namespaces, onState: () => (touchAll(), wakeup.wake()) };

  const fleets: Feed<Fleet> = new Feed<Fleet>(client, fleetKind, {
    ...common,
    transform: trimFleet,
    onObject: ({ metadata }) => touch(metadata.uid),
  });
  const manifests = new Feed<Manifest>(client, manifestKind, {
    ...common,
    // There can be thousands, and the watch makes up for any lag.
    mayLag: true,
    transform: trimManifest,
    onObject: (manifest) => touch(fleetUidOf(manifest)),
  });
  const clusters = new Feed<ObjectHead>(client, secretKind, {
    ...common,
    labelSelector: clusterLabel,
    metadataOnly: true,
    transform: trimSecret,
    onObject: common.onState,
  });
  const feeds = { fleets, cells: manifests, clusters };

  function publish(): void {
    const owned = groupBy(manifests.list(), fleetUidOf);
    const secrets = groupBy(clusters.list(), ({ metadata }) => metadata.namespace);
    const byUid = new Map(fleets.list().map((it) => [it.metadata.uid, it]));
    const views = [...changed].map((uid) => {
      const fleet = byUid.get(uid);
      const namespace = fleet?.metadata.namespace;
      const own = manifests.covers(namespace) ? (owned.get(uid) ?? []) : undefined;
      const known = clusters.covers(namespace) ? (secrets.get(namespace) ?? []) : undefined;
      return { group: uid ?? "", rows: fleet && rowsOfFleet(fleet, own, known) };
    });
    changed.clear();
    // A Fleet that is gone comes first, since a new one may have its name.
    for (const { group, rows } of views.sort((a, b) => Number(!!a.rows) - Number(!!b.rows))) {
      board.replace("fleets", group, rows ? [rows.row] : [], keyOfName);
      board.replace("cells", group, rows?.cells ?? [], keyOfCell);
    }
    const unowned = [...owned].flatMap(([uid, some]) =>
      uid && (byUid.has(uid) || fleets.state.state === "Loading") ? [] : some,
    );
    board.replace("cells", "unowned", unowned.map(cellOfManifest), keyOfCell);
    board.replace("clusters", "all", clusters.list().map(rowOfCluster), keyOfName);
    for (const [name, feed] of Object.entries(feeds)) board.put("feeds", name, feed.state);
  }

  async function run(): Promise<never> {
    for (; ; await sleep(pause, signal)) {
      await wakeup.wait(signal);
      publish();
    }
  }
  return Promise.race([run(), ...Object.values(feeds).map((feed) => feed.run(signal))]);
}

function keyOfName({ namespace, name }: { namespace: string; name: string }): string {
  return `${namespace}/${name}`;
}

function keyOfCell({ namespace, fleet, cluster, manifest }: Cell): string {
  return fleet ? `${namespace}/${fleet}/${cluster}` : `${namespace}/${manifest}`;
}

function rowOfCluster({ metadata: { namespace = "", name, labels = {} } }: ObjectHead): ClusterRow {
  const shown = Object.entries(labels).filter(([key]) => key !== clusterLabel);
  return { namespace, name, labels: shown.map(([key, value]) => `${key}=${value}`) };
}

function trimSecret({ metadata: { namespace, name, labels } }: ObjectHead): ObjectHead {
  return { ...secretKind, metadata: { namespace, name, labels } };
}

/** Other tools keep copies of the spec in their annotations. */
function trimMetadata({ metadata }: ObjectHead): ObjectHead["metadata"] {
  const { managedFields, annotations = {}, ...rest } = metadata;
  const own = Object.entries(annotations).filter(([key]) => key.startsWith("keelson.dev/"));
  return { ...rest, annotations: Object.fromEntries(own) };
}

/** A template can hold Secrets, and can be large. */
function trimFleet(fleet: Fleet): Fleet {
  const { clusters, rollout, suspend, template } = fleet.spec;
  const spec = { clusters, rollout, suspend, template: { suspend: template.suspend } };
  return { ...fleet, metadata: trimMetadata(fleet), spec: spec as Fleet["spec"] };
}

function trimManifest(manifest: Manifest): Manifest {
  const { cluster, suspend } = manifest.spec;
  const spec = { cluster, suspend } as Manifest["spec"];
  return { ...manifest, metadata: trimMetadata(manifest), spec };
}

import type { ObjectOf } from "../objects/scheme.js";

const provisionerLabel = "sandbox.keelson.dev/provisioned";

/**
 * A volume, with no storage behind it, for a claim that would get a cluster's default class.
 * Claims that name a class, a volume or a selector are left to what they name.
 */
export function volumeFor({
  metadata: { name, namespace, uid, deletionTimestamp },
  spec = {},
}: ObjectOf<"PersistentVolumeClaim">): ObjectOf<"PersistentVolume"> | undefined {
  const particular = spec.storageClassName !== undefined || spec.volumeName || spec.selector;
  if (particular || deletionTimestamp) return undefined;
  return {
    apiVersion: "v1",
    kind: "PersistentVolume",
    metadata: { name: `pvc-${uid}`, labels: { [provisionerLabel]: "true" } },
    spec: {
      accessModes: spec.accessModes,
      volumeMode: spec.volumeMode,
      capacity: spec.resources?.requests,
      claimRef: { name, namespace, uid },
      hostPath: { path: "/dev/null" },
    },
  };
}

/** Whether this is a volume of ours whose claim has gone. */
export function isSpent({ metadata, status }: ObjectOf<"PersistentVolume">): boolean {
  const ours = metadata.labels?.[provisionerLabel] !== undefined;
  return ours && status?.phase === "Released" && !metadata.deletionTimestamp;
}

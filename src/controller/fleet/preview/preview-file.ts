// Finds the Fleets in a file, and previews each as if the whole file were applied.
import type { Cluster } from "../../../cluster/cluster.js";
import { hasCode, invalidInput, withAddedLine } from "../../../objects/errors.js";
import { withField } from "../../../objects/field-path.js";
import { groupBy } from "../../../objects/grouping.js";
import { idOf, refOf, subjectOf, type ObjectRef } from "../../../objects/identity.js";
import { isFleet } from "../../../objects/kinds.js";
import type { KubeObject } from "../../../objects/kube-object.js";
import { copyOrigin, originOf } from "../../../objects/origin.js";
import type { PreviewOptions } from "./preview-clusters.js";
import { previewFleet, type FleetPreview } from "./preview-fleet.js";
import { openPreviewHub, type PreviewHub } from "./preview-hub.js";
import { decryptedMaskerOf, maskedError } from "./preview-masking.js";

export interface FleetResult {
  namespace: string;
  name: string;
  /** Absent if the Fleet or its source is invalid. */
  preview?: FleetPreview;
  error?: unknown;
}

interface FilePreview {
  fleets: FleetResult[];
  /** The objects that are no Fleet, and that no Fleet reads. */
  ignored: ObjectRef[];
}

export async function previewFile(
  objects: readonly KubeObject[],
  cluster: Cluster,
  { namespace: defaultNamespace, ...options }: PreviewOptions & { namespace: string },
): Promise<FilePreview> {
  const file = objects.map((it) => inNamespace(it, defaultNamespace));
  checkFile(file);
  const decrypted = decryptedMaskerOf(file);
  const hubs = new Map<string, PreviewHub>();
  const fleets: FleetResult[] = [];
  for (const given of file.filter(isFleet)) {
    const { namespace = "", name } = given.metadata;
    try {
      const hub =
        hubs.get(namespace) ?? (await openPreviewHub(cluster, namespace, file, options.signal));
      hubs.set(namespace, hub);
      fleets.push({ namespace, name, preview: await previewFleet(given, hub, options, decrypted) });
    } catch (cause) {
      if (hasCode(cause, "Aborted")) throw cause;
      const advice = "Is this context the hub, and has keelson install been run there?";
      const error = hasCode(cause, "UnknownKind") ? withAddedLine(cause, advice) : cause;
      fleets.push({ namespace, name, error: maskedError(error, decrypted) });
    }
  }
  const used = new Set([...hubs.values()].flatMap((it) => [...it.used]));
  const ignored = objects.filter(
    (it, at) => !isFleet(it) && !used.has(idOf(refOf(file[at] ?? it))),
  );
  return { fleets, ignored: ignored.map(refOf) };
}

function inNamespace(object: KubeObject, namespace: string): KubeObject {
  const given: unknown = object.metadata.namespace ?? "";
  if (typeof given !== "string")
    throw invalidInput(
      `${originOf(object)}: metadata.namespace must be a string; put it in quotes`,
    );
  if (given) return object;
  const placed = withField(object, ["metadata", "namespace"], namespace);
  copyOrigin(object, placed);
  return placed;
}

function checkFile(file: readonly KubeObject[]): void {
  if (!file.some(isFleet))
    throw invalidInput(
      "the input holds no Fleet of keelson.dev; for other objects, run keelson diff",
    );
  for (const [first, second] of groupBy(file, (it) => idOf(refOf(it))).values()) {
    if (!first || !second) continue;
    const places = `${originOf(first)} and ${originOf(second)}`;
    throw invalidInput(`${subjectOf(refOf(first))} is in the input twice, at ${places}; keep one`);
  }
}

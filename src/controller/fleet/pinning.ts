// Pins a Fleet's template to one state of its source, so that every cluster gets the same content.
import { within } from "../../async/timers.js";
import { digestOfJson } from "../../objects/digest.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { sourceOf } from "../../sources/source-kinds.js";
import { copyNameOf } from "../../sources/source-version.js";
import type { Pin } from "../../sources/source.js";
import { sourceAccess, type Hub } from "../hub.js";
import type { ManifestTemplate } from "../manifest/manifest-schema.js";
import type { Fleet } from "./fleet-schema.js";
import { storedMetadata } from "./ownership.js";

const registryTimeout = 30_000;

interface PinnedTemplate {
  /** The ID for a new revision. It is public, so no source content goes into it. */
  id: string;
  /** Equal for equal templates and content. It would confirm a guess, so only a Secret holds it. */
  fingerprint: string;
  template: ManifestTemplate;
  content: Pin["content"];
}

export async function pinSource(
  hub: Hub,
  fleet: Fleet,
  signal: AbortSignal,
): Promise<PinnedTemplate> {
  const { uid, generation } = fleet.metadata;
  const { source: given, ...settings } = fleet.spec.template;
  const source = sourceOf(given);
  const resolve = async (signal: AbortSignal): Promise<Pin> =>
    (await source.resolve?.({ cluster: sourceAccess(hub, fleet), signal })) ?? { spec: given };
  const pin = await (source.polled ? within(registryTimeout, signal, resolve) : resolve(signal));
  const template = { ...settings, source: pin.spec };
  const id = digestOfJson([uid, generation, settings, pin.version]).slice(-12);
  return { id, fingerprint: digestOfJson([template, pin.content]), template, content: pin.content };
}

/** The template of the revision `id`, and the immutable copy that its source then names. */
export function pinnedAs(
  fleet: Fleet,
  { template, content }: PinnedTemplate,
  id: string,
): { template: ManifestTemplate; copy?: KubeObject } {
  const { object } = sourceOf(template.source);
  if (!object) return { template };
  const metadata = storedMetadata(fleet, copyNameOf(fleet, id), id);
  return {
    template: { ...template, source: object.specForCopy(metadata.name) },
    copy: { apiVersion: "v1", kind: object.kind, metadata, immutable: true, ...content },
  };
}

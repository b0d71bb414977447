// Pins a Fleet's template to one state of its source and its values, so that every cluster gets
// the same content.
import { within } from "../../async/timers.js";
import { digestOfJson } from "../../objects/digest.js";
import type { Fields, KubeObject } from "../../objects/kube-object.js";
import { sourceOf } from "../../sources/source-kinds.js";
import { copyNameOf } from "../../sources/source-version.js";
import type { Pin, SourceObject } from "../../sources/source.js";
import { readValuesFile, valuesObjectOf } from "../../sources/values-from.js";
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
  /** The content of each of `valuesFrom`. */
  values: Fields[];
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
  const context = { cluster: sourceAccess(hub, fleet), signal };
  const files = await Promise.all(
    (settings.valuesFrom ?? []).map((it) => readValuesFile(it, context)),
  );
  const values = files.map(({ content }) => content);
  const template = { ...settings, source: pin.spec };
  const versions = [pin.version, ...files.map(({ digest }) => digest)];
  const id = digestOfJson([uid, generation, settings, ...versions]).slice(-12);
  const fingerprint = digestOfJson([template, pin.content, ...values]);
  return { id, fingerprint, template, content: pin.content, values };
}

/** The template of the revision `id`, and the immutable copies that it then names. */
export function pinnedAs(
  fleet: Fleet,
  pinned: PinnedTemplate,
  id: string,
): { template: ManifestTemplate; copies: KubeObject[] } {
  const template = { ...pinned.template };
  const copies: KubeObject[] = [];
  const copy = ({ kind }: SourceObject, name: string, content: Fields | undefined): string => {
    const metadata = storedMetadata(fleet, name, id);
    copies.push({ apiVersion: "v1", kind, metadata, immutable: true, ...content });
    return name;
  };
  const { object } = sourceOf(template.source);
  if (object)
    template.source = object.specForCopy(copy(object, copyNameOf(fleet, id), pinned.content));
  if (template.valuesFrom) {
    template.valuesFrom = template.valuesFrom.map((it, at) => {
      const name = `${fleet.metadata.name}.values-${at}-${id}`;
      const field = it.secret ? "secret" : "configMap";
      return { ...it, [field]: copy(valuesObjectOf(it), name, pinned.values[at]) };
    });
  }
  return { template, copies };
}

// Pins a Fleet's template to one state of its source and its values, so that every cluster gets
// the same content.
import { within } from "../../async/timers.js";
import { digestOfJson } from "../../objects/digest.js";
import type { Fields, KubeObject } from "../../objects/kube-object.js";
import { sourceOf } from "../../sources/source-kinds.js";
import { copyNameOf, renderFieldsOf } from "../../sources/source-version.js";
import type { Content, Follower, Pin, SourceObject, SourceTitle } from "../../sources/source.js";
import { checkValuesHaveChart, readValuesFile, valuesObjectOf } from "../../sources/values-from.js";
import type { Hub } from "../hub.js";
import type { ManifestTemplate } from "../manifest/manifest-schema.js";
import { sourceContextOf } from "../source-context.js";
import type { Fleet } from "./fleet-schema.js";
import { storedMetadata } from "./ownership.js";

const sourceTimeout = 180_000;

export interface PinnedTemplate {
  /** Goes into the ID of a new revision. That is public, so no source content goes into this. */
  seed: string;
  /** Equal for equal templates and content. It would confirm a guess, so only a Secret holds it. */
  fingerprint: string;
  /** Likewise, of what decides the objects, without settings such as `timeout`. */
  release: string;
  template: ManifestTemplate;
  overrides: Fleet["spec"]["overrides"];
  content: Pin["content"];
  /** The content of each of `valuesFrom`. */
  values: Fields[];
  title?: SourceTitle;
  isRewritten?: boolean;
  /** Whether an earlier template with the same fingerprint can still be loaded. */
  keeps(earlier: ManifestTemplate): Promise<boolean>;
}

export async function pinSource(
  hub: Hub,
  fleet: Fleet,
  signal: AbortSignal,
  follower?: Follower,
): Promise<PinnedTemplate> {
  const context = { ...sourceContextOf(hub, fleet, fleet.spec.template, signal), follower };
  const { uid, generation } = fleet.metadata;
  // Suspending is no change to roll out. The key keeps its place, which the fingerprint depends on.
  const { source: given, ...settings } = { ...fleet.spec.template, suspend: false };
  const overrides = fleet.spec.overrides?.length ? fleet.spec.overrides : undefined;
  const source = sourceOf(given);
  const read = async (signal: AbortSignal): Promise<[Pin, Content?]> => {
    const pin = (await source.resolve?.({ ...context, signal })) ?? { spec: given };
    // What cannot be fetched, verified, decrypted or built is no revision, and reaches no wave.
    return source.polled ? [pin, await sourceOf(pin.spec).load({ ...context, signal })] : [pin];
  };
  const [pin, loaded] = await within(sourceTimeout, signal, read);
  for (const layer of [settings, ...(overrides ?? [])])
    if (loaded) checkValuesHaveChart(layer, loaded);
  const files = await Promise.all(
    (settings.valuesFrom ?? []).map((it) => readValuesFile(it, context)),
  );
  const values = files.map(({ content }) => content);
  const template = { ...settings, source: pin.spec };
  const versions = [pin.version, ...files.map(({ digest }) => digest)];
  const seed = digestOfJson([uid, generation, settings, ...versions]);
  // A commit that changes none of the files that are read is the same revision.
  const state = loaded?.files
    ? [{ ...settings, source: given }, loaded.files.digest]
    : [template, pin.content];
  const fingerprint = digestOfJson([...state, ...values, ...(overrides ? [{ overrides }] : [])]);
  const origin = loaded?.files ? [given, loaded.files.digest] : [pin.spec, pin.content];
  const { variables, resource } = settings;
  const release = digestOfJson([
    origin,
    values,
    overrides,
    variables,
    resource,
    renderFieldsOf(settings),
  ]);
  const keeps: PinnedTemplate["keeps"] = async (earlier) =>
    (await source.keeps?.(earlier.source, pin, context)) ?? true;
  const title = loaded?.title && { ...loaded.title, ...pin.title };
  const { content, isRewritten } = pin;
  return {
    seed,
    fingerprint,
    release,
    template,
    overrides,
    content,
    values,
    title,
    isRewritten,
    keeps,
  };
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

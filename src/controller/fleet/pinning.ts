import { within } from "../../async/timers.js";
import { digestOfJson } from "../../objects/digest.js";
import type { Fields, KubeObject } from "../../objects/kube-object.js";
import { withDigest } from "../../oci/reference.js";
import { registryAccess } from "../../sources/registry-access.js";
import type { Hub } from "../hub.js";
import type { ManifestTemplate, Source } from "../manifest/manifest-schema.js";
import type { Fleet } from "./fleet-schema.js";
import { storedMetadata } from "./ownership.js";

const registryPatience = 30_000;

/** A Fleet's source at one moment. */
export interface Pin {
  /** Names the revision, should this become one. It is public, so no source content goes into it. */
  id: string;
  /** Equal for equal templates and content. It would confirm a guess, so only a Secret holds it. */
  fingerprint: string;
  template: ManifestTemplate;
  /** What a ConfigMap or Secret held. */
  content?: Fields;
}

interface SourceObject {
  kind: "ConfigMap" | "Secret";
  field: keyof Source;
  name: string;
}

/** The ConfigMap or Secret that a source names. */
export function sourceObjectOf({ configMap, secret }: Source): SourceObject | undefined {
  if (configMap) return { kind: "ConfigMap", field: "configMap", name: configMap.name };
  return secret && { kind: "Secret", field: "secret", name: secret.name };
}

export async function pinSource(hub: Hub, fleet: Fleet, signal: AbortSignal): Promise<Pin> {
  const { client } = hub.cluster;
  const { namespace = "", uid, generation } = fleet.metadata;
  const { source, ...settings } = fleet.spec.template;
  const pin = (pinned: Source, version?: unknown, content?: Fields): Pin => {
    const template = { ...settings, source: pinned };
    const id = digestOfJson([uid, generation, settings, version]).slice(-12);
    return { id, fingerprint: digestOfJson([template, content]), template, content };
  };

  const { oci } = source;
  if (oci) {
    const digest = await within(registryPatience, signal, async (limit) =>
      hub.artifacts.resolve(oci.ref, await registryAccess(client, namespace, oci, limit)),
    );
    return pin({ oci: { ...oci, ref: withDigest(oci.ref, digest) } }, digest);
  }
  const named = sourceObjectOf(source);
  if (!named) return pin(source);
  const object: Fields & Pick<KubeObject, "metadata"> = {
    ...(await client.get(named.kind, { namespace, name: named.name, signal })),
  };
  const { metadata, data, binaryData } = object;
  return pin(source, [metadata.uid, metadata.resourceVersion], { data, binaryData });
}

export function copyNameOf(fleet: Fleet, id: string): string {
  return `${fleet.metadata.name}.source-${id}`;
}

/** The template of the revision `id`, and the immutable copy that its source then names. */
export function pinnedAs(
  fleet: Fleet,
  { template, content }: Pin,
  id: string,
): { template: ManifestTemplate; copy?: KubeObject } {
  const named = sourceObjectOf(template.source);
  if (!named) return { template };
  const name = copyNameOf(fleet, id);
  const metadata = storedMetadata(fleet, name, id);
  return {
    template: { ...template, source: { [named.field]: { name } } },
    copy: { apiVersion: "v1", kind: named.kind, metadata, immutable: true, ...content },
  };
}

import { secretsIn } from "../../masking/embedded-secrets.js";
import { scrubSecret } from "../../masking/text-masking.js";
import { digestOfJson } from "../../objects/digest.js";
import { leavesOf } from "../../objects/field-path.js";
import type { NamespacedName } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { observedSourceOf, sourceRefOf } from "../../sources/observed-source.js";
import { substitute, type Variables } from "../../sources/variables.js";
import type { Hub } from "../hub.js";
import type { ResolveContext, ResolvedSpec } from "../reconciler/options.js";
import type { Manifest } from "./manifest-schema.js";
import { fetchSource } from "./sources.js";

/** A Manifest's objects: its source, with its variables filled in. */
export async function resolveManifest(
  manifest: Manifest,
  hub: Hub,
  { knownRevision, signal }: ResolveContext,
): Promise<ResolvedSpec> {
  const { source } = manifest.spec;
  const { namespace = "" } = manifest.metadata;
  const content = await fetchSource(source, {
    client: hub.cluster.client,
    artifacts: hub.artifacts,
    namespace,
    knownRevision,
    signal,
  });
  const variables = variablesOf(manifest);
  const objects = substitute(content.objects, variables, { secret: source.secret !== undefined });
  const resource = resourceOf(manifest);
  const digestOf = (revision: string): string => digestOfJson([revision, variables, resource]);
  // A Manifest's readers may have no right to its ConfigMap, and must not test guesses at a Secret in it.
  const salt =
    source.configMap &&
    secretsIn(content.objects).length > 0 &&
    (await uidOfConfigMap(hub, { namespace, name: source.configMap.name }, signal));
  const revision = salt ? digestOfJson([salt, content.revision]) : content.revision;
  return {
    objects,
    revision,
    digest: digestOf(revision),
    formerDigest: salt ? digestOf(content.revision) : undefined,
    warnings: content.warnings,
    redact: source.secret && ((message) => withoutValuesOf(objects, message)),
  };
}

/**
 * The source as the hub's caches show it. What a reconcile reads afterwards is no older, and where
 * it is newer, the cache's next event brings another reconcile.
 */
export function observeSource({ metadata, spec }: Manifest, hub: Hub): string {
  const ref = sourceRefOf(spec, metadata.namespace);
  const cached = ref && (ref.kind === "Secret" ? hub.secrets : hub.configMaps).get(ref);
  return observedSourceOf(spec, cached?.metadata.resourceVersion);
}

async function uidOfConfigMap(
  { cluster, configMaps }: Hub,
  name: NamespacedName,
  signal: AbortSignal,
): Promise<string | undefined> {
  const query = { ...name, metadataOnly: true, signal };
  return (configMaps.get(name) ?? (await cluster.client.get("ConfigMap", query))).metadata.uid;
}

/** `spec.resource`, with its variables filled in. */
export function resourceOf(manifest: Manifest): KubeObject | undefined {
  const { resource } = manifest.spec;
  return resource && substitute([resource], variablesOf(manifest))[0];
}

/** Only what names it, so that a mistake in the rest cannot stand in the way of deletion. */
export function identityOfResource(manifest: Manifest): KubeObject | undefined {
  if (!manifest.spec.resource) return undefined;
  const { apiVersion, kind, metadata }: KubeObject = manifest.spec.resource;
  const head = {
    apiVersion,
    kind,
    metadata: { name: metadata.name, namespace: metadata.namespace },
  };
  return substitute([head], variablesOf(manifest))[0];
}

function variablesOf({ spec: { cluster, variables } }: Manifest): Variables {
  return { ...(cluster && { cluster: cluster.secret }), ...variables };
}

/** Whatever came out of a Secret is secret, in an object of any kind. Only its name is not. */
function withoutValuesOf(objects: readonly KubeObject[], message: string): string {
  const names = new Set<unknown>(
    objects.flatMap(({ apiVersion, kind, metadata }) => [
      apiVersion,
      kind,
      metadata.name,
      metadata.namespace,
    ]),
  );
  // Masking every short word would leave no message; the server quotes those, and that is masked.
  const data = leavesOf(objects).filter(
    (leaf) => typeof leaf === "string" && leaf.length >= 6 && !names.has(leaf),
  );
  return message
    .split("\n")
    .map((line) => scrubSecret(line, { data }))
    .join("\n");
}

// Loads a Manifest's objects from its source, and fills in its variables.
import { scrubAllValues } from "../../masking/text-masking.js";
import { digestOfJson } from "../../objects/digest.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { sourceOf } from "../../sources/source-kinds.js";
import { substitute, type Variables } from "../../sources/variables.js";
import { sourceAccess, type Hub } from "../hub.js";
import type { ResolveContext, ResolvedSpec } from "../reconciler/options.js";
import type { Manifest } from "./manifest-schema.js";

export async function resolveManifest(
  manifest: Manifest,
  hub: Hub,
  { knownRevision, signal }: ResolveContext,
): Promise<ResolvedSpec> {
  const warnings: string[] = [];
  const onWarning = (message: string): void => void warnings.push(message);
  const context = { cluster: sourceAccess(hub, manifest), signal, onWarning };
  const content = await sourceOf(manifest.spec.source).load(context, knownRevision);
  const { revision, formerRevision, sensitive } = content;
  const variables = variablesOf(manifest);
  const objects = substitute(content.objects, variables, { secret: sensitive });
  const resource = resourceOf(manifest);
  const [digest, formerDigest] = [revision, formerRevision].map(
    (it) => it && digestOfJson([it, variables, resource]),
  );
  const redact = sensitive ? (text: string): string => scrubAllValues(text, objects) : undefined;
  return { objects, revision, digest, formerDigest, warnings, redact };
}

/** `spec.resource`, with its variables filled in. */
export function resourceOf(manifest: Manifest): KubeObject | undefined {
  const { resource } = manifest.spec;
  return resource && substitute([resource], variablesOf(manifest))[0];
}

/** Only the name and kind of `spec.resource`, so that a mistake in the rest cannot block deletion. */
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

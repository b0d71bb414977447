import { scrubSecret } from "../../masking/text-masking.js";
import { digestOfJson } from "../../objects/digest.js";
import { leavesOf } from "../../objects/field-path.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { sourceOf } from "../../sources/source-kinds.js";
import { substitute, type Variables } from "../../sources/variables.js";
import { sourceAccess, type Hub } from "../hub.js";
import type { ResolveContext, ResolvedSpec } from "../reconciler/options.js";
import type { Manifest } from "./manifest-schema.js";

/** A Manifest's objects: its source, with its variables filled in. */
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
  const redact = sensitive ? (text: string): string => withoutValuesOf(objects, text) : undefined;
  return { objects, revision, digest, formerDigest, warnings, redact };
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

// Finds the artifact that an OCI source names, and loads its folder.
import { withDigest } from "../../oci/reference.js";
import type { Content, SourceContext } from "../source.js";
import { loadTree } from "../tree/load-tree.js";
import { openArtifact } from "./artifact.js";
import { titleOf, type OciSpec } from "./oci-spec.js";

export async function pinArtifact(
  spec: OciSpec,
  context: SourceContext,
): Promise<{ ref: string; digest: string }> {
  const digest = await (await openArtifact(spec, context)).resolve();
  return { ref: withDigest(spec.ref, digest), digest };
}

export async function loadArtifact(
  spec: OciSpec,
  context: SourceContext,
  knownDigest?: string,
): Promise<Content> {
  const artifact = await openArtifact(spec, context);
  const { digest, tree } = await artifact.pull(knownDigest);
  const stored = { key: artifact.key, version: digest, subject: spec.ref, isArchive: true };
  const { objects, chart, folder } = await loadTree(
    { ...stored, tree: () => Promise.resolve(tree) },
    spec,
    context,
  );
  const title = chart ? { name: chart.name, version: chart.version } : titleOf(spec.ref);
  return { objects, chart, folder, revision: digest, title };
}

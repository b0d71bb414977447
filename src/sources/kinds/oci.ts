// The source `oci`: a folder of an artifact in an OCI registry. The client is loaded on first use.
import type { Content, SourceContext, SourceKind, SourceTitle } from "../source.js";
import { folderFields, type FolderSpec } from "./folder-fields.js";

interface OciSpec<Keys = { secret: string }> extends FolderSpec {
  ref: string;
  pullSecret?: string;
  plainHTTP?: boolean;
  signedBy?: Keys;
}

export const oci: SourceKind<OciSpec> = {
  name: "oci",
  description: "An artifact in an OCI registry.",
  schema: (z, objectName) =>
    z.object({
      ref: z.string().min(1).max(1024).describe("REGISTRY/REPOSITORY, then :TAG or @DIGEST."),
      pullSecret: objectName
        .optional()
        .describe("A Secret beside this resource: a docker config, or username, password, ca.crt."),
      plainHTTP: z.boolean().default(false).describe("Reach the registry without TLS."),
      ...folderFields(z),
      signedBy: z
        .object({ secret: objectName.describe("Its keys that end in .pub are public keys.") })
        .optional()
        .describe("Take the artifact only with a cosign signature by one of these keys."),
    }),
  open: (spec) => ({
    title: titleOf(spec.ref),
    reads: [spec.pullSecret ?? [], spec.signedBy?.secret ?? []]
      .flat()
      .map((name) => ({ kind: "Secret", name })),
    polled: { ref: spec.ref, pinnedTo: spec.ref.split("@")[1] },
    async resolve(context) {
      const [{ openArtifact }, { withDigest }] = await Promise.all([
        import("../oci-artifact.js"),
        import("../../oci/reference.js"),
      ]);
      const digest = await (await openArtifact(spec, context)).resolve();
      return { spec: { oci: { ...spec, ref: withDigest(spec.ref, digest) } }, version: digest };
    },
    load: (context, knownRevision) => loadArtifact(spec, context, knownRevision),
  }),
};

export async function loadArtifact(
  spec: OciSpec<{ secret: string } | readonly string[]>,
  context: SourceContext,
  knownDigest?: string,
): Promise<Content> {
  const [{ openArtifact }, { loadTree }] = await Promise.all([
    import("../oci-artifact.js"),
    import("../tree/load-tree.js"),
  ]);
  const artifact = await openArtifact(spec, context);
  const { digest, tree } = await artifact.pull(knownDigest);
  const stored = { key: artifact.key, version: digest, subject: spec.ref, isArchive: true };
  const { objects, chart } = await loadTree(
    { ...stored, tree: () => Promise.resolve(tree) },
    spec,
    context,
  );
  const title = chart ? { name: chart.name, version: chart.version } : titleOf(spec.ref);
  return { objects, chart, revision: digest, title };
}

function titleOf(ref: string): SourceTitle {
  const [, name = ref, tag] = /^([^@]*?)(?::([^:/@]+))?(?:@.*)?$/.exec(ref) ?? [];
  return { name, version: tag };
}

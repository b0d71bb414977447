// The source `oci`: a folder of an artifact in an OCI registry. The client is loaded on first use.
import { titleOf, type OciSpec } from "../oci/oci-spec.js";
import type { SourceKind } from "../source.js";
import { folderFields } from "../tree/folder-spec.js";

export const oci: SourceKind<OciSpec & { signedBy?: { secret: string } }> = {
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
      const { ref, digest } = await (
        await import("../oci/oci-source.js")
      ).pinArtifact(spec, context);
      return { spec: { oci: { ...spec, ref } }, version: digest };
    },
    load: async (context, knownRevision) =>
      (await import("../oci/oci-source.js")).loadArtifact(spec, context, knownRevision),
  }),
};

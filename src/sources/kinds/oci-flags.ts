// The source `--oci`: a folder of an OCI artifact, with the user's own logins and keys.
import { filesIn } from "../helm/given-values.js";
import { granted, type Content, type SourceKind } from "../source.js";
import {
  pathFlag,
  registryFlags,
  valuesFlags,
  valuesOf,
  type RegistryFlags,
  type ValuesFlags,
} from "../shared-flags.js";

interface OciFlags extends ValuesFlags, RegistryFlags {
  oci: string;
  path?: string;
}

export const ociFlags: SourceKind<OciFlags> = {
  name: "oci",
  flags: [
    {
      syntax: "--oci <ref>",
      help: "Read them from an artifact in an OCI registry instead",
      usage: ["--oci REF"],
    },
    pathFlag,
    ...valuesFlags,
    ...registryFlags,
  ],
  open: (flags) => ({
    paths: filesIn(valuesOf(flags)),
    runsProgram: true,
    async load(context) {
      granted(context, "local");
      const { oci: ref, path, signedBy, plainHttp: plainHTTP } = flags;
      const [{ loadArtifact }, { withGivenValues }] = await Promise.all([
        import("../oci/oci-source.js"),
        import("../tree/tree-values.js"),
      ]);
      const load = (): Promise<Content> =>
        loadArtifact({ ref, path, signedBy, plainHTTP }, context);
      return withGivenValues(valuesOf(flags), context, load);
    },
  }),
};

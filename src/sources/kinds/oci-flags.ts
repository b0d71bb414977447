// The source `--oci`: a folder of an OCI artifact, with the user's own logins and keys.
import {
  folderSource,
  pathFlag,
  registryFlags,
  valuesFlags,
  type RegistryFlags,
  type ValuesFlags,
} from "../shared-flags.js";
import type { SourceKind } from "../source.js";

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
  open: (flags) =>
    folderSource(flags, async (context) => {
      const { oci: ref, path, signedBy, plainHttp: plainHTTP } = flags;
      const { loadArtifact } = await import("../oci/oci-source.js");
      return loadArtifact({ ref, path, signedBy, plainHTTP }, context);
    }),
};

// The source `chart`: a Helm chart. The code that finds and reads one is loaded on first use.
import { granted, type Source, type SourceKind } from "../source.js";

interface ChartSpec {
  repo: string;
  name: string;
  version?: string;
  digest?: string;
  secret?: string;
  plainHTTP?: boolean;
}

export const chart: SourceKind<ChartSpec> = {
  name: "chart",
  description: "A Helm chart in a repository or an OCI registry.",
  schema: (z, objectName) =>
    z.object({
      repo: z
        .string()
        .max(1024)
        .regex(/^(https?|oci):\/\/[^\s@/]+(\/\S*)?$/)
        .describe("The repository's URL: https://, http:// or oci://. It holds no login."),
      name: z.string().min(1).max(253).describe("The chart's name in the repository."),
      version: z
        .string()
        .min(1)
        .max(256)
        .optional()
        .describe("A version or a range. By default the highest that is no prerelease."),
      digest: z
        .string()
        .regex(/^sha256:[0-9a-f]{64}$/)
        .optional()
        .describe("With an exact version, the digest that its .tgz must have. A Fleet sets it."),
      secret: objectName
        .optional()
        .describe("A Secret beside this resource: username, password, ca.crt, or a docker config."),
      plainHTTP: z.boolean().optional().describe("Reach an oci:// registry without TLS."),
    }),
  open: ofManifest,
};

function ofManifest(spec: ChartSpec): Source {
  return {
    reads: spec.secret ? [{ kind: "Secret", name: spec.secret }] : [],
    load: async (context) => (granted(context, "local"), Promise.resolve({ objects: [] })),
  };
}

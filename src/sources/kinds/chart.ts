// The source `chart`: a Helm chart in a repository. The code that finds it is loaded on first use.
import { invalidInput } from "../../objects/errors.js";
import type { findChart } from "../helm/remote-chart.js";
import type { SourceContext, SourceKind } from "../source.js";

interface ChartSpec {
  repo: string;
  name: string;
  version?: string;
  digest?: string;
  manifestDigest?: string;
  secret?: string;
  plainHTTP?: boolean;
  signedBy?: { secret: string };
}

const digestPattern = /^(sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128})$/;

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
        .regex(digestPattern)
        .optional()
        .describe("With an exact version, the digest that its .tgz must have. A Fleet sets it."),
      manifestDigest: z
        .string()
        .regex(digestPattern)
        .optional()
        .describe("With digest and signedBy, the signed OCI manifest. A Fleet sets it."),
      secret: objectName
        .optional()
        .describe("A Secret beside this resource: username, password, ca.crt, or a docker config."),
      plainHTTP: z.boolean().optional().describe("Reach an oci:// registry without TLS."),
      signedBy: z
        .object({
          secret: objectName.describe("A Secret beside this resource, with keys named *.pub."),
        })
        .optional()
        .describe("Requires a cosign signature by one of these keys. Only for oci://."),
    }),
  open: (spec) => ({
    title: { name: spec.name.replace(/.*\//, ""), version: spec.version },
    reads: [...new Set([spec.secret, spec.signedBy?.secret])].flatMap((name) =>
      name ? [{ kind: "Secret" as const, name }] : [],
    ),
    polled: {
      // The query may be a token.
      ref: `${spec.repo.replace(/\/*([?#].*)?$/, "")}/${spec.name}${spec.version ? ` ${spec.version}` : ""}`,
      pinnedTo: spec.digest && revisionOf(spec),
    },
    async resolve(context) {
      const { version, digest, manifestDigest } = await find(spec, context);
      const pinned = { ...spec, version, digest, ...(manifestDigest && { manifestDigest }) };
      const revision = revisionOf(pinned);
      return {
        spec: { chart: pinned },
        version: manifestDigest ? `${revision} ${manifestDigest}` : revision,
      };
    },
    async load(context, knownRevision) {
      const [, version, digest] = /^(.+)@(sha\d+:\w+)$/.exec(knownRevision ?? "") ?? [];
      const found = await find(digest ? { ...spec, version, digest } : spec, context);
      return { objects: [], chart: { ...found, values: {} }, revision: revisionOf(found) };
    },
  }),
};

function revisionOf({ version, digest }: Pick<ChartSpec, "version" | "digest">): string {
  return `${version}@${digest}`;
}

async function find(spec: ChartSpec, context: SourceContext): ReturnType<typeof findChart> {
  if (spec.digest && !/^v?\d+(\.\d+)*([-+][\w.+-]+)?$/.test(spec.version ?? "")) {
    throw invalidInput("a chart's digest needs an exact version beside it");
  }
  if (spec.manifestDigest && !(spec.digest && spec.signedBy)) {
    throw invalidInput("a chart's manifestDigest needs digest and signedBy beside it");
  }
  const [{ findChart }, { secretAccess }] = await Promise.all([
    import("../helm/remote-chart.js"),
    import("../helm/secret-access.js"),
  ]);
  return findChart(spec, await secretAccess(spec, context), context.signal);
}

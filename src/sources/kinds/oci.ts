// The source `oci`: an artifact in an OCI registry. The registry client is loaded on first use.
import { KeelsonError } from "../../objects/errors.js";
import { decodeText } from "../../objects/text.js";
import type { ArtifactStore, RegistryAccess } from "../../oci/artifact-store.js";
import { parseFiles } from "../parse-files.js";
import { getRequired } from "../source-object.js";
import { granted, type SourceContext, type SourceKind, type SourceTitle } from "../source.js";

interface OciSpec {
  ref: string;
  pullSecret?: string;
  plainHTTP?: boolean;
}

export const oci: SourceKind<OciSpec> = {
  name: "oci",
  description: "An artifact in an OCI registry.",
  schema: (z, objectName) =>
    z.object({
      ref: z.string().min(1).max(1024).describe("REGISTRY/REPOSITORY, then :TAG or @DIGEST."),
      pullSecret: objectName.optional().describe("A docker-config Secret beside this resource."),
      plainHTTP: z.boolean().default(false).describe("Reach the registry without TLS."),
    }),
  open: (spec) => ({
    title: titleOf(spec),
    reads: spec.pullSecret ? [{ kind: "Secret", name: spec.pullSecret }] : [],
    polled: { ref: spec.ref, pinnedTo: spec.ref.split("@")[1] },
    async resolve(context) {
      const store = await storeOf(context);
      const digest = await store.resolve(spec.ref, await accessOf(spec, context));
      return { spec: { oci: { ...spec, ref: await refAt(spec, digest) } }, version: digest };
    },
    async load(context, knownRevision) {
      const ref = knownRevision ? await refAt(spec, knownRevision) : spec.ref;
      const store = await storeOf(context);
      const { digest, files, skipped } = await store.pull(ref, await accessOf(spec, context));
      const objects = parseFiles([...files, ...skipped], `${spec.ref}/`, context);
      return { objects, revision: digest };
    },
  }),
};

function titleOf({ ref }: OciSpec): SourceTitle {
  const [, name = ref, tag] = /^([^@]*?)(?::([^:/@]+))?(?:@.*)?$/.exec(ref) ?? [];
  return { name, version: tag };
}

async function refAt({ ref }: OciSpec, digest: string): Promise<string> {
  return (await import("../../oci/reference.js")).withDigest(ref, digest);
}

async function storeOf(context: SourceContext): Promise<ArtifactStore> {
  const { artifacts } = granted(context, "cluster");
  return artifacts ?? new (await import("../../oci/artifact-store.js")).ArtifactStore();
}

async function accessOf(spec: OciSpec, context: SourceContext): Promise<RegistryAccess> {
  const access = { plainHTTP: spec.plainHTTP, signal: context.signal };
  if (!spec.pullSecret) return access;
  const { data = {}, metadata } = await getRequired(context, "Secret", spec.pullSecret);
  const secret = `Secret/${metadata.namespace}/${metadata.name}`;
  const encoded = data[".dockerconfigjson"] ?? data[".dockercfg"];
  if (!encoded) {
    const message = `${secret} has no key .dockerconfigjson; make it with: kubectl create secret docker-registry`;
    throw new KeelsonError("InvalidInput", message);
  }
  return { ...access, dockerConfig: decodeText(Buffer.from(encoded, "base64"), secret) };
}

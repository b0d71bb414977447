import type { KubeClient } from "../../client/kube-client.js";
import { digestOfJson } from "../../objects/digest.js";
import { stringifyJson } from "../../objects/json.js";
import { originOf, setOrigin } from "../../objects/origin.js";
import type { ArtifactStore } from "../../oci/artifact-store.js";
import { withDigest } from "../../oci/reference.js";
import { readFiles, type FilesContent, type SourceFile } from "../../sources/files.js";
import { registryAccess } from "../../sources/registry-access.js";
import { getRequired } from "../../sources/required-object.js";
import type { Source } from "./manifest-schema.js";

/** A source's objects, all of them or none, and the digest that names this state of it. */
interface Content extends FilesContent {
  revision: string;
}

interface Fetching {
  client: KubeClient;
  artifacts: ArtifactStore;
  /** The only namespace whose ConfigMaps and Secrets are read. */
  namespace: string;
  /** What a tag led to before, where that still counts. */
  knownRevision: string | undefined;
  signal: AbortSignal;
}

export async function fetchSource(source: Source, fetching: Fetching): Promise<Content> {
  const { client, artifacts, namespace, knownRevision, signal } = fetching;
  const { inline = [], configMap, secret, oci } = source;
  if (oci) {
    const ref = knownRevision ? withDigest(oci.ref, knownRevision) : oci.ref;
    const access = await registryAccess(client, namespace, oci, signal);
    const { digest, files, skipped } = await artifacts.pull(ref, access);
    return { ...readFiles([...files, ...skipped], `${oci.ref}/`), revision: digest };
  }
  if (configMap) {
    const { data, binaryData } = await getRequired(
      client,
      "ConfigMap",
      namespace,
      configMap.name,
      signal,
    );
    const files = [...filesOf(data, "utf8"), ...filesOf(binaryData, "base64")];
    const revision = digestOfJson([data, binaryData]);
    return { ...readFiles(files, `ConfigMap/${configMap.name}/`), revision };
  }
  if (secret) {
    const { data, metadata } = await getRequired(client, "Secret", namespace, secret.name, signal);
    // The UID is the salt: who cannot read the Secret cannot try guesses against the digest.
    const revision = digestOfJson([metadata.uid, data]);
    return { ...readFiles(filesOf(data, "base64"), `Secret/${secret.name}/`), revision };
  }
  return { ...readInline(inline), revision: digestOfJson(inline) };
}

function filesOf(data: Record<string, string> = {}, encoding: BufferEncoding): SourceFile[] {
  return Object.entries(data).map(([name, text]) => ({
    name,
    content: Buffer.from(text, encoding),
  }));
}

/** Read as any file is, so that it gets the same checks and a List is unpacked. */
function readInline(inline: readonly object[]): FilesContent {
  const files = inline.map((object, index) => ({
    name: `[${index}]`,
    content: Buffer.from(stringifyJson(object)),
  }));
  const content = readFiles(files, "spec.source.inline");
  // A line number would point into JSON that the user never saw.
  for (const each of content.objects) setOrigin(each, originOf(each)?.replace(/:\d+$/, ""));
  return content;
}

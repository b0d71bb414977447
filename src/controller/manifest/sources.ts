import type { KubeClient } from "../../client/kube-client.js";
import { Allowance } from "../../manifests/limits.js";
import { parseObjects } from "../../manifests/parse.js";
import { KeelsonError } from "../../objects/errors.js";
import { subjectOf } from "../../objects/identity.js";
import { stringifyJson } from "../../objects/json.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { setOrigin } from "../../objects/origin.js";
import type { ObjectOf } from "../../objects/scheme.js";
import { decodeText } from "../../objects/text.js";
import type { ArtifactStore, RegistryAccess } from "../../oci/artifact-store.js";
import { withDigest } from "../../oci/reference.js";
import { digestOfJson } from "../reconciler/digest.js";
import type { Source } from "./manifest-schema.js";

/** A source's objects, all of them or none, and the digest that names this state of it. */
interface Content {
  objects: KubeObject[];
  revision: string;
  /** What is odd in it, but readable. None quotes the content. */
  warnings: string[];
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

interface File {
  name: string;
  content: Uint8Array;
}

export async function fetchSource(source: Source, fetching: Fetching): Promise<Content> {
  const { client, artifacts, namespace, knownRevision, signal } = fetching;
  const { inline = [], configMap, secret, oci } = source;
  if (oci) {
    const ref = knownRevision ? withDigest(oci.ref, knownRevision) : oci.ref;
    const access = await registryAccess(client, namespace, oci, signal);
    const { digest, files } = await artifacts.pull(ref, access);
    return { ...objectsIn(files, oci.ref), revision: digest };
  }
  if (configMap) {
    const { data, binaryData } = await beside(
      client,
      "ConfigMap",
      namespace,
      configMap.name,
      signal,
    );
    const files = [...filesOf(data, "utf8"), ...filesOf(binaryData, "base64")];
    const revision = digestOfJson([data, binaryData]);
    return { ...objectsIn(files, `ConfigMap/${configMap.name}`), revision };
  }
  if (secret) {
    const { data, metadata } = await beside(client, "Secret", namespace, secret.name, signal);
    // The UID is the salt: who cannot read the Secret cannot try guesses against the digest.
    const revision = digestOfJson([metadata.uid, data]);
    return { ...objectsIn(filesOf(data, "base64"), `Secret/${secret.name}`), revision };
  }
  return { objects: inline.flatMap(inlineObjects), revision: digestOfJson(inline), warnings: [] };
}

export async function registryAccess(
  client: KubeClient,
  namespace: string,
  { pullSecret, plainHTTP }: NonNullable<Source["oci"]>,
  signal: AbortSignal,
): Promise<RegistryAccess> {
  if (!pullSecret) return { plainHTTP, signal };
  const { data = {} } = await beside(client, "Secret", namespace, pullSecret, signal);
  const source = `Secret/${namespace}/${pullSecret}`;
  const encoded = data[".dockerconfigjson"] ?? data[".dockercfg"];
  if (!encoded) {
    const message = `${source} has no key .dockerconfigjson; make it with: kubectl create secret docker-registry`;
    throw new KeelsonError("InvalidInput", message);
  }
  return { dockerConfig: decodeText(Buffer.from(encoded, "base64"), source), plainHTTP, signal };
}

async function beside<K extends "ConfigMap" | "Secret">(
  client: KubeClient,
  kind: K,
  namespace: string,
  name: string,
  signal: AbortSignal,
): Promise<ObjectOf<K>> {
  const found = await client.find(kind, { namespace, name, signal });
  if (found) return found;
  const object = { apiVersion: "v1", kind, namespace, name };
  throw new KeelsonError("NotFound", `${subjectOf(object)} does not exist; create it`, { object });
}

function filesOf(data: Record<string, string> = {}, encoding: BufferEncoding): File[] {
  return Object.entries(data).map(([name, text]) => ({
    name,
    content: Buffer.from(text, encoding),
  }));
}

function objectsIn(files: readonly File[], place: string): Omit<Content, "revision"> {
  const allowance = new Allowance();
  const warnings: string[] = [];
  const onWarning = (message: string): void => void warnings.push(message);
  const objects = files.flatMap(({ name, content }) =>
    parseObjects(content, { source: `${place}/${name}`, allowance, onWarning }),
  );
  return { objects, warnings };
}

/** Read as any file is, so that it gets the same checks and a List is unpacked. */
function inlineObjects(object: object, index: number): KubeObject[] {
  const source = `spec.source.inline[${index}]`;
  const objects = parseObjects(stringifyJson(object), { source, allowance: new Allowance() });
  for (const each of objects) setOrigin(each, source);
  return objects;
}

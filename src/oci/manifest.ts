// Reads the layers of an OCI image manifest, within the limits.
import { fieldAt } from "../objects/field-path.js";
import { isDigest } from "./digest.js";
import { parseRecord } from "./json-record.js";
import { contentError, maxArtifactBytes, maxLayers, pastLimit } from "./limits.js";

export interface Layer {
  digest: string;
  size: number;
  title?: string;
  mediaType?: string;
  /** Of its content, if it is a cosign signature in the legacy format. */
  signature?: string;
  /** Verified, if it has been fetched already. */
  content?: Buffer;
}

export interface OciManifest {
  digest: string;
  layers: Layer[];
}

/** An index is asked for too, so that it is refused by name instead of reported missing. */
export const manifestTypes = [
  "application/vnd.oci.image.manifest.v1+json",
  "application/vnd.docker.distribution.manifest.v2+json",
  "application/vnd.oci.image.index.v1+json",
  "application/vnd.docker.distribution.manifest.list.v2+json",
].join(", ");

export const chartLayerType = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";

/** The `{}` that stands in for the layers of an artifact that has none. */
const placeholderType = "application/vnd.oci.empty.v1+json";

export function layersOf(content: Uint8Array | string): Layer[] {
  const { manifests, layers: listed } = parseRecord(content) ?? {};
  if (manifests) throw contentError("it is an index of several artifacts; name one by its digest");
  if (!Array.isArray(listed)) throw contentError("the answer is not an OCI manifest");
  if (listed.length > maxLayers) throw contentError(`it is past the limit of ${maxLayers} layers`);
  const layers = listed.filter((it) => fieldAt(it, "mediaType") !== placeholderType).map(layerOf);
  if (layers.reduce((sum, { size }) => sum + size, 0) > maxArtifactBytes) {
    throw pastLimit("the artifact", maxArtifactBytes);
  }
  return layers;
}

function layerOf(descriptor: unknown): Layer {
  const [digest, size] = [fieldAt(descriptor, "digest"), fieldAt(descriptor, "size")];
  if (!isDigest(digest) || typeof size !== "number" || !Number.isInteger(size) || size < 0) {
    throw contentError("its manifest lists a layer without a valid digest and size");
  }
  const title = fieldAt(descriptor, "annotations", "org.opencontainers.image.title");
  const mediaType = fieldAt(descriptor, "mediaType");
  const signature = textOf(
    fieldAt(descriptor, "annotations", "dev.cosignproject.cosign/signature"),
  );
  return { digest, size, title: textOf(title), mediaType: textOf(mediaType), signature };
}

function textOf(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

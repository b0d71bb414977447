// The size limits and timeouts for pulling OCI artifacts.
import { invalidInput, KeelsonError } from "../objects/errors.js";
import { formatSize, KiB, MiB } from "../objects/size.js";

/** For all layers together: once as they are stored, and once unpacked. */
export const maxArtifactBytes = 64 * MiB;
/** The size that the distribution specification asks clients to expect. */
export const maxManifestBytes = 4 * MiB;
export const maxTokenBytes = MiB;
/** For all pages of a list of tags, or of referrers, together. */
export const maxListBytes = 4 * MiB;
export const maxListPages = 1000;
export const maxLayers = 1000;
/** Files, links and folders, in all layers together. */
export const maxEntries = 50_000;
export const longestPath = 1024;
/** How many are read from each place that holds signatures: the referrers, and two tags. */
export const maxSignatures = 100;
export const maxSignatureBytes = 256 * KiB;
export const maxSignaturesInBundle = 4;
/** After so many, a search for a signature takes the registry to be down. */
export const maxFailedRequests = 3;
/** Of one source. Each is tried on each signature. */
export const maxKeys = 32;
/** Of one pull secret, for one repository. Each that fails costs requests. */
export const maxCredentials = 20;
export const maxRedirects = 5;
/** How long a server may send nothing. */
export const stallMilliseconds = 30_000;
/** The total time for a manifest, or for all its layers. */
export const fetchMilliseconds = 300_000;

/** An error in an artifact. `problem` must quote nothing from it. */
export function contentError(problem: string): KeelsonError {
  return invalidInput(problem);
}

export function damagedLayer(digest: string, format: string): KeelsonError {
  return contentError(`the layer ${digest} is a damaged ${format} file; push the artifact again`);
}

export function tooManyEntries(): KeelsonError {
  return contentError(`it is past the limit of ${maxEntries} files and folders`);
}

export function pastLimit(what: string, bytes: number): KeelsonError {
  return contentError(`${what} is past the limit of ${formatSize(bytes)}`);
}

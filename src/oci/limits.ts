// The size limits and timeouts for pulling OCI artifacts.
import { KeelsonError } from "../objects/errors.js";
import { formatSize, MiB } from "../objects/size.js";

/** For all layers together: once as they are stored, and once unpacked. */
export const maxArtifactBytes = 64 * MiB;
/** The size that the distribution specification asks clients to expect. */
export const maxManifestBytes = 4 * MiB;
export const maxTokenBytes = MiB;
/** For all pages of a list of tags together. */
export const maxTagBytes = 4 * MiB;
export const maxTagPages = 1000;
export const maxLayers = 1000;
/** Of one pull secret, for one repository. Each that fails costs requests. */
export const maxCredentials = 20;
export const maxRedirects = 5;
/** How long a server may send nothing. */
export const stallMilliseconds = 30_000;
/** The total time for a manifest, or for all its layers. */
export const fetchMilliseconds = 300_000;

/** An error in an artifact. `problem` must quote nothing from it. */
export function contentError(problem: string): KeelsonError {
  return new KeelsonError("InvalidInput", problem);
}

export function pastLimit(what: string, bytes: number): KeelsonError {
  return contentError(`${what} is past the limit of ${formatSize(bytes)}`);
}

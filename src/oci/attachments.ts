// Recognises the layers that come with an artifact's manifests, such as a README or a logo.
import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { isManifestName } from "../objects/text.js";
import type { Layer } from "./manifest.js";

const pictureName = /\.(png|jpe?g|gif|webp|ico|pdf)$/i;
const pictureType = /^(image\/|application\/pdf)/;
const documentName = /^(readme|licen[sc]e|copying|notices?|changelog|authors|(code)?owners)$/i;
const documentType = /^text\/(x-)?(markdown|html)/;
const encryptedName = /\.(enc|age|gpg|pgp)$/i;
/** A version's last number is no extension. */
const anyExtension = /\.[a-z][a-z\d]*$/i;

/**
 * Whether a layer that is not a tar may be skipped. A prune must be able to tell what a skipped
 * layer declares, so an archive or an encrypted file stays input, and fails as such. So does a layer
 * whose title says nothing, like Kyma's `raw-manifest`, whatever a failed command left in it.
 */
export function isAttachment({ title = "", mediaType = "" }: Layer, content: Buffer): boolean {
  const name = posix.basename(title).replace(/\.gz$/i, "");
  if (isManifestName(name) || /\byaml\b/.test(mediaType) || encryptedName.test(name)) return false;
  if (pictureName.test(name) || pictureType.test(mediaType)) return true;
  const readable = getBOMEncoding(content) !== null || (isUtf8(content) && !content.includes(0));
  return (
    readable && (anyExtension.test(name) || documentName.test(name) || documentType.test(mediaType))
  );
}

// Reads the public keys that an artifact or a chart must be signed by.
import { readBytes } from "../manifests/files.js";
import { InputBudget } from "../manifests/limits.js";
import { invalidInput } from "../objects/errors.js";
import { printable } from "../objects/printable.js";
import { decodeText } from "../objects/text.js";
import { maxKeys } from "../oci/limits.js";
import { parsePublicKeys, type PublicKey } from "../oci/public-keys.js";
import { getRequired } from "./source-object.js";
import { granted, type SourceContext } from "./source.js";

/** A Secret with `*.pub` keys, or the paths of files. */
export type SignedBy = { secret: string } | readonly string[];

type KeyFile = [place: string, content: Uint8Array];

/** At least one key, unless no signature is asked for. */
export async function signingKeys(
  signedBy: SignedBy | undefined,
  context: SourceContext,
): Promise<PublicKey[] | undefined> {
  if (signedBy === undefined) return undefined;
  const files = await ("secret" in signedBy
    ? inSecret(signedBy.secret, context)
    : atPaths(signedBy, context));
  const texts = files.map(([place, content]) => ({ place, text: decodeText(content, place) }));
  // Counted first, since parsing a key takes time.
  const count = texts.reduce((sum, { text }) => sum + text.split("-----BEGIN ").length - 1, 0);
  if (count > maxKeys) throw invalidInput(`signedBy is past the limit of ${maxKeys} keys`);
  return texts.flatMap(({ place, text }) => parsePublicKeys(text, place));
}

async function inSecret(name: string, context: SourceContext): Promise<KeyFile[]> {
  const { data = {} } = await getRequired(context, "Secret", name);
  const subject = `Secret/${granted(context, "cluster").namespace}/${name}`;
  const found = Object.entries(data).filter(([key]) => key.endsWith(".pub"));
  if (found.length === 0) {
    throw invalidInput(
      `${subject} has no key that ends in .pub; make it with: kubectl create secret generic ${name} --from-file=cosign.pub`,
    );
  }
  return found.map(([key, value]) => [`${subject}: ${key}`, Buffer.from(value, "base64")]);
}

async function atPaths(paths: readonly string[], context: SourceContext): Promise<KeyFile[]> {
  granted(context, "local");
  // An error about a missing file would quote the key.
  if (paths.length === 0 || paths.some((path) => path === "" || path.includes("-----BEGIN "))) {
    throw invalidInput("signedBy needs the path of a public key, such as cosign.pub");
  }
  const budget = new InputBudget();
  const files: KeyFile[] = [];
  for (const path of paths) {
    files.push([printable(path), await readBytes(path, budget, context.signal)]);
  }
  return files;
}

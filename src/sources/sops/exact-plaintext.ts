// Guards against the YAML that sops prints, which garbles a few texts: lines that start with a tab
// or a space, and Unicode's line separators. Its JSON is exact, but has one document and no lines.
import { inputError } from "../../manifests/limits.js";
import { describePath, fieldAt, leafEntriesOf } from "../../objects/field-path.js";
import { escapedForYaml } from "../../objects/json.js";
import type { Fields } from "../../objects/kube-object.js";
import { printable } from "../../objects/printable.js";
import { documentsOf, unlessInvalid } from "./sensitive-values.js";

const encryptedText = /^ENC\[AES256_GCM,data:([^,]*),.*,type:str\]$/;

/** `printed` is what sops made of the document `encrypted`. */
export async function exactPlaintext(
  printed: string,
  encrypted: Fields,
  place: string,
  decryptToJson: () => Promise<Buffer>,
): Promise<{ text: string; value: unknown }> {
  // sops writes an empty document as an empty map.
  const yaml = printed.replace(/^\{\}\n/m, "");
  const documents = unlessInvalid(() => documentsOf(yaml, place));
  if (documents && !/[\u2028\u2029]/.test(yaml) && !garbledIn(documents[0], encrypted)) {
    return { text: yaml, value: documents[0] };
  }
  const text = escapedForYaml((await decryptToJson()).toString());
  const [value] = documentsOf(text, place);
  const path = garbledIn(value, encrypted);
  if (!path) return { text, value };
  throw inputError(
    place,
    `sops cannot print ${printable(describePath(path))} as it was encrypted; store that value as base64`,
  );
}

/** A ciphertext is as long as its text. */
function garbledIn(plain: unknown, encrypted: Fields): readonly string[] | undefined {
  return leafEntriesOf({ ...encrypted, sops: null }).find(([path, leaf]) => {
    const [, data] = (typeof leaf === "string" && encryptedText.exec(leaf)) || [];
    const text = fieldAt(plain, ...path);
    if (data === undefined || text === leaf) return false;
    return (
      typeof text !== "string" || Buffer.byteLength(text) !== Buffer.byteLength(data, "base64")
    );
  })?.[0];
}

// Tells which values of a decrypted document no output may show.
import { parseDocuments } from "../../manifests/documents.js";
import { InputBudget } from "../../manifests/limits.js";
import { decoded } from "../../masking/embedded-secrets.js";
import { hasCode } from "../../objects/errors.js";
import { fieldAt, leafEntriesOf, type FieldPath } from "../../objects/field-path.js";
import { isFields } from "../../objects/kube-object.js";
import { isCiphertext, worthMasking } from "../../objects/sops.js";
import { decodeText } from "../../objects/text.js";

const identityPaths = [["apiVersion"], ["kind"], ["metadata", "name"], ["metadata", "namespace"]];

/** The values of `plain` that are ciphertext in `encrypted`. Without `encrypted`, all were. */
export function sensitiveIn(plain: unknown, encrypted?: unknown): string[] {
  const texts = leafEntriesOf(plain ?? null).flatMap(([path, value]) => {
    const wasEncrypted = encrypted === undefined || isCiphertext(fieldAt(encrypted, ...path));
    if (!wasEncrypted || identifies(plain, path)) return [];
    const text = String(value);
    const isBase64 = path.at(-2) === "data" && kindAbove(plain, path, 2) === "Secret";
    return isBase64 ? [text, decoded(text)] : [text];
  });
  return texts.filter(worthMasking);
}

/** A file that was encrypted as one value may hold manifests, values or `KEY=value` lines. */
export function sensitiveInBinary(content: Uint8Array): string[] {
  const text = unlessInvalid(() => decodeText(content, ""));
  if (text === undefined) return [Buffer.from(content).toString("base64")];
  const documents = unlessInvalid(() => documentsOf(text, "")) ?? [];
  const assigned = Array.from(text.matchAll(/^[A-Za-z_][\w.-]*=([^=].*)$/gm), ([, it = ""]) => it);
  const values = documents.filter(isFields).flatMap((document) => sensitiveIn(document));
  return [text, text.trim(), ...assigned, ...values].filter(worthMasking);
}

export function documentsOf(content: string | Uint8Array, source: string): unknown[] {
  const budget = new InputBudget();
  return Array.from(parseDocuments(content, { source, budget }), ({ value }) => value);
}

/** Undefined for invalid input, which is for the file's own reader to refuse. */
export function unlessInvalid<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, "InvalidInput")) return undefined;
    throw error;
  }
}

/** Every output names its objects, even those of a file that is encrypted whole. */
function identifies(root: unknown, path: FieldPath): boolean {
  if (path.at(-1) === "type") return kindAbove(root, path, 1) === "Secret";
  return identityPaths.some(
    (end) =>
      end.every((key, index) => path.at(index - end.length) === key) &&
      kindAbove(root, path, end.length) !== undefined,
  );
}

/** The kind of the object so many levels above a value, if there is one. */
function kindAbove(root: unknown, path: FieldPath, levels: number): unknown {
  const object = fieldAt(root, ...path.slice(0, -levels));
  return fieldAt(object, "apiVersion") === undefined ? undefined : fieldAt(object, "kind");
}

// Parses and merges a chart's values, as Helm does with its values files.
import { parseDocuments } from "../../manifests/documents.js";
import { InputBudget, inputError } from "../../manifests/limits.js";
import { isFields, type Fields } from "../../objects/kube-object.js";
import { encryptedMessage, hasSopsBlock } from "../../objects/sops.js";

/** Several documents are merged in order. No message quotes the text. */
export function parseValues(
  content: Uint8Array | string,
  source: string,
  onWarning?: (message: string) => void,
): Fields {
  const documents = parseDocuments(content, { source, budget: new InputBudget(), onWarning });
  const layers = Array.from(documents, ({ value, line }) => {
    const place = `${source}:${line}`;
    if (!isFields(value)) {
      const found = Array.isArray(value) ? "a list" : "a bare value";
      throw inputError(place, `expected values as "key: value" lines, but found ${found}`);
    }
    // A chart may pass ciphertext on to an operator. Only a file that SOPS wrote has this block.
    if (hasSopsBlock(value)) {
      throw inputError(place, encryptedMessage("the file"));
    }
    return value;
  });
  return merged(layers);
}

/**
 * Later layers win. Maps are merged, and anything else is replaced. A null stays, since it removes
 * the chart's default. The result shares its lists with the layers.
 */
export function mergeValues(...layers: Fields[]): Fields {
  return merged(layers);
}

function merged(layers: readonly Fields[]): Fields {
  const byKey = new Map<string, unknown[]>();
  for (const [key, value] of layers.flatMap((layer) => Object.entries(layer))) {
    const earlier = byKey.get(key);
    if (earlier && isFields(earlier[0]) && isFields(value)) earlier.push(value);
    else if (value !== undefined) byKey.set(key, [value]);
  }
  // This makes `__proto__` a key like any other.
  return Object.fromEntries(
    Array.from(byKey, ([key, all]) => [key, isFields(all[0]) ? merged(all as Fields[]) : all[0]]),
  );
}

// Finds the encrypted values in a stream of JSON. SOPS also stores a binary file as JSON.
import { inputError, type InputBudget } from "../../manifests/limits.js";
import { tryParseJson } from "../../objects/json.js";
import type { Fields } from "../../objects/kube-object.js";
import { carriesCiphertext, hasSopsBlock, isCiphertext } from "../../objects/sops.js";
import { damaged } from "./age-block.js";
import { namesBlock, type Envelope, type Opened, type Part } from "./envelope.js";
import { documentsOf, sensitiveIn, sensitiveInBinary, unlessInvalid } from "./sensitive-values.js";

const looksLikeDocument = /^[ \t\uFEFF]*[{[]|^\w+:\s/m;

export function jsonParts(text: string, name: string, place: string, budget: InputBudget): Part[] {
  const pieces: string[] = [];
  for (const piece of cut(text, (token, depth) => token === "}" && depth === 0)) {
    // The first is counted with the text, and the last is what follows the others.
    if (pieces.push(piece) > 2) budget.takeDocument(name);
  }
  // The line break at the end must not be added to a binary file.
  if (pieces.at(-1)?.trim() === "") pieces.push(pieces.splice(-2).join(""));
  return pieces.map((piece): Part => {
    const [value] =
      (piece.includes('"sops"') && unlessInvalid(() => documentsOf(piece, name))) || [];
    if (!hasSopsBlock(value) || carriesCiphertext(value)) return piece;
    // It may have been read as YAML, which allows more.
    if (tryParseJson(piece) === undefined) throw inputError(place, damaged);
    const isBinary = Object.keys(value).length === 2 && isCiphertext(value.data);
    return {
      place,
      format: isBinary ? "binary" : "json",
      text: piece,
      block: value.sops,
      withBlock: (block) => withBlock(piece, block),
      async open(this: Envelope, decrypt) {
        const plaintext = await decrypt(this);
        if (isBinary) return openBinary(plaintext, name);
        return {
          content: plaintext,
          sensitive: sensitiveIn(documentsOf(plaintext, place)[0], value),
        };
      },
    };
  });
}

/** A JSON file whose only key is `data` is stored just as a binary file is. */
function openBinary(plaintext: Buffer, name: string): Opened {
  const sensitive = sensitiveInBinary(plaintext);
  const data = plaintext.toString();
  const wasJson = /\.json$/i.test(name) && !looksLikeDocument.test(data);
  return { content: wasJson ? JSON.stringify({ data }) : plaintext, sensitive };
}

/** Works on the text, because the MAC covers the order of keys, which JavaScript would change. */
function withBlock(json: string, block: Fields): string {
  const inside = json.trim().slice(1, -1);
  const members = [...cut(`${inside},`, (token, depth) => token === "," && depth === 0)].filter(
    (it) => {
      const [key] = Object.keys(JSON.parse(`{${it.slice(0, -1)}}`) as Fields);
      return key !== undefined && !namesBlock(key);
    },
  );
  return `{${members.join("")}"sops":${JSON.stringify(block)}}`;
}

/** Cuts after each bracket or comma that `isEnd` picks, outside strings. */
function* cut(json: string, isEnd: (token: string, depth: number) => boolean): Generator<string> {
  let [start, depth, inString] = [0, 0, false];
  for (const { 0: token, index } of json.matchAll(/\\.|["{}[\],]/g)) {
    if (token === '"') inString = !inString;
    if (inString) continue;
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") depth--;
    if (isEnd(token, depth)) yield json.slice(start, (start = index + 1));
  }
  yield json.slice(start);
}

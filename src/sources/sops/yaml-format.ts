// Finds the encrypted documents in a YAML stream, which may mix several files and plain documents.
import { countLines } from "../../manifests/chunk.js";
import { documentsIn } from "../../manifests/documents.js";
import { InputBudget, inputError } from "../../manifests/limits.js";
import { escapedForYaml } from "../../objects/json.js";
import type { Fields } from "../../objects/kube-object.js";
import { carriesCiphertext, hasSopsBlock } from "../../objects/sops.js";
import { isManifestName } from "../../objects/text.js";
import { namesBlock, type Envelope, type Opened, type Part } from "./envelope.js";
import { exactPlaintext } from "./exact-plaintext.js";
import { jsonParts } from "./json-format.js";
import { sensitiveIn, unlessInvalid } from "./sensitive-values.js";

interface Encrypted {
  /** The `---` line above it, and any blank documents. */
  separator: string;
  text: string;
  value: Fields & { sops: Fields };
  isLast: boolean;
}

/** Files that were joined with `cat` bring their byte order marks along. */
const separatorLine = /((?<![^\n])\uFEFF?---(?:[ \t]+#[^\n]*|[ \t]*)(?:\n\uFEFF?|$))/;
const blockStart = /^["']?sops["']? *:/m;
/** Go's parser also ends a line at these three characters. */
const lineBreak = /(?<=[\n\u0085\u2028\u2029])/;
const belongsToKeyAbove = /^([ \n\u0085\u2028\u2029#]|-[ \n])/;
/** A key that is its own text: with no tag, anchor, alias, escape or merge. */
const literalKey = /^(?:(?:"([^"\\]*)"|'([^']*)')[ \t]*|((?:[\p{L}\p{N}_$/.(^+=~]|-[\w-])[^:]*)):/u;

/** The documents of one file have the same MAC, which covers them all. */
export function yamlParts(text: string, name: string): Part[] {
  const budget = new InputBudget();
  const pieces = ["", ...text.split(separatorLine)];
  const parts: Part[] = [];
  let file: Encrypted[] = [];
  let blank = "";
  let line = 1;
  for (let index = 0; index < pieces.length; index += 2) {
    budget.takeDocument(name);
    const [above = "", body = ""] = [pieces[index], pieces[index + 1]];
    line += countLines(above, 0, above.length);
    const first = line;
    const place = line > 2 ? `${name}:${line}` : name;
    line += countLines(body, 0, body.length);
    const separator = blank + above;
    blank = body.trim() === "" ? separator + body : "";
    if (blank) continue;

    const isLast = index + 2 === pieces.length;
    const isJson = /^\s*\{/.test(body);
    const value = !isJson && blockStart.test(body) && valueOf(body, name, first, budget);
    if (!hasSopsBlock(value)) {
      file = [];
      parts.push(separator);
      for (const part of isJson ? jsonParts(body, name, place, budget) : [body]) parts.push(part);
    } else if (file[0]?.value.sops.mac === value.sops.mac) {
      file.push({ separator, text: body, value, isLast });
    } else {
      file = [{ separator, text: body, value, isLast }];
      parts.push(new YamlFile(place, file, value.sops));
    }
  }
  return parts.map((part) => (part instanceof YamlFile ? part.unlessCarrier() : part));
}

/** A script or a template may hold an encrypted file. A YAML file that does not parse is damaged. */
function valueOf(text: string, name: string, line: number, budget: InputBudget): unknown {
  const read = (): unknown => [...documentsIn({ text, line }, { source: name, budget })][0]?.value;
  return isManifestName(name) && !/^#!|\{\{/.test(text) ? read() : unlessInvalid(read);
}

class YamlFile implements Envelope {
  readonly format = "yaml";

  constructor(
    readonly place: string,
    private readonly documents: readonly Encrypted[],
    readonly block: Fields,
    readonly isExcerpt = false,
  ) {}

  get text(): string {
    return this.documents.map(({ text }) => text).join("---\n");
  }

  unlessCarrier(): Part {
    if (!this.documents.every(({ value }) => carriesCiphertext(value))) return this;
    return this.documents.map(({ separator, text }) => separator + text).join("");
  }

  /** With the block first, every other key of a document must start a line, where it is checked. */
  withBlock(block: Fields): string {
    const first = `sops: ${escapedForYaml(JSON.stringify(block))}\n`;
    return this.documents.map(({ text }) => first + this.#withoutBlock(text)).join("---\n");
  }

  async open(decrypt: (envelope: Envelope) => Promise<Buffer>): Promise<Opened> {
    const printed = (await decrypt(this)).toString().split(/(?<![^\n])---\n/);
    if (printed.length !== this.documents.length) throw this.#notAsWritten();
    const opened: { content: string; sensitive: string[] }[] = [];
    for (const [index, document] of this.documents.entries()) {
      const { separator, text, value, isLast } = document;
      if (carriesCiphertext(value)) {
        opened.push({ content: separator + text, sensitive: [] });
        continue;
      }
      const excerpt = new YamlFile(this.place, [document], this.block, true);
      const plain = await exactPlaintext(printed[index] ?? "", value, this.place, () =>
        decrypt(excerpt),
      );
      const lost = countLines(text, 0, text.length) - countLines(plain.text, 0, plain.text.length);
      // Comments keep later documents on their lines. Blank lines could become part of a value.
      const padding = isLast ? "" : "#\n".repeat(Math.max(0, lost));
      const sensitive = sensitiveIn(plain.value, value);
      opened.push({ content: separator + plain.text + padding, sensitive });
    }
    return {
      content: opened.map(({ content }) => content).join(""),
      sensitive: opened.flatMap(({ sensitive }) => sensitive),
    };
  }

  #withoutBlock(text: string): string {
    let inBlock = false;
    const kept = text.split(lineBreak).filter((line) => {
      if (belongsToKeyAbove.test(line)) return !inBlock;
      const [, double, single, plain] = literalKey.exec(line) ?? [];
      const key = double ?? single ?? plain?.trimEnd();
      if (key === undefined || /^(---|\.\.\.)/.test(line)) throw this.#notAsWritten();
      inBlock = namesBlock(key);
      return !inBlock;
    });
    return kept.join("");
  }

  #notAsWritten(): Error {
    const advice = "write each top-level key as plain text, with no tag, anchor or merge";
    return inputError(this.place, `the encrypted file's layout is not allowed; ${advice}`);
  }
}

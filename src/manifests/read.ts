// Reads manifests from files, folders and standard input.
import { readdir, stat } from "node:fs/promises";
import { pacer } from "../async/timers.js";
import { KeelsonError } from "../objects/errors.js";
import type { KubeObject } from "../objects/kube-object.js";
import { setOmissions } from "../objects/origin.js";
import { isManifestName } from "../objects/text.js";
import type { Chunk, ParseContext } from "./chunk.js";
import { chunksIn, documentsIn } from "./documents.js";
import { readBytes, nameOfPath, withFileErrors } from "./files.js";
import { listFolder, type Entry } from "./folder.js";
import { InputBudget, inputError } from "./limits.js";
import { emptyFileWarning, emptyInputWarning } from "./omissions.js";
import { objectsOfDocument } from "./parse.js";
import { declaredInSkipped } from "./skipped-files.js";
import { contentLineOf } from "./yaml.js";

/** Options for {@link readManifests}. */
export interface ReadOptions {
  /** Whether to read the folders within a folder too. */
  recursive?: boolean;
  /** Called with each warning, such as a repeated key. */
  onWarning?: (message: string) => void;
  /** Ends the read. */
  signal?: AbortSignal;
  /** @internal */
  documentReader?: () => Promise<DocumentReader>;
}

/**
 * Gives the objects of the text between two `---` lines, and decides whether to parse it.
 * @internal
 */
export type DocumentReader = (document: {
  text: string;
  origin: string;
  parse: () => ParsedDocument;
}) => KubeObject[];

interface ParsedDocument {
  objects: KubeObject[];
  /** The text is one object, not a List, and gave no warning. */
  isPlain: boolean;
}

/** Returns the same content, unless it is encrypted. */
export type Decrypt = (content: Uint8Array, name: string) => Promise<Uint8Array>;

/** Reads the objects in files, folders and standard input (`-`), and records what was left out. */
export async function readObjects(
  paths: string | readonly string[],
  options: ReadOptions,
  decrypt: Decrypt,
): Promise<KubeObject[]> {
  const all = [paths].flat();
  if (all.indexOf("-") !== all.lastIndexOf("-")) {
    throw inputError("standard input", "it can be read only once; name - once");
  }
  const reader = new Reader(options, decrypt);
  for (const path of all) await reader.read(path);
  return reader.finish();
}

class Reader {
  readonly #budget = new InputBudget();
  readonly #objects: KubeObject[] = [];
  readonly #files: string[] = [];
  readonly #empty: string[] = [];
  readonly #skipped: Entry[][] = [];
  readonly #pause: ReturnType<typeof pacer>;
  #documentReader: Promise<DocumentReader> | undefined;

  constructor(
    private readonly options: ReadOptions,
    private readonly decrypt: Decrypt,
  ) {
    this.#pause = pacer(options.signal);
  }

  async read(path: string): Promise<void> {
    const { signal } = this.options;
    const before = this.#objects.length;
    const isFolder =
      path !== "-" && (await withFileErrors(path, signal, () => stat(path))).isDirectory();
    const hint = isFolder ? await this.#readFolder(path) : void (await this.#readFile(path));
    if (this.#objects.length === before)
      this.#empty.push(hint ?? emptyInputWarning(nameOfPath(path)));
  }

  finish(): KubeObject[] {
    const [objects, files, empty] = [this.#objects, this.#files, this.#empty];
    // Omissions are recorded on the objects, so an empty result would look complete.
    if (objects.length === 0) {
      throw new KeelsonError("InvalidInput", empty[0] ?? "the input holds no objects");
    }
    for (const message of empty) this.options.onWarning?.(message);
    const skipped = this.#skipped.flat();
    if (empty.length + skipped.length > 0) {
      setOmissions(objects, [
        { empty, skipped: (signal) => declaredInSkipped(skipped, files, signal) },
      ]);
    }
    return objects;
  }

  /** Returns a warning if the folder has no manifest file. */
  async #readFolder(path: string): Promise<string | undefined> {
    const { onWarning } = this.options;
    const { files, skipped } = await listFolder(path, this.options);
    this.#skipped.push(skipped);
    const folders = skipped.filter(({ type }) => type === "folder");
    for (const folder of onWarning ? folders : []) {
      if ((await readdir(folder.path).catch(() => [])).some(isManifestName)) {
        onWarning?.(`${folder.path}: the folder holds manifests, which are read only with -R`);
      }
    }
    for (const file of files) {
      const before = this.#objects.length;
      const content = await this.#readFile(file.path);
      const message = this.#objects.length === before && emptyFileWarning(content, file.path);
      if (message) this.#empty.push(message);
    }
    if (files.length > 0) return undefined;
    const mistake = folders.length > 0 ? "is -R missing?" : "is it the wrong path?";
    return `${path} holds no objects, as it has no .yaml, .yml or .json file; ${mistake}`;
  }

  async #readFile(path: string): Promise<Uint8Array> {
    const { onWarning, signal } = this.options;
    const budget = this.#budget;
    const content = await this.decrypt(await readBytes(path, budget, signal), nameOfPath(path));
    if (content[0] === 0x1f && content[1] === 0x8b) {
      const advice = "give a Helm chart with --chart, and unpack manifests first";
      throw inputError(nameOfPath(path), `it is compressed; ${advice}`);
    }
    this.#files.push(path);
    const context = { source: nameOfPath(path), budget, onWarning };
    const chunks = chunksIn(content, context);
    const read = await (this.#documentReader ??= this.options.documentReader?.());
    for (const chunk of chunks) {
      const origin = `${context.source}:${contentLineOf(chunk)}`;
      const parse = (): ParsedDocument => parseChunk(chunk, context);
      const objects = read ? read({ text: chunk.text, origin, parse }) : parse().objects;
      for (const object of objects) this.#objects.push(object);
      await this.#pause();
    }
    return content;
  }
}

function parseChunk(chunk: Chunk, context: ParseContext): ParsedDocument {
  let hasWarned = false;
  const onWarning = (message: string): void => {
    hasWarned = true;
    context.onWarning?.(message);
  };
  const documents = [...documentsIn(chunk, { ...context, onWarning })];
  const objects = documents.flatMap((it) => objectsOfDocument(it, context.source));
  const isPlain = !hasWarned && documents.length === 1 && objects[0] === documents[0]?.value;
  return { objects, isPlain };
}

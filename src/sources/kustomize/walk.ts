// Finds, decrypts and checks every file that kustomize would read for a kustomization.
import { posix } from "node:path";
import { pacer } from "../../async/timers.js";
import { InputBudget, inputError } from "../../manifests/limits.js";
import { fieldAt } from "../../objects/field-path.js";
import { formatSize } from "../../objects/size.js";
import { renderLimits } from "../renderer/limits.js";
import type { Decryptor } from "../sops/decryptor.js";
import { childOf, shownPath } from "../tree/file-tree.js";
import type { FileTree, TreeFile, TreeFolder } from "../tree/file-tree.js";
import * as guards from "./guards.js";
import { leftToKustomize } from "./hidden-mistakes.js";
import { kustomizationNames } from "./names.js";
import { builtinShapes, kustomizationShape, pathsIn } from "./path-fields.js";
import type { PathReference, Role, Shape } from "./path-fields.js";
import type { Reached, ReachedFile } from "./reached.js";
import { parseKustomization, parsePlugins, unambiguous } from "./settings.js";

interface WalkOptions {
  decryptor: Decryptor;
  signal: AbortSignal;
  /** The files are the user's own. No guard applies, and kustomize reports what is wrong. */
  trusted?: boolean;
  /** What messages call a path of the tree. */
  nameOf?: (path: string) => string;
}

/** Where paths are written. */
interface Scope {
  /** The file, for messages. */
  place: string;
  /** What they are relative to. */
  folder: TreeFolder;
  /** Set below a folder of plugins: the kustomization that runs them. */
  runIn?: TreeFolder;
}

/** How many paths all the files of one kustomization may name. */
const mostPaths = 20_000;

export async function walk(
  tree: FileTree,
  folder: TreeFolder,
  options: WalkOptions,
): Promise<Reached> {
  const walker = new Walker(tree, folder, options);
  await walker.run(folder);
  return walker.reached;
}

class Walker {
  readonly reached: Reached;
  /** A queue, so that no chain of bases is too deep. kustomize itself reports a cycle. */
  readonly #bases = new Map<string, Omit<Scope, "place">>();
  readonly #budgets = { files: new InputBudget(), parsing: new InputBudget() };
  readonly #pause: ReturnType<typeof pacer>;
  #paths = 0;

  constructor(
    private readonly tree: FileTree,
    { path }: TreeFolder,
    private readonly options: WalkOptions,
  ) {
    this.reached = { folder: path, files: new Map(), links: new Map() };
    this.#pause = pacer(options.signal);
  }

  async run(start: TreeFolder): Promise<void> {
    this.#queue(start);
    for (const { folder, runIn } of this.#bases.values()) await this.#kustomization(folder, runIn);
    for (const { name, checked, roles } of this.reached.files.values()) {
      if (checked === undefined || roles.size === 1) continue;
      this.#refuse(
        name,
        "it configures kustomize, and is also listed as another kind of file; remove that entry, or list a copy",
      );
    }
  }

  #queue(folder: TreeFolder, runIn?: TreeFolder): void {
    this.#bases.set(JSON.stringify([folder.path, runIn?.path]), { folder, runIn });
  }

  async #kustomization(folder: TreeFolder, runIn?: TreeFolder): Promise<void> {
    const found = kustomizationNames
      .map((name) => this.#attempt(() => this.#find(childOf(folder.path, name))))
      .filter((it) => it?.type === "file");
    if (found.length !== 1) {
      const problem =
        found.length === 0
          ? "the folder has no kustomization.yaml; add one, or list the folder's files one by one"
          : "the folder has several kustomization files; keep one";
      this.#refuse(this.#nameOf(folder.path), problem);
    }
    for (const it of found) {
      const file = await this.#read(it, "kustomization");
      if (!file) continue;
      const documents = this.#parse(parseKustomization, file.content, file.name);
      this.#refuse(file.name, guards.problemWithKustomization(documents));
      await this.#follow(documents[0], kustomizationShape, { place: file.name, folder, runIn });
      if (!this.options.trusted) file.checked = unambiguous(documents);
    }
  }

  /** Returns the configurations as they were checked. */
  async #plugins(content: string | Uint8Array, scope: Scope): Promise<string> {
    const configs = this.#parse(parsePlugins, content, scope.place);
    for (const config of configs) {
      this.#refuse(scope.place, guards.problemWithPlugin(config));
      await this.#follow(config, builtinShapes.get(fieldAt(config, "kind")) ?? {}, scope);
    }
    return unambiguous(configs);
  }

  async #follow(settings: unknown, shape: Shape, scope: Scope): Promise<void> {
    for (const it of pathsIn(settings, shape)) {
      if ("key" in it) this.#refuse(scope.place, guards.problemWithKey(it));
      else await this.#reference(it, scope);
    }
  }

  async #reference(reference: PathReference, { place, folder, runIn }: Scope): Promise<void> {
    const { field, role, text, isInline, mayBeLiteral } = reference;
    const refuse = (problem?: string): void =>
      this.#refuse(place, problem && `${field} ${problem}`);
    if (++this.#paths > mostPaths) refuse(`is past the limit of ${mostPaths} paths in one build`);
    await this.#pause();
    refuse(guards.problemWithPath(reference));
    if (isInline) {
      if (role !== "plugin") return;
      const checked = await this.#plugins(text, { place: `${place}: ${field}`, folder });
      // kustomize would turn to that folder if it cannot read the configuration.
      if (folder.names.includes(checked)) refuse("is also the name of a file; rename that");
      return reference.replace(checked);
    }
    // kustomize resolves `..` before links.
    const path = posix.join(folder.path || ".", text);
    if (/^\.\.(\/|$)/.test(path))
      return refuse("leads out of the source's files; move the file into them");
    const found = this.#attempt(() => this.#find(path));
    const named = mayBeLiteral ? "names a path that" : `names ${this.#nameOf(path)}, which`;
    if (!found) return refuse(`${named} does not exist; add it, or correct the path`);

    const runner = role === "plugin" ? folder : role === "resource" ? runIn : undefined;
    if (found.type === "folder") {
      // A base under `transformers` could patch a URL into its own configuration.
      if (role !== "resource") refuse(`${named} is a folder; list its files one by one`);
      if (role === "resource" || role === "plugin") this.#queue(found, runner);
      return;
    }
    const file = await this.#read(found, runner ? "plugin" : role);
    if (!file || !runner) return;
    const checked = await this.#plugins(file.content, { place: file.name, folder: runner });
    if (!this.options.trusted) file.checked = checked;
  }

  /** Also records the links on the way. */
  #find(path: string): TreeFile | TreeFolder | undefined {
    const found = this.tree.find(path);
    if (!found || found.path === path) return found;
    let here = "";
    for (const name of path.split("/").filter((it) => it !== "" && it !== ".")) {
      const next = childOf(here, name);
      here = this.tree.find(next)?.path ?? next;
      if (here !== next) this.reached.links.set(next, here);
    }
    return found;
  }

  async #read(found: TreeFile, role: Role | "kustomization"): Promise<ReachedFile | undefined> {
    const { files } = this.reached;
    if (!files.has(found.path)) {
      const [name, stored] = [this.#nameOf(found.path), this.#attempt(() => found.content)];
      if (!stored) return undefined;
      this.#attempt(() => this.#budgets.files.takeBytes(stored.length, name));
      const content = await this.options.decryptor.decrypt(stored, name);
      files.set(found.path, { name, stored, content, roles: new Set() });
    }
    const file = files.get(found.path);
    file?.roles.add(role);
    return file;
  }

  #parse(parse: typeof parsePlugins, content: string | Uint8Array, source: string): unknown[] {
    if (content.length > renderLimits.document) {
      this.#refuse(source, `it is past the limit of ${formatSize(renderLimits.document)}`);
    }
    // Of two `resources`, as a merge can leave them, the first would be pruned.
    const onWarning = (message: string): void =>
      this.#refuse(message.replace(/: a key is.*/, ""), "a key is repeated; join the two");
    const context = { source, onWarning, budget: this.#budgets.parsing };
    return this.#attempt(() => parse(content, context)) ?? [];
  }

  #attempt<T>(step: () => T): T | undefined {
    return this.options.trusted ? leftToKustomize(step) : step();
  }

  #refuse(place: string, problem: string | undefined): void {
    if (problem && !this.options.trusted) throw inputError(place, problem);
  }

  #nameOf(path: string): string {
    return (this.options.nameOf ?? shownPath)(path);
  }
}

// Loads the content of a project's sets for one run. What several need is read once.
import { Memo } from "../../async/memo.js";
import type { LocatedFile } from "../../manifests/located-file.js";
import { invalidInput, withPlace } from "../../objects/errors.js";
import { stringifyJson } from "../../objects/json.js";
import type { Fields } from "../../objects/kube-object.js";
import { originOf, setOrigin } from "../../objects/origin.js";
import type { Chart } from "../../sources/helm/chart.js";
import { readValues } from "../../sources/helm/given-values.js";
import { mergeValues } from "../../sources/helm/values.js";
import { sourceOf } from "../../sources/source-kinds.js";
import type { Content, SourceContext } from "../../sources/source.js";
import { notAChart } from "../../sources/tree/folder-spec.js";
import type { Placement } from "../file/fill-set.js";
import { placeIn } from "../file/problems.js";
import { pathOf } from "../file/set-graph.js";
import { loadLocal, pathFrom } from "./local-source.js";
import { lockCommand, lockName } from "./lock-file.js";
import { keyOf, requestOf, type LockedPin, type Resolved } from "./pins.js";
import type { RemoteSources } from "./remote-sources.js";

/** A set with its variables filled in. `index` is its place in the file. */
export interface FilledSet extends Placement {
  name: string;
  index: number;
  values?: Fields;
}

export class SetLoader {
  readonly #sets = new Memo<Promise<Content>>();
  readonly #sources = new Memo<Promise<Content>>();
  readonly #values = new Memo<Promise<Pick<Chart, "values" | "sensitive">>>();
  #remotes?: Promise<RemoteSources>;

  /** `pins` are those of the lock, if there is one. */
  constructor(
    private readonly file: LocatedFile,
    private readonly root: string,
    private readonly pins: readonly LockedPin[] | undefined,
    private readonly context: SourceContext,
  ) {}

  load(set: FilledSet): Promise<Content> {
    return this.#sets.once(stringifyJson([set.index, set.source, set.valuesFiles]), () =>
      this.#withValues(set),
    );
  }

  /** The values are read first, so that a mistake in them costs no download. */
  async #withValues(set: FilledSet): Promise<Content> {
    const { valuesFiles = [], values } = set;
    const layers = await Promise.all(
      valuesFiles.map((written, index) => {
        const path = pathFrom(this.root, written);
        const read = this.#values.once(path, () =>
          readValues({ valuesFiles: [path] }, this.context),
        );
        return read.catch(this.#failingAt(set, "valuesFiles", index));
      }),
    );
    const content = await this.#source(set).catch(this.#failingAt(set, "source"));
    if (layers.length === 0 && !values) return content;
    const field = values ? "values" : "valuesFiles";
    if (!content.chart) return this.#failingAt(set, field)(notAChart(field));
    const all = [content.chart, ...layers];
    const chart = {
      ...content.chart,
      values: mergeValues(...all.map((it) => it.values), values ?? {}),
      sensitive: all.flatMap((it) => it.sensitive ?? []),
      // An empty file may be what a failed command left, but `values: {}` is meant.
      ...(values && { hasGivenValues: true }),
    };
    return { ...content, chart };
  }

  async #source(set: FilledSet): Promise<Content> {
    const { root, context } = this;
    const { source } = set;
    const { path } = source;
    if (source.inline) return this.#inline(set, source.inline);
    if (path !== undefined)
      return this.#sources.once(stringifyJson(path), () => loadLocal(root, path, context));
    const remotes = await (this.#remotes ??= import("./remote-sources.js").then(
      ({ RemoteSources }) => new RemoteSources(root, context),
    ));
    const pin = await this.#pinOf(set, remotes);
    return this.#sources.once(stringifyJson([source, { ...pin, set: undefined }]), () =>
      remotes.load(source, pin),
    );
  }

  async #pinOf({ name, source }: FilledSet, remotes: RemoteSources): Promise<Resolved | undefined> {
    const request = requestOf(name, source);
    if (!request) return undefined;
    if (!this.pins) return remotes.resolve(source);
    const pin = this.pins.find((it) => keyOf(it) === keyOf(request));
    if (pin) return pin;
    const problem = this.pins.some((it) => it.set === name)
      ? `the source of ${name} is not the one that ${lockName} pins`
      : `${lockName} has no pin for ${name}`;
    throw invalidInput(
      `${problem}; run \`${lockCommand}\`, with --only ${name} to keep the others`,
    );
  }

  async #inline(set: FilledSet, objects: object[]): Promise<Content> {
    const content = await sourceOf({ inline: objects }).load(this.context);
    for (const object of content.objects) {
      const [, index = ""] = /\[(\d+)\]/.exec(originOf(object) ?? "") ?? [];
      setOrigin(object, placeIn(this.file, pathOf(set, "source", "inline", index)));
    }
    return { objects: content.objects };
  }

  #failingAt(set: FilledSet, ...keys: PropertyKey[]): (error: unknown) => never {
    return (error) => {
      throw withPlace(error, placeIn(this.file, pathOf(set, ...keys)));
    };
  }
}

// Renders a chart for one release of a set, and again to tell which values it generates.
import type { Run } from "../../apply/run.js";
import { Memo } from "../../async/memo.js";
import type { Chart, Release, Render } from "../../sources/helm/chart.js";
import { generatedIn, type Generated } from "./generated-values.js";

export class ChartRenderer {
  readonly #cache = new Memo();

  constructor(
    private readonly run: Run,
    readonly chart: Chart,
    readonly release: Release,
    private readonly skipCrds: boolean | undefined,
  ) {}

  render(): Promise<Render> {
    const onWarning = (message: string): void => this.run.emit({ type: "warning", message });
    return this.#cache.once("render", () => this.#render(onWarning));
  }

  generated(): Promise<Generated[]> {
    return this.#cache.once("generated", async () =>
      generatedIn((await this.render()).objects, (await this.again(1)).objects),
    );
  }

  /** A further render of the same input. The first has the index 0. */
  again(index: number): Promise<Render> {
    return this.#cache.once(`render ${index}`, () => this.#render());
  }

  async #render(onWarning?: (message: string) => void): Promise<Render> {
    const { run, chart, release, skipCrds } = this;
    const { renderChart } = await import("../../sources/helm/render.js");
    return renderChart(chart, release, { ...run, skipCrds, onWarning });
  }
}

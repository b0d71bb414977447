// Renders a set's chart, and keeps the generated values that a new render must not replace.
import { getLive } from "../../apply/live/live-state.js";
import { unlessOutage } from "../../apply/refusals.js";
import type { Run } from "../../apply/run.js";
import { refOf } from "../../objects/identity.js";
import { isSecret } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Chart, Release, Render } from "../../sources/helm/chart.js";
import {
  finderAmong,
  generatedIn,
  withEarlierValues,
  type Earlier,
  type Generated,
} from "./generated-values.js";

export class ChartRenderer {
  constructor(
    private readonly run: Run,
    private readonly chart: Chart,
    private readonly release: Release,
    private readonly skipCrds: boolean | undefined,
  ) {}

  async render({ isQuiet = false } = {}): Promise<Render> {
    const { run, chart, release, skipCrds } = this;
    const { renderChart } = await import("../../sources/helm/render.js");
    const onWarning = (message: string): void => run.emit({ type: "warning", message });
    return renderChart(chart, release, { ...run, skipCrds, ...(!isQuiet && { onWarning }) });
  }

  async keeping(
    render: Render,
    earlier: readonly KubeObject[],
    isOlder?: (object: KubeObject) => boolean,
  ): Promise<Render> {
    const generated = await this.#generatedIn(render);
    const objects = withEarlierValues(render.objects, generated, finderAmong(earlier), isOlder);
    return { ...render, objects };
  }

  /**
   * A live Secret that the current render does not hold may have the only copy of a password: that
   * of a volume which a deletion kept, or of a set whose history is lost.
   */
  async keepingLive(render: Render, current: readonly KubeObject[]): Promise<Render> {
    const { run, release } = this;
    const inCurrent = finderAmong(current);
    const isNew = (object: KubeObject): boolean => !inCurrent(object);
    const secrets = render.objects.filter(isSecret).filter(isNew);
    if (!secrets.some(await liveOf(run, secrets, release.namespace))) return render;
    const generated = await this.#generatedIn(render);
    const holders = generated.map(({ object }) => object).filter(isNew);
    const live = await liveOf(run, holders, release.namespace);
    return { ...render, objects: withEarlierValues(render.objects, generated, live) };
  }

  async #generatedIn({ objects }: Render): Promise<Generated[]> {
    return generatedIn(objects, (await this.render({ isQuiet: true })).objects);
  }
}

export async function liveOf(
  run: Run,
  objects: readonly KubeObject[],
  defaultNamespace: string,
): Promise<Earlier> {
  const found = await run.map([...new Set(objects)], async (object) => {
    const namespace = object.metadata.namespace ?? defaultNamespace;
    const live = await getLive(run, { ...refOf(object), namespace }).catch(unlessOutage);
    return [object, live] as const;
  });
  const byObject = new Map(found);
  return (object) => byObject.get(object);
}

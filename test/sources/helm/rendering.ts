// What the tests of rendering share.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, onTestFinished, vi } from "vitest";
import { connect, type Cluster } from "../../../src/index.js";
import type { Chart, Release } from "../../../src/sources/helm/chart.js";
import { archiveOf } from "../../../src/sources/helm/helm-input.js";
import { renderChart, type RenderContext } from "../../../src/sources/helm/render.js";
import { inlineChart, type InlineChart } from "../../support/charts.js";
import { freshNamespace, sharedSandbox } from "../../support/sandbox.js";

type Options = Partial<RenderContext> & { chart?: Partial<Chart>; release?: Partial<Release> };

/** A cluster and a namespace for the enclosing file, and a way to render against them. */
export function rendering() {
  const shared = {} as { cluster: Cluster; namespace: string };
  beforeAll(async () => {
    shared.namespace = await freshNamespace();
    shared.cluster = await connect({ kubeconfig: sharedSandbox().kubeconfig });
  });
  afterAll(() => shared.cluster?.close());
  afterEach(() => void vi.unstubAllEnvs());

  async function render(files: InlineChart, { chart, release, ...context }: Options = {}) {
    const { cluster, namespace } = shared;
    const warnings: string[] = [];
    const result = await renderChart(
      inlineChart(files, chart),
      { name: "web", namespace, revision: 1, isUpgrade: false, ...release },
      {
        client: cluster.client,
        signal: new AbortController().signal,
        onWarning: (message) => warnings.push(message),
        ...context,
      },
    );
    return { ...result, warnings, data: result.objects[0]?.data };
  }
  return { shared, render };
}

/** A template of a ConfigMap whose data are the results of these pipelines. */
export function showing(pipelines: Record<string, string>, name = "shown"): string {
  const lines = Object.entries(pipelines).map(([key, it]) => `  ${key}: {{ ${it} | quote }}\n`);
  return `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\ndata:\n${lines.join("")}`;
}

/** A chart of one template. */
export const only = (template: string) => ({ "templates/a.yaml": template });

export function packed(files: InlineChart): Promise<Buffer> {
  return archiveOf(new Map(Object.entries(files).map(([path, it]) => [path, Buffer.from(it)])));
}

export async function emptyFolder(): Promise<string> {
  const path = await mkdtemp(join(tmpdir(), "keelson-test-"));
  onTestFinished(() => rm(path, { recursive: true, force: true }));
  return path;
}

// The two commands of helm that Keelson runs. Neither writes to a cluster.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { KeelsonError } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { escapedForYaml, stringifyJson } from "../../objects/json.js";
import type { Fields } from "../../objects/kube-object.js";
import { findOnPath } from "../programs/find-program.js";
import type { Output, Renderer } from "../renderer/renderer.js";
import type { Chart, ChartFiles, Release } from "./chart.js";
import { archiveOf } from "./helm-input.js";

export const howToGetHelm =
  'install Helm 4, or 3.19 or later: see https://helm.sh/docs/intro/install, or run "brew install helm"';

/** Relative to the renderer's folder, so that no message names that. */
const paths = { chart: "./chart.tgz", kubeconfig: "kubeconfig", releases: "releases.json" };

export function findHelm(): string {
  const path = findOnPath("helm");
  if (path) return path;
  throw new KeelsonError("InvalidConfig", `rendering a chart needs helm on PATH; ${howToGetHelm}`);
}

export class Helm {
  constructor(
    private readonly program: string,
    private readonly renderer: Renderer,
    private readonly release: Release,
    private readonly chart: Pick<Chart, "values" | "integers">,
  ) {}

  /** Prints the release as JSON. Helm takes `server` for the cluster. */
  async dryRun(files: ChartFiles, server: string): Promise<Output> {
    const { name, namespace, revision, isUpgrade } = this.release;
    const previous = { name, namespace, version: revision - 1, info: { status: "deployed" } };
    await Promise.all([
      this.#write(paths.kubeconfig, JSON.stringify(kubeconfigFor(server))),
      this.#write(paths.releases, JSON.stringify(isUpgrade ? [previous] : [])),
    ]);
    const command = [isUpgrade ? "upgrade" : "install", "--dry-run=server", "--output=json"];
    const given = isUpgrade || revision === 1 ? files : withRevision(files, revision);
    // With this driver, helm neither reads releases from the cluster nor checks objects against it.
    return this.#run([...command, "--skip-crds"], given, {
      KUBECONFIG: paths.kubeconfig,
      HELM_DRIVER: "memory",
      HELM_MEMORY_DRIVER_DATA: paths.releases,
    });
  }

  /** Prints the files under `crds/`, and asks no cluster. */
  template(files: ChartFiles, kubeVersion: string): Promise<Output> {
    return this.#run(["template", "--include-crds", `--kube-version=${kubeVersion}`], files);
  }

  async #run(command: string[], files: ChartFiles, env?: Record<string, string>): Promise<Output> {
    const { name, namespace } = this.release;
    await this.#write(paths.chart, await archiveOf(files));
    const { values, integers = [] } = this.chart;
    const flags = [`--namespace=${namespace}`, "--values=-", ...integers.flatMap(setFlag(values))];
    return this.renderer.run(this.program, [...command, ...flags, "--", name, paths.chart], {
      env: { HELM_NO_PLUGINS: "1", ...env },
      input: escapedForYaml(stringifyJson(values)),
    });
  }

  #write(path: string, content: string | Buffer): Promise<void> {
    return writeFile(join(this.renderer.folder, path), content);
  }
}

/** Only `--set` gives a template an integer. These were on the user's own command line already. */
function setFlag(values: Fields): (path: readonly (string | number)[]) => string[] {
  return (path) => {
    const value = fieldAt(values, ...path.map(String));
    if (typeof value !== "number" && typeof value !== "bigint") return [];
    const steps = path.map((key) =>
      typeof key === "number" ? `[${key}]` : `.${key.replace(/[\\.,=[]/g, "\\$&")}`,
    );
    return [`--set=${steps.join("").slice(1)}=${value}`];
  };
}

function kubeconfigFor(server: string): Fields {
  return {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "keelson", cluster: { server } }],
    contexts: [{ name: "keelson", context: { cluster: "keelson" } }],
    "current-context": "keelson",
  };
}

/**
 * To helm, an install is always revision 1. But all templates share one `.Release`, and the one with
 * the deepest path runs first, so that one can correct it.
 */
function withRevision(files: ChartFiles, revision: number): ChartFiles {
  const depth = [...files.keys()].reduce((most, it) => Math.max(most, it.split("/").length), 0);
  const template = Buffer.from(`{{- $_ := set .Release "Revision" ${revision} -}}`);
  return new Map(files).set(`templates/${"keelson/".repeat(depth)}revision.yaml`, template);
}

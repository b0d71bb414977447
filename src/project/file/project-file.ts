// Reads a project file, and gives each environment its sets.
import { stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { parseWaves } from "../../fleet/waves.js";
import { readLocatedFile, type LocatedFile } from "../../manifests/located-file.js";
import { parseDuration } from "../../objects/duration.js";
import { invalidInput } from "../../objects/errors.js";
import { setOrigin } from "../../objects/origin.js";
import { printable } from "../../objects/printable.js";
import { MiB } from "../../objects/size.js";
import type { ApplyOptions } from "../../sets/options.js";
import type { SourceContext } from "../../sources/source.js";
import type { Variables } from "../../sources/variables.js";
import type { ProjectEnvironment, ProjectSet } from "../project-set.js";
import type { ProjectLock } from "../results.js";
import { pathFrom } from "../sources/local-source.js";
import { lockName, readLock } from "../sources/lock-file.js";
import { SetLoader, type FilledSet } from "../sources/set-loader.js";
import { checkProject } from "./check-project.js";
import { anyCluster, fillSet, variablesOf } from "./fill-set.js";
import { placeIn, refuseProblems, unknownName } from "./problems.js";
import type { EnvironmentSpec, ProjectSpec, SetSpec } from "./project-schema.js";
import { dependencyOrder, outlinesOf, pathOf, setsIn } from "./set-graph.js";

const projectFileName = "keelson.yaml";
const largestFile = 4 * MiB;

interface ProjectReadOptions {
  signal?: AbortSignal;
  onWarning?: (message: string) => void;
}

export interface ProjectFile {
  environments: string[];
  /** Of all environments, each once. */
  setNames: string[];
  /** For one run: it reads the lock, and each source once. The options also serve every `load()`. */
  environment(name: string, options?: ProjectReadOptions): Promise<ProjectEnvironment>;
  /** Pins the remote sources of all environments. With `only`, the other sets keep their pins. */
  lock(options?: ProjectReadOptions & { only?: readonly string[] }): Promise<ProjectLock>;
}

/** A folder means its keelson.yaml. Rejects with all the file's mistakes, each with its line. */
export async function readProjectFile(
  given: string,
  { signal }: ProjectReadOptions = {},
): Promise<ProjectFile> {
  const isFolder = (await stat(given).catch(() => undefined))?.isDirectory();
  const path = isFolder ? join(given, projectFileName) : given;
  const file = await readLocatedFile(path, { signal, maxBytes: largestFile });
  return new CheckedProject(file, resolve(dirname(path)), checkProject(file));
}

type SetOnCluster = SetSpec & FilledSet & { variables: Variables };

class CheckedProject implements ProjectFile {
  readonly name: string;
  readonly environments: string[];
  readonly setNames: string[];
  readonly #file: LocatedFile;
  readonly #root: string;
  readonly #spec: ProjectSpec["spec"];

  constructor(file: LocatedFile, root: string, { metadata, spec }: ProjectSpec) {
    this.name = metadata.name;
    this.environments = Object.keys(spec.environments);
    this.setNames = [...new Set(spec.sets.map(({ name }) => name))];
    this.#file = file;
    this.#root = root;
    this.#spec = spec;
    for (const [index, { patches = [] }] of spec.sets.entries()) {
      patches.forEach((it, at) => setOrigin(it, placeIn(file, pathOf({ index }, "patches", at))));
    }
  }

  async environment(name: string, options: ProjectReadOptions = {}): Promise<ProjectEnvironment> {
    requireKnown("environment", name, this.environments);
    const { contexts, waves, maxFailures } = this.#spec.environments[name] as EnvironmentSpec;
    const pins = await readLock(pathFrom(this.#root, lockName), options.signal);
    const loader = new SetLoader(this.#file, this.#root, pins, contextOf(options));
    return {
      project: this.name,
      contexts,
      rollout: { waves: parseWaves(waves), maxFailures },
      setsOn: (cluster) =>
        this.#setsOn(name, cluster).map((it) => projectSetOf(it, cluster, loader)),
    };
  }

  async lock({ only, ...options }: Parameters<ProjectFile["lock"]>[0] = {}): Promise<ProjectLock> {
    for (const name of only ?? []) requireKnown("set", name, this.setNames);
    // No pin depends on the cluster.
    const sets = this.environments.flatMap((name) => this.#setsOn(name, anyCluster));
    const { pinSources } = await import("../sources/lock-project.js");
    return pinSources({ file: this.#file, root: this.#root, sets }, only, contextOf(options));
  }

  #setsOn(environment: string, cluster: string): SetOnCluster[] {
    const { sets, environments } = this.#spec;
    const results = dependencyOrder(setsIn(outlinesOf(sets), environment)).order.map(
      ({ index }) => {
        const set = sets[index] as SetSpec;
        const variables = variablesOf(
          environment,
          environments[environment]?.variables,
          set.variables,
        );
        const { filled, problems } = fillSet(set, { ...variables, cluster }, pathOf({ index }));
        return { set: { ...set, ...filled, index, variables }, problems };
      },
    );
    const problems = results.flatMap((it) => it.problems);
    const where = `for the context ${printable(cluster)}`;
    refuseProblems(
      this.#file,
      problems.map((it) => ({ ...it, message: `${where}: ${it.message}` })),
    );
    return results.map(({ set }) => set);
  }
}

function projectSetOf(set: SetOnCluster, cluster: string, loader: SetLoader): ProjectSet {
  const { name, namespace, dependsOn = [], suspend, deletion, serviceAccountName } = set;
  return {
    name,
    namespace,
    dependsOn: [...new Set(dependsOn.map((it) => it.name))],
    suspend,
    deletion,
    serviceAccountName,
    healthChecks: set.healthChecks,
    options: { ...optionsOf(set), implied: { cluster } },
    load: () => loader.load(set),
  };
}

function optionsOf(set: SetOnCluster): ApplyOptions {
  const { variables, patches, hooks, skipCrds, history, wait, createNamespace } = set;
  const { adopt, recreate, deleteData, maxDeletes, timeout, source } = set;
  return {
    ...{ variables, patches, hooks, skipCrds, history, wait, createNamespace },
    ...{ adopt, recreate, deleteData, maxDeletes },
    timeout: parseDuration(timeout),
    source: source.inline ? "inline" : source.path,
  };
}

function requireKnown(noun: string, name: string, known: readonly string[]): void {
  if (!known.includes(name)) throw invalidInput(unknownName(noun, printable(name), known));
}

function contextOf({ signal, onWarning }: ProjectReadOptions): SourceContext {
  return { local: true, signal: signal ?? new AbortController().signal, onWarning };
}

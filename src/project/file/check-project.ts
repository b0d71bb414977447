// Checks a project file whole, and reports all its mistakes together.
import { parseWaves } from "../../fleet/waves.js";
import { inputError } from "../../manifests/limits.js";
import type { KeyPath, LocatedFile } from "../../manifests/located-file.js";
import { parseDuration } from "../../objects/duration.js";
import { invalidInput } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { isDnsLabel } from "../../objects/identity.js";
import { isFields } from "../../objects/kube-object.js";
import { deletionLimit } from "../../sets/prune/deletion-limit.js";
import { stepsOf } from "../../sources/patches/steps.js";
import { asWritten } from "./as-written.js";
import { anyCluster, fillSet, placementSchema, variablesOf } from "./fill-set.js";
import { placeIn, problemsOf, refuseProblems, type FileProblem } from "./problems.js";
import {
  environmentSchema,
  mostEnvironments,
  mostSets,
  projectSchema,
  setSchema,
  sourceSchema,
  type ProjectSpec,
} from "./project-schema.js";
import { checkSchema } from "./schema-problems.js";
import { graphProblems, outlinesOf, pathOf, type Outline } from "./set-graph.js";

const builtIn = ["environment", "cluster"];
const shortestTimeout = 1000;

/** Each check takes the fields that it needs if they are well-formed, whatever else is wrong. */
export function checkProject(file: LocatedFile): ProjectSpec {
  const project = asWritten(projectSchema, file.typed, file.written);
  if (file.typed === null) throw inputError(`${file.name}:1`, "the file is empty");
  const { data, problems } = checkSchema(projectSchema, project);
  const [sets, environments] = ["sets", "environments"].map((it) => fieldAt(project, "spec", it));
  const named = Object.entries(isFields(environments) ? environments : {});
  if (isFields(environments) && (named.length === 0 || named.length > mostEnvironments)) {
    const message = `a project has from 1 to ${mostEnvironments} environments`;
    refuseProblems(file, [...problems, { path: ["spec", "environments"], message }]);
  }
  const listed: unknown[] = Array.isArray(sets) && sets.length <= mostSets ? sets : [];
  const outlines = outlinesOf(listed);
  const valid = named.filter(([name]) => isDnsLabel(name));
  const names = valid.map(([name]) => name);
  refuseProblems(file, [
    ...problems,
    ...valid.flatMap(([name, it]) => environmentProblems(it, ["spec", "environments", name])),
    ...outlines.flatMap((it) => setProblems(listed[it.index], pathOf(it))),
    ...outlines.flatMap((it) => fillProblems(listed[it.index], it, valid)),
    ...(listed.length > 0 && names.length > 0 ? graphProblems(outlines, names) : []),
  ]);
  if (data) return data;
  throw inputError(placeIn(file, []), "it is no project");
}

function environmentProblems(environment: unknown, at: KeyPath): FileProblem[] {
  const { data: waves = [] } = environmentSchema.shape.waves.safeParse(
    fieldAt(environment, "waves"),
  );
  return [...problemsOf([...at, "waves"], () => parseWaves(waves)), ...redefined(environment, at)];
}

function redefined(owner: unknown, at: KeyPath): FileProblem[] {
  return builtIn
    .filter((name) => fieldAt(owner, "variables", name) !== undefined)
    .map((name) => ({
      path: [...at, "variables", name],
      message: `\${keelson.${name}} is always defined; give this variable another name`,
    }));
}

function setProblems(set: unknown, at: KeyPath): FileProblem[] {
  const { shape } = setSchema;
  const { data: source } = shape.source.safeParse(fieldAt(set, "source"));
  const { data: timeout } = shape.timeout.safeParse(fieldAt(set, "timeout"));
  const { data: maxDeletes } = shape.maxDeletes.safeParse(fieldAt(set, "maxDeletes"));
  const { data: patches = [] } = shape.patches.safeParse(fieldAt(set, "patches"));
  return [
    ...redefined(set, at),
    ...problemsOf([...at, "source"], () => {
      if (source && Object.keys(source).length !== 1)
        throw invalidInput(
          `source takes exactly one of ${Object.keys(sourceSchema.shape).join(", ")}`,
        );
    }),
    ...problemsOf([...at, "timeout"], () => {
      if (timeout && parseDuration(timeout) < shortestTimeout)
        throw invalidInput("timeout must be at least 1s");
    }),
    ...problemsOf([...at, "maxDeletes"], () => deletionLimit(maxDeletes, 0)),
    ...patches.flatMap((patch, index) =>
      problemsOf([...at, "patches", index], () =>
        stepsOf(patch, `patch ${index + 1}`, { fill: (it) => it }),
      ),
    ),
  ];
}

/** A mistake that only some environments have names those. */
function fillProblems(set: unknown, outline: Outline, all: [string, unknown][]): FileProblem[] {
  const { data: placement } = placementSchema.safeParse(set);
  const own = setSchema.shape.variables.safeParse(fieldAt(set, "variables"));
  if (!placement || !own.success) return [];
  const environments = all.filter(([name]) => outline.environments?.includes(name) ?? true);
  const found = new Map<string, FileProblem & { names: string[] }>();
  for (const [name, environment] of environments) {
    const given = environmentSchema.shape.variables.safeParse(fieldAt(environment, "variables"));
    if (!given.success) continue;
    // The contexts are not known yet. Each is checked when its sets are asked for.
    const variables = { ...variablesOf(name, given.data, own.data), cluster: anyCluster };
    for (const problem of fillSet(placement, variables, pathOf(outline)).problems) {
      const key = `${problem.path.join()} ${problem.message}`;
      found.set(key, { ...problem, names: [...(found.get(key)?.names ?? []), name] });
    }
  }
  return [...found.values()].map(({ path, message, names }) => ({
    path,
    message: names.length < environments.length ? `in ${names.join(", ")}: ${message}` : message,
  }));
}

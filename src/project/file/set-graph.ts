// Which sets each environment has, and in what order.
import { z } from "zod";
import { fieldAt } from "../../objects/field-path.js";
import { dnsLabel } from "../../sets/set-schema.js";
import { unknownName, type FileProblem } from "./problems.js";

/** It takes what is well-formed of any set, so that a cycle is reported beside other mistakes. */
const outlineSchema = z
  .object({
    name: dnsLabel.catch(""),
    environments: z.array(dnsLabel.catch("")).optional().catch(undefined),
    dependsOn: z.array(z.object({ name: dnsLabel }).catch({ name: "" })).catch([]),
  })
  .catch({ name: "", dependsOn: [] });

/** A malformed name is "". `index` is the set's place in the file. */
export type Outline = z.output<typeof outlineSchema> & { index: number };

export function outlinesOf(sets: readonly unknown[]): Outline[] {
  return sets.map((set, index) => {
    const { environments, ...rest } = outlineSchema.parse(set);
    // An empty list is reported as such, and not again for each environment that it leaves bare.
    return { ...rest, index, ...(fieldAt(environments, "0") !== undefined && { environments }) };
  });
}

export function setsIn(sets: readonly Outline[], environment: string): Outline[] {
  return sets.filter((it) => it.environments?.includes(environment) ?? true);
}

/** Sets that all depend on each other form thousands. */
const mostCycles = 10;

/** Each set after its dependencies, and otherwise as in the file. A cycle ends where it starts. */
export function dependencyOrder(sets: readonly Outline[]): {
  order: Outline[];
  cycles: Outline[][];
} {
  const byName = new Map(sets.filter(({ name }) => name).map((it) => [it.name, it]));
  const [order, trail, cycles] = [new Set<Outline>(), [] as Outline[], [] as Outline[][]];
  function visit(set: Outline | undefined): void {
    if (!set || order.has(set)) return;
    if (trail.includes(set)) {
      if (cycles.length < mostCycles) cycles.push([...trail.slice(trail.indexOf(set)), set]);
      return;
    }
    trail.push(set);
    for (const { name } of set.dependsOn) visit(byName.get(name));
    trail.pop();
    order.add(set);
  }
  sets.forEach(visit);
  return { order: [...order], cycles };
}

export function graphProblems(sets: readonly Outline[], environments: string[]): FileProblem[] {
  const names = [...new Set(sets.map(({ name }) => name).filter(Boolean))];
  const unknown = (
    noun: string,
    name: string,
    known: string[],
    path: FileProblem["path"],
  ): FileProblem[] =>
    name && !known.includes(name) ? [{ path, message: unknownName(noun, name, known) }] : [];
  return [
    ...sets.flatMap((set) => [
      ...set.dependsOn.flatMap(({ name }, at) =>
        unknown("set", name, names, pathOf(set, "dependsOn", at, "name")),
      ),
      ...(set.environments ?? []).flatMap((name, at) =>
        unknown("environment", name, environments, pathOf(set, "environments", at)),
      ),
    ]),
    ...environments.flatMap((name) => problemsIn(name, setsIn(sets, name), names)),
  ];
}

function problemsIn(environment: string, sets: Outline[], allNames: string[]): FileProblem[] {
  if (sets.length === 0) {
    const message = `the environment ${environment} has no sets; add one, or remove it`;
    return [{ path: ["spec", "environments", environment], message }];
  }
  const problems: FileProblem[] = [];
  const first = new Map(sets.toReversed().map((it) => [it.name, it]));
  for (const set of sets.filter(({ name }) => name)) {
    if (first.get(set.name) !== set) {
      const message = `there is another set ${set.name}; rename one, or give them environments that do not overlap`;
      problems.push({ path: pathOf(set, "name"), message });
    }
    for (const [at, { name }] of set.dependsOn.entries()) {
      if (first.has(name) || !allNames.includes(name)) continue;
      const message = `${set.name} depends on ${name}, which is not in the environment ${environment}; add it there, or leave ${set.name} out`;
      problems.push({ path: pathOf(set, "dependsOn", at), message });
    }
  }
  for (const cycle of dependencyOrder(sets).cycles) {
    const message = `dependsOn forms a cycle: ${cycle.map(({ name }) => name).join(" → ")}`;
    problems.push({ path: pathOf(cycle[0] as Outline, "dependsOn"), message });
  }
  return problems;
}

export function pathOf({ index }: { index: number }, ...keys: PropertyKey[]): FileProblem["path"] {
  return ["spec", "sets", index, ...keys];
}

// Has kustomize apply patches to the objects that they could match.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { causeIn } from "../../manifests/kustomize-errors.js";
import { builders } from "../../manifests/kustomize.js";
import { inputError } from "../../manifests/limits.js";
import { parseManifests } from "../../manifests/parse.js";
import { KeelsonError } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { idOf, refOf, subjectOf } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { copyOrigin, markFilled, originOf } from "../../objects/origin.js";
import { listOf } from "../../objects/phrases.js";
import { printable } from "../../objects/printable.js";
import type { Patch, PatchContext } from "../patches.js";
import { findOnPath } from "../renderer/find-program.js";
import { renderLimits } from "../renderer/limits.js";
import { withRenderer, type Output, type Renderer } from "../renderer/renderer.js";
import {
  kustomizationOf,
  outcomeOf,
  resourcesFile,
  resourcesOf,
  type Outcome,
} from "./kustomization.js";
import { stepsOf, type Step } from "./steps.js";

type Numbered = Map<number, KubeObject>;

export async function patchObjects(
  objects: readonly KubeObject[],
  patches: readonly Patch[],
  context: PatchContext,
): Promise<KubeObject[]> {
  const { signal, tenant, namespace } = context;
  const steps = patches.flatMap((patch, index) =>
    stepsOf(patch, originOf(patch) ?? `patches[${index}]`, context),
  );
  // kustomize follows a new name into the objects that refer to the old one.
  const renames = steps.some(changesIdentity);
  const candidates = [...objects.entries()].filter(
    ([, object]) => renames || steps.some((step) => couldMatch(step, object)),
  );
  const outcomes: Outcome[] = [];
  if (candidates.length > 0) {
    const limits = { ...renderLimits, ...context.limits };
    await withRenderer({ subject: "patches", signal, tenant, limits }, async (renderer) => {
      for (const batch of withoutRepeats(candidates, namespace)) {
        for (const it of await patched(renderer, batch, steps, namespace)) outcomes.push(it);
      }
    });
  }
  const matched = new Set(outcomes.flatMap((outcome) => outcome.steps));
  const unmatched = steps.find((_, index) => !matched.has(index));
  if (unmatched) throw noMatch(unmatched, objects);

  const changed = new Map(
    outcomes.filter((it) => renames || it.steps.length > 0).map((it) => [it.index, it.object]),
  );
  return objects.flatMap((original, index) => {
    const object = changed.has(index) ? changed.get(index) : { ...original };
    if (!object) return [];
    copyOrigin(original, object);
    markFilled(object);
    return [object];
  });
}

function changesIdentity({ body }: Step): boolean {
  const identity = /^\/(kind|metadata(\/name(space)?)?)$/;
  return Array.isArray(body) && body.some((it) => identity.test(fieldAt(it, "path") ?? ""));
}

/** Only plain words are compared: a tenant's regular expression must not run in this process. */
function couldMatch({ target }: Step, { kind, metadata }: KubeObject): boolean {
  const fits = (pattern = "", text: string): boolean =>
    pattern === text || !/^[\w-]+$/.test(pattern);
  return fits(target.kind, kind) && fits(target.name, metadata.name);
}

/** kustomize refuses an object that occurs twice, as a hook may. */
function withoutRepeats(objects: [number, KubeObject][], namespace: string): Numbered[] {
  const batches: Numbered[] = [];
  const seen = new Map<string, number>();
  for (const [index, object] of objects) {
    const id = idOf({ namespace, ...refOf(object) });
    const count = seen.get(id) ?? 0;
    seen.set(id, count + 1);
    (batches[count] ??= new Map()).set(index, object);
  }
  return batches;
}

async function patched(
  renderer: Renderer,
  objects: Numbered,
  steps: readonly Step[],
  namespace: string,
): Promise<Outcome[]> {
  await writeFile(join(renderer.folder, resourcesFile), resourcesOf(objects, namespace));
  const { succeeded, stdout, stderr } = await build(renderer, steps);
  if (!succeeded) throw await failure(renderer, steps, stderr);
  const built = parseManifests(stdout, { source: "the patched objects" });
  const outcomes = built.flatMap((object) => outcomeOf(object, objects, namespace) ?? []);
  // An object that went missing would be pruned, or applied without its patch.
  const found = new Set(outcomes.map(({ index }) => index));
  const [, lost] = [...objects].find(([index]) => !found.has(index)) ?? [];
  if (!lost) return outcomes;
  const problem = `kustomize left out ${printable(subjectOf(refOf(lost)))}; to delete an object, put "$patch: delete" at the top of a patch`;
  throw inputError("patches", problem);
}

async function build(renderer: Renderer, steps: readonly Step[]): Promise<Output> {
  await writeFile(join(renderer.folder, "kustomization.yaml"), kustomizationOf(steps));
  for (const [name, verb] of builders) {
    const program = findOnPath(name);
    if (program) return renderer.run(program, [verb, "."]);
  }
  throw new KeelsonError(
    "InvalidConfig",
    "patches need kustomize or kubectl on PATH; see https://kubectl.docs.kubernetes.io/installation/kustomize",
  );
}

/** kustomize does not say which patch failed, so this looks for the shortest start that does. */
async function failure(renderer: Renderer, steps: readonly Step[], stderr: string): Promise<Error> {
  let [good, bad] = [0, steps.length];
  while (bad - good > 1) {
    const middle = (good + bad) >> 1;
    if ((await build(renderer, steps.slice(0, middle))).succeeded) good = middle;
    else bad = middle;
  }
  const cause = causeIn(stderr) || "check that it fits the objects that it matches";
  return inputError(steps[good]?.place ?? "patches", `kustomize cannot apply the patch: ${cause}`);
}

function noMatch({ place, wanted, target }: Step, objects: readonly KubeObject[]): Error {
  const ofKind = objects.filter(({ kind }) => kind === target.kind);
  const names = ofKind.map((it) => printable(`${subjectOf(refOf(it))} (${it.apiVersion})`));
  const hint = names.length > 0 ? `the input has ${listOf(names, 5)}` : "correct or remove it";
  return inputError(place, `the patch for ${wanted} matches no object; ${hint}`);
}

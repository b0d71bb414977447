// Has kustomize apply patches to the objects that they could match.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { inputError } from "../../manifests/limits.js";
import { parseManifests } from "../../manifests/parse.js";
import { KeelsonError } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { idOf, refOf, subjectOf } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { copyOrigin, markFilled, originOf } from "../../objects/origin.js";
import { listOf } from "../../objects/phrases.js";
import { printable } from "../../objects/printable.js";
import { findBuilder } from "../kustomize/builders.js";
import { causeIn } from "../kustomize/kustomize-errors.js";
import { renderLimits } from "../renderer/limits.js";
import { withRenderer, type Output, type Renderer } from "../renderer/renderer.js";
import { Kustomization, resourcesFile, type PatchedObject } from "./kustomization.js";
import type { Patch, PatchContext } from "./patch.js";
import { stepsOf, type Step } from "./steps.js";

type Numbered = Map<number, KubeObject>;

/** kustomize's time grows with the square of the number of objects. */
const batchSize = 200;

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
  const outcomes: PatchedObject[] = [];
  if (candidates.length > 0) {
    const limits = { ...renderLimits, ...context.limits };
    const advice = "give each patch a target with a kind or a name";
    await withRenderer({ subject: "patches", advice, signal, tenant, limits }, async (renderer) => {
      for (const batch of batchesOf(candidates, renames ? Infinity : batchSize, namespace)) {
        const kustomization = new Kustomization(batch, namespace);
        for (const it of await patched(renderer, kustomization, steps)) outcomes.push(it);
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

/** kustomize refuses an object that occurs twice in a batch, as a hook may. */
function batchesOf(objects: [number, KubeObject][], size: number, namespace: string): Numbered[] {
  const batches = new Map<string, Numbered>();
  const seen = new Map<string, number>();
  for (const [position, [index, object]] of objects.entries()) {
    const id = idOf({ namespace, ...refOf(object) });
    const count = seen.get(id) ?? 0;
    seen.set(id, count + 1);
    const key = `${Math.floor(position / size)} ${count}`;
    batches.set(key, (batches.get(key) ?? new Map<number, KubeObject>()).set(index, object));
  }
  return [...batches.values()];
}

async function patched(
  renderer: Renderer,
  kustomization: Kustomization,
  steps: readonly Step[],
): Promise<PatchedObject[]> {
  const buildFirst = (count: number): Promise<Output> =>
    build(renderer, kustomization.text(steps.slice(0, count)));
  await writeFile(join(renderer.folder, resourcesFile), kustomization.resources());
  const { succeeded, stdout, stderr } = await buildFirst(steps.length);
  if (!succeeded) {
    const place = steps[await firstFailing(steps.length, buildFirst)]?.place ?? "patches";
    const cause = causeIn(stderr) || "check that it fits the objects that it matches";
    throw inputError(place, `kustomize cannot apply the patch: ${cause}`);
  }
  const built = parseManifests(stdout, { source: "the patched objects" });
  const outcomes = built.flatMap((object) => kustomization.outcomeOf(object) ?? []);
  // An object that went missing would be pruned, or applied without its patch.
  const found = new Set(outcomes.map(({ index }) => index));
  const [, lost] = [...kustomization.objects].find(([index]) => !found.has(index)) ?? [];
  if (!lost) return outcomes;
  const problem = `kustomize left out ${printable(subjectOf(refOf(lost)))}, as it does with local configuration; narrow the patches to other kinds or names`;
  throw inputError("patches", problem);
}

async function build(renderer: Renderer, kustomization: string): Promise<Output> {
  await writeFile(join(renderer.folder, "kustomization.yaml"), kustomization);
  const builder = findBuilder();
  if (builder) return renderer.run(builder.path, [builder.verb, "."]);
  throw new KeelsonError(
    "InvalidConfig",
    "patches need kustomize or kubectl on PATH; see https://kubectl.docs.kubernetes.io/installation/kustomize",
  );
}

/** kustomize does not say which patch failed, so this looks for the shortest start that does. */
async function firstFailing(
  count: number,
  buildFirst: (count: number) => Promise<Output>,
): Promise<number> {
  let [good, bad] = [0, count];
  while (bad - good > 1) {
    const middle = (good + bad) >> 1;
    if ((await buildFirst(middle)).succeeded) good = middle;
    else bad = middle;
  }
  return good;
}

function noMatch({ place, wanted, target }: Step, objects: readonly KubeObject[]): Error {
  const ofKind = objects.filter(({ kind }) => kind === target.kind);
  const names = ofKind.map((it) => printable(`${subjectOf(refOf(it))} (${it.apiVersion})`));
  const hint = names.length > 0 ? `the input has ${listOf(names, 5)}` : "correct or remove it";
  return inputError(place, `the patch for ${wanted} matches no object; ${hint}`);
}

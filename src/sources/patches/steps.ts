// Checks a patch as the user wrote it, and turns it into steps that each have a target.
import { parseDocuments } from "../../manifests/documents.js";
import { InputBudget, inputError } from "../../manifests/limits.js";
import { fieldAt } from "../../objects/field-path.js";
import { groupOf } from "../../objects/identity.js";
import { isFields, type Fields } from "../../objects/kube-object.js";
import { printable } from "../../objects/printable.js";
import { escapedForRegExp } from "../../objects/regexp.js";
import { targetFields, type PatchContext, type PatchTarget } from "./patch.js";

export interface Step {
  /** Where the patch is from. */
  place: string;
  target: PatchTarget;
  /** What it selects, in words. */
  wanted: string;
  /** A strategic merge patch, or the operations of a JSON patch. */
  body: Fields | unknown[];
}

type Context = Pick<PatchContext, "fill" | "onWarning"> & { namespace?: string };

/** What kustomize matches a target's namespace against, for a kind that it knows to have none. */
const clusterScope = "_non_namespaceable_";

export function stepsOf(entry: unknown, place: string, context: Context): Step[] {
  if (!isFields(entry)) throw inputError(place, "expected a map with patch, and perhaps target");
  const unknown = Object.keys(entry).find((key) => key !== "patch" && key !== "target");
  if (unknown === "path") {
    throw inputError(place, "path is not read; put the patch itself under patch");
  }
  if (unknown !== undefined) throw inputError(place, "only target and patch can be given");
  const given = entry.target ?? undefined;
  // Checked again, since a typed variable leaves no string.
  const target =
    given === undefined
      ? undefined
      : checkedTarget(context.fill(checkedTarget(given, place)), place);
  const bodies = bodiesOf(entry.patch, place, context);
  if (bodies.length === 0) throw inputError(place, "the patch is empty");
  return bodies.map((written) => {
    if (!isFields(written) && !Array.isArray(written)) {
      throw inputError(place, "expected a strategic merge patch, or the list of a JSON patch");
    }
    // In a map, since variables are filled in maps.
    const body = Array.isArray(written)
      ? context.fill({ operations: written }).operations
      : context.fill(written);
    if (Array.isArray(body)) checkOperations(body, place);
    if (target) return { place, body, target, wanted: describe(target) };
    if (Array.isArray(body)) throw inputError(place, "a JSON patch needs a target");
    return { place, body, ...targetNamedIn(body, place, context.namespace ?? "") };
  });
}

function bodiesOf(patch: unknown, place: string, { onWarning }: Context): unknown[] {
  if (typeof patch !== "string") return patch === undefined || patch === null ? [] : [patch];
  const context = { source: `${place}: patch`, budget: new InputBudget(), onWarning };
  return Array.from(parseDocuments(patch, context), ({ value }) => value);
}

/** A misspelt field would widen the target. */
function checkedTarget(target: unknown, place: string): PatchTarget {
  if (!isFields(target)) throw inputError(place, "target must be a map, such as {kind: Service}");
  const fields = Object.entries(target).filter(([, value]) => value !== undefined);
  for (const [key, value] of fields) {
    if (!targetFields.includes(key)) {
      const problem = `target has no field ${printable(key)}; it has ${targetFields.join(", ")}`;
      throw inputError(place, problem);
    }
    if (typeof value !== "string") {
      throw inputError(place, `target.${key} must be a string; put it in quotes`);
    }
  }
  return Object.fromEntries(fields);
}

const neededFields: Record<string, string[]> = {
  add: ["value"],
  remove: [],
  replace: ["value"],
  move: ["from"],
  copy: ["from"],
  test: ["value"],
};

/** kustomize would take a missing value for null. */
function checkOperations(operations: readonly unknown[], place: string): void {
  if (operations.length === 0) throw inputError(place, "the patch is empty");
  for (const [index, operation] of operations.entries()) {
    const refusal = (problem: string): Error =>
      inputError(place, `operation ${index + 1} of the JSON patch needs ${problem}`);
    const op = fieldAt(operation, "op");
    const needed = isText(op) && fieldAt<string[]>(neededFields, op);
    if (!needed) throw refusal(`an op: ${Object.keys(neededFields).join(", ")}`);
    const { path, ...rest } = operation as Fields;
    if (typeof path !== "string" || !path.startsWith("/")) {
      throw refusal("a path, such as /spec/replicas");
    }
    for (const field of needed) if (rest[field] === undefined) throw refusal(`"${field}"`);
  }
}

function targetNamedIn(
  patch: Fields,
  place: string,
  setNamespace: string,
): Pick<Step, "target" | "wanted"> {
  const { apiVersion, kind } = patch;
  const name = fieldAt(patch, "metadata", "name");
  const namespace = fieldAt(patch, "metadata", "namespace") || undefined;
  if (!isText(apiVersion) || !isText(kind) || !isText(name)) {
    throw inputError(place, "a patch needs apiVersion, kind and metadata.name, or else a target");
  }
  if (namespace !== undefined && !isText(namespace)) {
    throw inputError(place, "metadata.namespace must be a string; put it in quotes");
  }
  return {
    wanted: printable(`${kind} ${name} of ${apiVersion}${namespace ? ` in ${namespace}` : ""}`),
    target: {
      // An empty pattern would match every group.
      group: escapedForRegExp(groupOf(apiVersion)) || "^$",
      version: escapedForRegExp(apiVersion.slice(apiVersion.indexOf("/") + 1)),
      kind: escapedForRegExp(kind),
      name: escapedForRegExp(name),
      namespace: `${escapedForRegExp(namespace ?? setNamespace)}|${clusterScope}`,
    },
  };
}

function isText(value: unknown): value is string {
  return typeof value === "string" && value !== "";
}

function describe(target: PatchTarget): string {
  const fields = Object.entries(target).map(([key, value]) => `${key}: ${String(value)}`);
  return printable(`{${fields.join(", ")}}`);
}

// Checks the options of the library's sources, which plain JavaScript may get wrong.
import { invalidInput } from "../objects/errors.js";
import { describePath, maxNesting, type FieldPath } from "../objects/field-path.js";
import { isFields, type Fields } from "../objects/kube-object.js";
import type { ChartOptions } from "./helm/chart-options.js";

/** An empty text is what a variable that is not set leaves. */
export function checkTexts(source: string, required: Fields, optional: Fields = {}): void {
  for (const [name, text] of Object.entries({ ...required, ...optional })) {
    if ((text !== undefined || name in required) && (typeof text !== "string" || text === ""))
      throw invalidInput(`the ${name} of a ${source} must be a string, and not empty`);
  }
}

/** A variable that is not set, given as the key, must not turn verification off. */
export function checkedKeys(options: Pick<ChartOptions, "signedBy">): string[] | undefined {
  if (!("signedBy" in options)) return undefined;
  const paths = [options.signedBy].flat();
  if (paths.every((it) => typeof it === "string")) return paths;
  throw invalidInput("the option signedBy must be the path of a public key, or a list of them");
}

type ValuesOptions = Pick<ChartOptions, "values" | "valuesFiles">;

/** The values are copied, so that the caller's later changes do not reach a run. */
export function checkedValues({ values, valuesFiles }: ValuesOptions): ValuesOptions {
  const paths: unknown = valuesFiles ?? [];
  if (!Array.isArray(paths) || paths.some((path) => typeof path !== "string")) {
    throw invalidInput("the option valuesFiles must be a list of paths");
  }
  if (!isFields(values ?? {})) throw invalidInput("the option values must be an object");
  requireJson(values ?? {}, ["values"]);
  return { values: structuredClone(values), valuesFiles };
}

/** JSON would turn NaN into a null, which removes a default, and a Map or a Promise into `{}`. */
function requireJson(value: unknown, path: FieldPath): void {
  if (path.length > maxNesting) throw invalidInput("the values are nested too deep, or circular");
  if (value === null || Number.isFinite(value)) return;
  if (["string", "boolean", "bigint", "undefined"].includes(typeof value)) return;
  const isData = ["[object Object]", "[object Array]"].includes({}.toString.call(value));
  if (!isData) throw invalidInput(`${describePath(path)} is not JSON data`);
  for (const [key, item] of Object.entries(value as object)) requireJson(item, [...path, key]);
}

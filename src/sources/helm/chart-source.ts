// The library's `chart()`.
import { checkOptions, trueOrFalse, type Choices } from "../../objects/check-options.js";
import { invalidInput } from "../../objects/errors.js";
import { describePath, maxNesting, type FieldPath } from "../../objects/field-path.js";
import { isFields } from "../../objects/kube-object.js";
import type { Content, SourceContext } from "../source.js";
import type { ChartOptions } from "./chart-options.js";

/** A Helm chart with its values, which a set can apply or plan. Each run reads it anew. */
export interface ChartSource {
  /** The `ref` that was given to {@link chart}. */
  readonly chart: string;
  /** @internal */
  load(context: SourceContext): Promise<Content>;
}

const choices: Choices<ChartOptions> = {
  repo: [],
  version: [],
  valuesFiles: [],
  values: [],
  plainHTTP: trueOrFalse,
  username: [],
  password: [],
  ca: [],
  signedBy: [],
};

/**
 * Names a Helm chart: a folder, a `.tgz`, `oci://HOST/PATH`, a name in `options.repo`, or
 * `REPO/NAME` for a repository that `helm repo add` has added. Nothing is read until a set uses it.
 */
export function chart(ref: string, options: ChartOptions = {}): ChartSource {
  checkOptions(options, choices);
  const { repo, version, username, password, ca } = options;
  for (const [name, text] of Object.entries({ ref, repo, version, username, password, ca })) {
    if ((text !== undefined || name === "ref") && (typeof text !== "string" || text === "")) {
      throw invalidInput(`the ${name} of a chart must be a string, and not empty`);
    }
  }
  if ((username === undefined) !== (password === undefined)) {
    throw invalidInput("give both username and password, or neither");
  }
  // An unset variable given as the key must not turn verification off.
  if ("signedBy" in options && [options.signedBy].flat().some((it) => typeof it !== "string")) {
    throw invalidInput("the option signedBy must be the path of a public key, or a list of them");
  }
  const given = { ...options, ...checkedValues(options) };
  return {
    chart: ref,
    load: async (context) => (await import("./local-chart.js")).loadChart(ref, given, context),
  };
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

// Gathers the values that a user gives on their own machine, in Helm's order.
import { stat } from "node:fs/promises";
import { readBytes, nameOfPath } from "../../manifests/files.js";
import { InputBudget, inputError } from "../../manifests/limits.js";
import { fieldAt } from "../../objects/field-path.js";
import type { Fields } from "../../objects/kube-object.js";
import { decodeText } from "../../objects/text.js";
import { Decryptor } from "../sops/decryptor.js";
import type { SourceContext } from "../source.js";
import type { Chart } from "./chart.js";
import { assign, parseAssignments, typedValue, type ValuePath } from "./set-syntax.js";
import { mergeValues, parseValues } from "./values.js";

/** Later fields win, whatever the order of their flags. */
export interface GivenValues {
  valuesFiles?: readonly string[];
  values?: Fields;
  set?: readonly string[];
  setString?: readonly string[];
  setFile?: readonly string[];
}

/** The files that {@link readValues} reads. */
export function filesIn({ valuesFiles = [], setFile = [] }: GivenValues): string[] {
  const assignments = setFile.flatMap((line) => parseAssignments("--set-file", line));
  return [...valuesFiles, ...assignments.flatMap(({ text }) => text)];
}

export async function readValues(
  given: GivenValues,
  context: SourceContext,
): Promise<Pick<Chart, "values" | "integers" | "sensitive">> {
  const decryptor = new Decryptor(context);
  const read = (path: string, ifMeant: string): Promise<string> =>
    readText(path, decryptor, context, ifMeant);
  const layers: Fields[] = [];
  for (const path of given.valuesFiles ?? []) {
    const text = await read(path, "For no values, write {}");
    layers.push(parseValues(text, nameOfPath(path), context.onWarning));
  }
  let values = mergeValues(...layers, given.values ?? {});
  const assigned = new Map<string, ValuePath>();
  const flags: [string, readonly string[] | undefined, (text: string) => unknown][] = [
    ["--set", given.set, typedValue],
    ["--set-string", given.setString, (text) => text],
    ["--set-file", given.setFile, (path) => read(path, "For an empty value, use --set-string")],
  ];
  for (const [flag, lines = [], valueOf] of flags) {
    for (const assignment of lines.flatMap((line) => parseAssignments(flag, line))) {
      const { path, text } = assignment;
      const isList = Array.isArray(text);
      const value = await (isList ? Promise.all(text.map(valueOf)) : valueOf(text));
      values = assign(values, assignment, value);
      for (const leaf of isList ? text.map((_, index) => [...path, index]) : [path]) {
        assigned.set(JSON.stringify(leaf), leaf);
      }
    }
  }
  // Sorted, so that the same flags in another order need no new render.
  const integers = [...assigned]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, path]) => path)
    .filter((path) => ["number", "bigint"].includes(typeof fieldAt(values, ...path.map(String))));
  const { sensitive } = decryptor;
  return {
    values,
    ...(integers.length > 0 && { integers }),
    ...(sensitive.length > 0 && { sensitive }),
  };
}

/** A failed command leaves nothing, which would put a release back to the chart's defaults. */
async function readText(
  path: string,
  decryptor: Decryptor,
  { signal }: SourceContext,
  ifMeant: string,
): Promise<string> {
  const source = nameOfPath(path);
  const stored = await readBytes(path, new InputBudget(), signal);
  const text = decodeText(await decryptor.decrypt(stored, source), source);
  if (text.trim() !== "") return text;
  const stats = path === "-" ? undefined : await stat(path);
  if (!stats || stats.isFIFO() || stats.isSocket()) {
    throw inputError(source, "nothing came through the pipe; did the command that feeds it fail?");
  }
  if (stats.isFile())
    throw inputError(source, `the file is empty; did the command that wrote it fail? ${ifMeant}`);
  return text;
}

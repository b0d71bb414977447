// Keeps from helm each schema that would make it fetch a URL or read a local file.
import { maxValues } from "../../manifests/limits.js";
import { invalidInput } from "../../objects/errors.js";
import { isWithinLimits, stringifyJson, tryParseJson } from "../../objects/json.js";
import { printable } from "../../objects/printable.js";
import { placeInChart, textOf } from "./chart-layout.js";
import type { ChartFiles } from "./chart.js";

/** Helm has these built in. */
const standardDraft =
  /^https?:\/\/json-schema\.org\/(draft-0[467]\/|draft\/(2019-09|2020-12)\/)?schema#?$/;
const references = ["$ref", "$dynamicRef", "$recursiveRef"];

export function withLocalSchemas(
  files: ChartFiles,
  subject: string,
  onWarning?: (message: string) => void,
): ChartFiles {
  const kept = new Map(files);
  for (const [path, content] of files) {
    if (placeInChart(path).inner !== "values.schema.json" || content.length === 0) continue;
    const place = `${subject}: ${printable(path)}`;
    const text = textOf(content);
    if (!isWithinLimits(text, maxValues))
      throw invalidInput(`${place} is past the limit on nesting, or on the number of values`);
    const schema = tryParseJson(text);
    if (schema === undefined) throw invalidInput(`${place} is not valid JSON`);
    if (refersOutside(schema)) {
      kept.delete(path);
      onWarning?.(
        `${place} refers to a URL or a file, which is never fetched, so the values were not checked against it`,
      );
    } else {
      // Written anew, so that helm cannot read a repeated key otherwise.
      kept.set(path, Buffer.from(stringifyJson(schema)));
    }
  }
  return kept;
}

function refersOutside(schema: unknown): boolean {
  const queue = [schema];
  for (const node of queue) {
    if (typeof node !== "object" || node === null) continue;
    for (const [key, value] of Object.entries(node)) {
      if (typeof value !== "string") queue.push(value);
      else if (key === "$schema" && !standardDraft.test(value)) return true;
      else if (references.includes(key) && !value.startsWith("#")) return true;
    }
  }
  return false;
}

// Writes YAML, with sorted keys and no folded lines, that Keelson and kubectl read back equal.
import { dump, FAILSAFE_SCHEMA, Type } from "js-yaml";
import { parseJson, stringifyJson } from "../objects/json.js";
import { plainTag, readScalar } from "./scalars.js";

const schema = FAILSAFE_SCHEMA.extend({
  implicit: [
    new Type(plainTag, {
      kind: "scalar",
      // Quotes the strings that readScalar or another YAML 1.1 parser would misread.
      resolve: (text: string) => readScalar(text) !== text || /^(<<$|=$|\d{4}-\d|0b)/.test(text),
      predicate: (value: unknown) => value === null || !["object", "string"].includes(typeof value),
      represent: String,
    }),
  ],
});

export function toYaml(object: object): string {
  // The trip through JSON leaves what the server would be sent: no undefined, dates or sharing.
  return dump(parseJson(stringifyJson(object)), {
    schema,
    sortKeys: true,
    lineWidth: -1,
    noRefs: true,
    noArrayIndent: true,
    quotingType: '"',
  });
}

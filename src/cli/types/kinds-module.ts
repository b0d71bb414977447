// Writes the module of `keelson types`: for each kind, a type and a registered Kind of one name.
import type { ServedKind } from "./served-kinds.js";
import { commentLines, commentOn, headFields, objectText, quoted } from "./type-text.js";

interface KindsModule {
  kinds: { name: string; apiVersion: string; kind: string }[];
  text: string;
}

/** By this line, a later run knows the file as its own. */
export const generatedMark = "// Written by `keelson types`; do not edit.";

/** The module that imported a kind by such a name would lose the global. */
const globals = new Set(
  `Array BigInt Boolean Buffer Date Error Function Infinity JSON Map Math NaN Number Object Partial
  Promise Proxy Record Reflect RegExp Set String Symbol URL`.split(/\s+/),
);

/** `served` is in the order of `servedKindsOf`. */
export function kindsModuleOf(served: readonly ServedKind[]): KindsModule {
  const named = withNames(served);
  const declarations = named.map(({ name, group, version, kind, schema, deprecation, place }) => {
    const tags = deprecation === undefined ? [] : [["@deprecated", ...commentLines(deprecation)]];
    const comment = commentOn(schema, "", ...tags.map((words) => words.join(" ").trim()));
    const body = objectText(schema, { path: `${place}: $`, depth: 0 }, Object.keys(headFields));
    const registration = `scheme.register<${name}>(${quoted(`${group}/${version}`)}, ${quoted(kind)})`;
    return `${comment}export interface ${name} extends keelson.ObjectHead ${body}\n${comment}export const ${name} = ${registration};\n`;
  });
  // No name of the module's own starts with a capital, as every kind's does.
  const head = `${generatedMark}
import * as keelson from "keelson";

/** Knows the kinds of this file. Give it to \`connect\`. */
export const scheme = new keelson.Scheme();
`;
  return {
    kinds: named.map(({ name, group, version, kind }) => ({
      name,
      apiVersion: `${group}/${version}`,
      kind,
    })),
    text: [head, ...declarations].join("\n"),
  };
}

/** The kind; after its group if that alone would not do, and before any but the preferred version. */
function withNames(served: readonly ServedKind[]): (ServedKind & { name: string })[] {
  const groups = new Map<string, Set<string>>();
  for (const { group, kind } of served) {
    groups.set(wordOf(kind), (groups.get(wordOf(kind)) ?? new Set<string>()).add(group));
  }
  const taken = new Set<string>();
  return served.map((it, index) => {
    const kind = wordOf(it.kind);
    const isPlain = groups.get(kind)?.size === 1 && !globals.has(kind);
    const before = served[index - 1];
    const isPreferred = before?.group !== it.group || before.kind !== it.kind;
    const words = `${isPlain ? "" : wordOf(it.group)}${kind}${isPreferred ? "" : wordOf(it.version)}`;
    // A group may start with a digit.
    const wanted = words.replace(/^(?![A-Z])/, "_");
    let name = wanted;
    for (let copy = 2; taken.has(name); copy++) name = `${wanted}_${copy}`;
    taken.add(name);
    return { ...it, name };
  });
}

/** `cert-manager.io` gives `CertManagerIo`. */
function wordOf(text: string): string {
  const parts = text.match(/[A-Za-z0-9]+/g) ?? [];
  return parts.map((part) => `${part.charAt(0).toUpperCase()}${part.slice(1)}`).join("");
}

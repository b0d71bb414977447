// Finds the cause in kustomize's standard error. That quotes patches, literals and whole Secrets,
// from sources that Keelson never sees, so only phrases that are known to hold no value are shown.
import { printable } from "../../objects/printable.js";

/** What a placeholder of a phrase stands for. None can match a line of YAML. */
const placeholders: Record<string, string> = {
  // As `Deployment.v1.apps/web.[noNs]`.
  ID: String.raw`[\w.[\]-]+/[\w.:[\]-]*[\w\]]`,
  FILE: String.raw`[^:'"=\n]{1,500}`,
  FIELD: String.raw`[\w./~*=[\]-]{1,300}`,
  NAME: String.raw`[\w.-]{1,253}`,
};

/**
 * A pattern for kustomize's words, and what to show if not the match itself. The error can hold a
 * tenant's text, so a pattern must take linear time.
 */
type Phrase = string | [pattern: string, shown: string];

/** Where the error is. kustomize names each base on the way down, so the last ones count. */
const places: Phrase[] = [
  ["accumulation of path '(<FILE>)'", "in $1"],
  ["resources from '(<FILE>)'", "at $1"],
  [String.raw`resources from '(?:\w+://)?(?:[^\s']*@)?([\w.-]+[:/][\w.:/-]+)[?']`, "at $1"],
];

const files: Phrase[] = [
  ["lstat (<FILE>): no such file or directory", "$1 does not exist"],
  "unable to find one of 'kustomization.yaml', .{0,50} in directory '<FILE>'",
  "Found multiple kustomization files",
  ["loader.New .{0,20}must build at directory", "a component must be a folder that exists"],
  "cycle detected(?:: candidate root '<FILE>' contains visited root '<FILE>')?",
  "file '<FILE>' is not in or below '<FILE>'",
  "expected kind (?:!= )?'Component' for path '<FILE>'",
  ["failed to run '[^' ]*git (\\w+)", "git $1 failed"],
  "connection refused|no such host|permission denied|hit \\w+ timeout|status code \\d+",
  "Authentication failed|could not read Username|[Rr]epository not found|couldn't find remote ref",
  "no 'git' program on path",
];

const syntax: Phrase[] = [
  "invalid Kustomization|kustomization.yaml is empty|kind should be Kustomization or Component",
  "apiVersion for \\w+ should be [\\w./]+",
  'unknown field "<NAME>"',
  "cannot unmarshal \\w+ into Go (?:struct field [\\w.]+|value) of type [\\w.[\\]*]+",
  // The parser's own sentences are in lower case, and quote only punctuation.
  "yaml: line \\d+: (?:[a-z <>-]|'[^\\w\\s]')*(?:[a-z>]|'[^\\w\\s]')(?= in File|\"?$|')",
  'line \\d+: (?:mapping )?key "<NAME>" already (?:defined|set)',
  ["unknown anchor", "unknown anchor; quote a value that starts with *"],
  "invalid map key|MalformedYAMLError|control characters are not allowed|invalid leading UTF-8 octet",
  ["invalid document separator", "only a comment may follow --- on its line"],
  ["empty item at ", "a list has an empty entry"],
  "the specified OpenAPI version is not built in|builtin version and custom schema provided",
  ["the field 'sortOptions.order' must be one of", "sortOptions.order must be fifo or legacy"],
  "missing (?:kind|metadata.name|apiVersion|Resource metadata)",
  "considering field '<FIELD>' of object <ID>",
  "expected \\w+Node but got \\w+Node",
];

const identities: Phrase[] = [
  "may not add resource with an already registered id: <ID>",
  "namespace transformation produces ID conflict",
  "found multiple possible referrals",
  "resource with name <NAME> does not match a config",
  ["var '\\{(<NAME>) .{0,600}' cannot be mapped", "the var $1 cannot be mapped to a field"],
  ["field specified in var '\\{(<NAME>) ", "the field of the var $1 does not exist"],
  "var '<NAME>' already encountered|conflicting fieldspecs",
];

const patches: Phrase[] = [
  "(?:no|multiple) matches for Id <ID>",
  "failed to find unique target for patch",
  "must specify a target for JSON patch|must specify one of patch and path",
  "patch appears to be empty|must specify the target name|empty file path and empty \\w+",
  "patch file '<FILE>' empty seems to be empty",
  ["found '[=!(),]{1,2}', expected: ", "a selector is malformed"],
  "patch and path can't be set at the same time",
  "Multiple Strategic-Merge Patches in one `patches` entry is not allowed",
  ['unable to parse SM or JSON patch from \\[path: "(<FILE>)"', "unable to parse the patch $1"],
  "unable to parse SM or JSON patch(?! from \\[path)",
  '\\b\\w+ operation does not apply: doc is missing (?:path|key): "?<FIELD>"?',
  "error in \\w+ for path: '<FIELD>'",
  "Unable to (?:remove nonexistent key|access invalid index)",
  "testing value <FIELD> failed",
  ["Unexpected kind: (\\w{1,10})", "a JSON patch has the unknown op $1"],
  "unknown patch strategy|error parsing regexp|unable to parse requirement",
];

const generators: Phrase[] = [
  ["invalid literal source ", "invalid literal source, expected key=value"],
  "env source files: \\[<FILE>\\]|invalid utf8 bytes|is not a valid key name",
  "(?<![\\w.-])<NAME> illegally repeats the key `<NAME>`",
  ["a configmap must have a name", "a generator must have a name"],
  [
    'Kind:"(<NAME>)".{0,40}Name:"(<NAME>)".{0,80} does not exist;',
    "the generated $1 $2 does not exist",
  ],
  ['Kind:"(<NAME>)".{0,40}Name:"(<NAME>)".{0,80} exists;', "the generated $1 $2 exists already"],
  "cannot merge or replace|behavior must be merge or replace",
  "plugin <ID> not a (?:generator|transformer)|validator shouldn't modify the resource map",
  "must specify --enable-helm|external plugins disabled|unable to load external plugin '<NAME>'",
];

const replacements: Phrase[] = [
  "nothing selected by <ID>|multiple matches for selector <ID>",
  "fieldPath `<FIELD>` is missing for replacement source <ID>",
  'unable to find (?:or create )?field "?<FIELD>"? in replacement target',
  "cannot specify both path and inline replacement|unsupported replacement type",
  "options.index -?\\d+ is out of bounds",
  "replacements must specify a source and at least one target",
  "target must specify resources to select|delimiter option can only be used with scalar nodes",
];

const causes = [files, syntax, identities, patches, generators, replacements].flat();

/** Empty if the error has no phrase that is known. */
export function causeIn(stderr: string): string {
  // Some builds of kubectl log the error as a quoted string.
  const text = stderr.replace(/^# Warning: .*$/gm, "").replaceAll('\\"', '"');
  const found = [...inOrder(places, text).slice(-2), ...inOrder(causes, text)];
  return printable(keyedSourceIn(text) ?? found.join(": "));
}

/** `key=value` among a generator's files may be a literal in the wrong list, and no path. */
function keyedSourceIn(text: string): string | undefined {
  const [, rest = ""] = /(?:file sources|env source files): \[(.*)/s.exec(text) ?? [];
  const list = rest.slice(0, Math.max(0, rest.lastIndexOf("]: ")));
  if (!list.includes("=")) return undefined;
  const key = /^(?:[^\s=]+ )*[\w.-]+=/.exec(list);
  const problem = text.includes("no such file") ? "does not exist" : "cannot be read";
  return `one of a generator's files [${key?.[0] ?? ""}…] ${problem}`;
}

function inOrder(phrases: readonly Phrase[], text: string): string[] {
  const found = phrases
    .flatMap((phrase) => {
      const [pattern, shown] = typeof phrase === "string" ? [phrase, "$0"] : phrase;
      const source = pattern.replace(/<([A-Z]+)>/g, (_, name: string) => placeholders[name] ?? "");
      return [...text.matchAll(new RegExp(source, "gm"))].map((match) => ({
        at: match.index,
        words: shown.replace(/\$(\d)/g, (_, group: string) => match[Number(group)] ?? ""),
      }));
    })
    .sort((a, b) => a.at - b.at);
  return [...new Set(found.map(({ words }) => words))];
}

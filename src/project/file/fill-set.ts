// Fills in the variables of a set's namespace, source and values files, and checks the result.
import type { KeyPath } from "../../manifests/located-file.js";
import { invalidInput } from "../../objects/errors.js";
import { leafEntriesOf, withField } from "../../objects/field-path.js";
import { isDnsLabel } from "../../objects/identity.js";
import { stringifyJson } from "../../objects/json.js";
import { parseReference } from "../../oci/reference.js";
import { isCommitId } from "../../sources/git/refs.js";
import { checkGitUrl } from "../../sources/git/url.js";
import { opening } from "../../sources/variable-filler.js";
import { substitute, type Variables } from "../../sources/variables.js";
import { problemsOf, type FileProblem } from "./problems.js";
import { setSchema, type EnvironmentSpec, type SetSpec } from "./project-schema.js";
import { checkSchema, labelRule } from "./schema-problems.js";

export const placementSchema = setSchema
  .pick({ namespace: true, source: true, valuesFiles: true })
  .strip();

/** Stands for the context where that is not known, or does not matter. */
export const anyCluster = "cluster";

export type Placement = Pick<SetSpec, "namespace" | "source" | "valuesFiles">;

/** All but `cluster`. A map or a list is its JSON. */
export function variablesOf(
  environment: string,
  ...layers: EnvironmentSpec["variables"][]
): Variables {
  const texts = layers
    .flatMap((it) => Object.entries(it ?? {}))
    .map(([name, it]) => [name, typeof it === "string" ? it : stringifyJson(it)] as const);
  return { ...Object.fromEntries(texts), environment };
}

/** The engine fills inline objects, as it does any others. `at` is the set's path in the file. */
export function fillSet(
  { namespace, source: { inline, ...source }, valuesFiles }: Placement,
  variables: Variables,
  at: KeyPath,
): { filled: Placement; problems: FileProblem[] } {
  let filled: Placement = { namespace, source, valuesFiles };
  const problems = leafEntriesOf(filled).flatMap(([path, leaf]) => {
    if (typeof leaf !== "string" || !leaf.includes(opening)) return [];
    const key = path.findLast((it) => !/^\d+$/.test(it)) ?? "";
    return problemsOf([...at, ...path], () => {
      if (isPinned(path) && /(?<!\$)\$\{keelson\.cluster[:}]/.test(leaf)) {
        throw invalidInput(
          `${key} cannot hold \${keelson.cluster}, since all clusters of an environment get one version; use a variable of the environment`,
        );
      }
      filled = withField(filled, path, substitute([{ [key]: leaf }], variables)[0]?.[key]);
    }).map((it) => ({ ...it, message: it.message.replace(/^\./, "") }));
  });
  if (inline) filled = { ...filled, source: { ...filled.source, inline } };
  if (problems.length === 0) problems.push(...checkSchema(placementSchema, filled, at).problems);
  if (problems.length > 0) return { filled, problems };
  return {
    filled,
    problems: checksOf(filled).flatMap(([path, check]) => problemsOf([...at, ...path], check)),
  };
}

/** Whether the field decides what a lock pins. The folder within a commit or an artifact does not. */
function isPinned([field, kind, key = ""]: readonly string[]): boolean {
  return field === "source" && kind !== "path" && !["path", "valuesFiles"].includes(key);
}

function checksOf({ namespace, source }: Placement): [KeyPath, () => unknown][] {
  const { chart, git, oci } = source;
  const { branch, tag, semver, commit } = git?.ref ?? {};
  const must = (holds: unknown, message: string) => (): void => {
    if (!holds) throw invalidInput(message);
  };
  const isUrl = (it: string): boolean => /^(https?|oci):\/\/\S+$/.test(it) && URL.canParse(it);
  return [
    [["namespace"], must(isDnsLabel(namespace), `namespace must be ${labelRule}`)],
    [
      ["source", "chart", "repo"],
      must(
        !chart || isUrl(chart.repo),
        "repo must be a URL with https://, http:// or oci://; give a chart's folder as path",
      ),
    ],
    [["source", "git", "url"], () => git && checkGitUrl(git.url, { local: true })],
    [
      ["source", "git", "ref"],
      must(
        [branch, tag, semver].filter(Boolean).length <= 1 && !(semver && commit),
        "ref takes one of branch, tag, semver and commit",
      ),
    ],
    [
      ["source", "git", "ref", "commit"],
      must(!commit || isCommitId(commit), "commit must be a whole ID, in lower case"),
    ],
    [["source", "oci", "ref"], () => oci && parseReference(oci.ref)],
  ];
}

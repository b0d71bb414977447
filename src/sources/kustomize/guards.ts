// Refuses whatever would take kustomize beyond a source's own files. Each check gives the problem.
import { fieldAt } from "../../objects/field-path.js";
import { builtinShapes, type PathReference, type UnknownKey } from "./path-fields.js";

const longestPath = 1000;
const mostFoldersInPath = 100;

/** kustomize fetches by the spelling, even if a folder is named `http:`. */
const url = /^(?:https?:|[a-z][a-z\d+.-]*:\/\/)/i;
/** What kustomize hands to git, wherever a folder may stand. */
const repository = /^(?:git::|github\.com[/:]|[a-z][a-z\d-]*@[^/:]*[/:])/i;

const useChartSource =
  "Helm charts are not rendered inside a kustomization; give the chart as a source of its own, with patches if it needs them";

/** No problem quotes the path: a URL may carry credentials. */
export function problemWithPath({ role, text, isInline }: PathReference): string | undefined {
  const mayBeFolder = role === "resource" || role === "plugin";
  if (url.test(text) || (mayBeFolder && repository.test(text))) {
    return 'is a URL or a remote base, which is not fetched; vendor the files into the source, as "kustomize localize" does';
  }
  if (isInline) return undefined;
  if (/^(?:[/\\]|[a-z]:[/\\])/i.test(text)) {
    return "is an absolute path; give it relative to the kustomization";
  }
  // On Windows it would separate folders.
  if (text.includes("\\")) return "has a backslash; separate folders with /";
  // These do not survive kustomize's trips through YAML, so it would read another path.
  if (/[\p{Cc}\p{Cs}\u2028\u2029\ufeff]/u.test(text)) {
    return "has a line break or a control character; give one path in each entry";
  }
  if (text.length > longestPath || text.split("/").length > mostFoldersInPath) {
    return `is past the limit of ${longestPath} characters or ${mostFoldersInPath} folders for a path`;
  }
  return undefined;
}

/** kustomize ignores case, and a later version may know a field that holds a path. */
export function problemWithKey({ field, key, meant }: UnknownKey): string {
  const shown = /^[\p{L}\d_.<-]{1,60}$/u.test(key) ? ` "${key}"` : "";
  const advice = meant ? `spell it "${meant}"` : "correct or remove it";
  return `unknown field${shown}${field && ` in ${field}`}; ${advice}`;
}

export function problemWithKustomization(documents: readonly unknown[]): string | undefined {
  if (documents.length > 1) {
    return "it has several documents, and kustomize would ignore all but the first; join them";
  }
  const charts = ["helmCharts", "helmChartInflationGenerator"].flatMap(
    (field) => fieldAt<unknown>(documents[0], field) ?? [],
  );
  if (charts.length > 0) return `helmCharts: ${useChartSource}`;
  // kustomize would crash, and name no cause.
  const jsonPatches = [fieldAt(documents[0], "patchesJson6902") ?? []].flat();
  const index = jsonPatches.findIndex((it) => !fieldAt(it, "target"));
  return index === -1 ? undefined : `patchesJson6902[${index}] has no target; give it one`;
}

export function problemWithPlugin(config: unknown): string | undefined {
  const kind: unknown = fieldAt(config, "kind");
  if (fieldAt(config, "apiVersion") === "builtin" && builtinShapes.has(kind)) return undefined;
  if (kind === "HelmChartInflationGenerator") return useChartSource;
  if (typeof kind === "string" && /sops/i.test(kind)) {
    return "plugins such as ksops are not run. Keelson decrypts SOPS files itself: list them under resources, or in a secretGenerator";
  }
  return "it configures none of kustomize's built-in generators and transformers (apiVersion: builtin), and other plugins and functions are not run; commit their output instead";
}

// The library's sources other than charts: `git()`, `oci()` and `kustomization()`.
import { checkOptions, trueOrFalse, type Choices } from "../objects/check-options.js";
import { digestOfJson } from "../objects/digest.js";
import { sourceOfFlags } from "./source-kinds.js";
import { checkedKeys, checkedValues, checkTexts } from "./source-options.js";
import type { Content, SourceContext, SourceSpec } from "./source.js";

/** Where a set's objects come from. A set can apply or plan it, and each run reads it anew. */
export interface ObjectSource {
  /** Never set. Without a public member, the compiler would take any value for a source. */
  readonly "~source"?: never;
  /**
   * Equal for sources that were given equal arguments. It covers passwords, so it stays in memory.
   * @internal
   */
  readonly key: string;
  /** @internal */
  load(context: SourceContext): Promise<Content>;
}

/** @internal */
export function isObjectSource(input: unknown): input is ObjectSource {
  return typeof (input as Partial<ObjectSource> | undefined)?.load === "function";
}

function objectSourceOf(flags: SourceSpec): ObjectSource {
  return { ...sourceOfFlags(flags), key: digestOfJson(flags) };
}

/** Which files of a repository or an artifact to take. */
export interface FolderOptions {
  /** The folder that holds manifests, a kustomization or a chart. By default the root. */
  path?: string;
  /** For a chart, files of values on this machine. Later ones win. */
  valuesFiles?: readonly string[];
  /** For a chart, values that win over those of the files. */
  values?: Record<string, unknown>;
}

/** Options for {@link git}. */
export interface GitOptions extends FolderOptions {
  /** A branch, a tag, a range of versions or a commit. By default the repository's default branch. */
  ref?: string;
}

/** Options for {@link oci}. */
export interface OciOptions extends FolderOptions {
  /** The paths of cosign's public keys. The artifact must be signed by one of them. */
  signedBy?: string | readonly string[];
  /** Whether to reach the registry without TLS. */
  plainHTTP?: boolean;
}

const folderChoices: Choices<FolderOptions> = { path: [], valuesFiles: [], values: [] };

/** Names a folder of a Git repository, which is fetched with git and the user's own logins. */
export function git(url: string, options: GitOptions = {}): ObjectSource {
  checkOptions(options, { ...folderChoices, ref: [] });
  const { ref, path } = options;
  checkTexts("repository", { url }, { ref, path });
  return objectSourceOf({ git: url, ref, path, given: checkedValues(options) });
}

/** Names a folder of an OCI artifact, which is pulled with the logins of docker and helm. */
export function oci(ref: string, options: OciOptions = {}): ObjectSource {
  checkOptions(options, { ...folderChoices, signedBy: [], plainHTTP: trueOrFalse });
  const { path, plainHTTP: plainHttp } = options;
  checkTexts("source", { ref }, { path });
  const signedBy = checkedKeys(options);
  return objectSourceOf({ oci: ref, path, signedBy, plainHttp, given: checkedValues(options) });
}

/** Names a local kustomization, which is built as {@link readKustomization} does. */
export function kustomization(folder: string): ObjectSource {
  checkTexts("kustomization", { folder });
  return objectSourceOf({ kustomize: folder });
}

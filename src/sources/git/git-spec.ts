// What a Git source names, and the names of the commit that it leads to.
import type { FolderSpec } from "../tree/folder-spec.js";
import type { SourceTitle } from "../source.js";
import { repositoryNameOf } from "./url.js";

export interface GitSpec extends FolderSpec {
  url: string;
  /** `name` is the command's `--ref`, which may be any of the others. */
  ref?: { branch?: string; tag?: string; semver?: string; commit?: string; name?: string };
  secret?: string;
  allowForcePush?: boolean;
}

/** A commit, and the branch or tag that led to it. */
export interface NamedCommit {
  commit: string;
  branch?: string;
  tag?: string;
}

/** As Flux writes it: `main@sha1:…`. */
export function revisionOf({ commit, branch, tag }: NamedCommit): string {
  const name = branch ?? tag;
  return `${name === undefined ? "" : `${name}@`}${commit.length > 40 ? "sha256" : "sha1"}:${commit}`;
}

/** The inverse of {@link revisionOf}, for a revision of this spec. */
export function commitOf(revision: string, { ref }: GitSpec): NamedCommit {
  const [, name, commit = ""] = /^(?:(.*)@)?\w+:(\w+)$/s.exec(revision) ?? [];
  return (ref?.tag ?? ref?.semver) ? { commit, tag: name } : { commit, branch: name };
}

export function titleOf(
  { url, ref = {}, path = "" }: GitSpec,
  found: NamedCommit | undefined,
): SourceTitle {
  const { commit, branch, tag } = found ?? {};
  const folders = path.split("/").filter((it) => it !== "" && it !== ".");
  return {
    name: [repositoryNameOf(url), ...folders].join("/"),
    version: branch ?? tag,
    commit,
    url,
    ref:
      (ref.branch && `refs/heads/${ref.branch}`) ??
      (ref.tag && `refs/tags/${ref.tag}`) ??
      ref.semver ??
      (ref.commit ? undefined : "HEAD"),
    tag: ref.semver && tag,
  };
}

// The source `--git`: a folder of a Git repository, with the user's own logins.
import { folderSource, pathFlag, valuesFlags, type ValuesFlags } from "../shared-flags.js";
import type { SourceKind } from "../source.js";

interface GitFlags extends ValuesFlags {
  git: string;
  ref?: string;
  path?: string;
}

export const gitFlags: SourceKind<GitFlags> = {
  name: "git",
  flags: [
    {
      syntax: "--git <url>",
      help: "Read manifests, a kustomization or a chart from a Git repository instead",
      usage: ["--git URL"],
    },
    {
      syntax: "--ref <ref>",
      help: "A branch, a tag, a range of versions or a commit (default: the default branch)",
      mistakenAs: "--branch",
    },
    pathFlag,
    ...valuesFlags,
  ],
  open: (flags) =>
    folderSource(flags, async (context) => {
      const { git: url, ref: name, path } = flags;
      const { loadCommit } = await import("../git/git-source.js");
      return loadCommit({ url, ref: { name }, path }, context);
    }),
};

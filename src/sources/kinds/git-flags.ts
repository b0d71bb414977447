// The source `--git`: a folder of a Git repository, with the user's own logins.
import { filesIn } from "../helm/given-values.js";
import { granted, type Content, type SourceKind } from "../source.js";
import { pathFlag, valuesFlags, valuesOf, type ValuesFlags } from "../shared-flags.js";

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
  open: (flags) => ({
    paths: filesIn(valuesOf(flags)),
    runsProgram: true,
    async load(context) {
      granted(context, "local");
      const { git: url, ref: name, path } = flags;
      const [{ loadCommit }, { withGivenValues }] = await Promise.all([
        import("../git/git-source.js"),
        import("../tree/tree-values.js"),
      ]);
      const load = (): Promise<Content> => loadCommit({ url, ref: { name }, path }, context);
      return withGivenValues(valuesOf(flags), context, load);
    },
  }),
};

// The source `git`: a folder of a Git repository. The code that fetches it is loaded on first use.
import { gitUrlPattern } from "../git/url.js";
import { revisionOf, titleOf, type GitSpec } from "../git/git-spec.js";
import type { SourceKind } from "../source.js";
import { folderFields } from "../tree/folder-spec.js";

export const git: SourceKind<GitSpec> = {
  name: "git",
  description: "A folder of a Git repository.",
  schema(z, objectName) {
    const name = z.string().min(1).max(255).optional();
    return z.object({
      url: z
        .string()
        .max(1024)
        .regex(gitUrlPattern)
        .describe("https://HOST/PATH, ssh://USER@HOST/PATH or USER@HOST:PATH. It holds no login."),
      ref: z
        .object({
          branch: name,
          tag: name,
          semver: name.describe("A range, such as 1.x. The highest tag in it is followed."),
          commit: z
            .string()
            .regex(/^[0-9a-f]{40}([0-9a-f]{24})?$/)
            .optional()
            .describe("A commit's whole ID. A branch or tag beside it only names it."),
        })
        .optional()
        .meta({
          description: "What to follow. By default the repository's default branch.",
          "x-kubernetes-validations": [
            {
              rule: "[has(self.branch), has(self.tag), has(self.semver)].filter(it, it).size() <= 1 && !(has(self.semver) && has(self.commit))",
              message: "give one of branch, tag, semver and commit",
            },
          ],
        }),
      ...folderFields(z),
      secret: objectName
        .optional()
        .describe(
          "A Secret beside this resource: username, password and ca.crt, or identity and known_hosts.",
        ),
      allowForcePush: z
        .boolean()
        .optional()
        .describe("Follow the branch or tag also to a commit that does not descend from the last."),
    });
  },
  open(spec) {
    const { commit, branch, tag, semver } = spec.ref ?? {};
    const pinned = commit === undefined ? undefined : { commit, branch, tag };
    return {
      title: titleOf(spec, pinned),
      reads: spec.secret ? [{ kind: "Secret", name: spec.secret }] : [],
      polled: {
        ref: `${spec.url} ${branch ?? tag ?? semver ?? "HEAD"}`,
        pinnedTo: pinned && revisionOf(pinned),
      },
      resolve: async (context) => (await import("../git/git-source.js")).pinCommit(spec, context),
      async keeps(earlier, pin, context) {
        const { keepsCommit } = await import("../git/git-source.js");
        return keepsCommit(earlier.git as GitSpec, pin.spec.git as GitSpec, context);
      },
      load: async (context, knownRevision) =>
        (await import("../git/git-source.js")).loadCommit(spec, context, knownRevision),
    };
  },
};

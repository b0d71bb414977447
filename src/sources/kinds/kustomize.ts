// The source `-k`: a local kustomization. The code that builds it is loaded on first use.
import { granted, type SourceKind } from "../source.js";

export const kustomize: SourceKind<{ kustomize: string }> = {
  name: "kustomize",
  flags: [
    {
      syntax: "-k, --kustomize <folder>",
      help: "Build a kustomization instead",
      usage: ["-k FOLDER"],
    },
  ],
  open: ({ kustomize: folder }) => ({
    runsProgram: true,
    async load(context) {
      granted(context, "local");
      const { readKustomization } = await import("../kustomize/local-kustomization.js");
      return { objects: await readKustomization(folder, context) };
    },
  }),
};

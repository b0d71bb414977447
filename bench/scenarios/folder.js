import { basename, resolve } from "node:path";
import { compare } from "../comparison.js";

/** Creates the manifests under --folder, then applies them unchanged. */
export function run(options) {
  // Helm needs a chart, and the floor knows only the generated workload's kinds.
  const tools = options.tools.filter((tool) => tool === "keelson" || tool === "kubectl");
  if (!options.folder) throw new Error("the folder scenario needs --folder DIR");
  if (tools.length === 0)
    throw new Error("the folder scenario needs keelson or kubectl in --tools");
  const input = { path: resolve(options.folder), recursive: true };
  const cases = [
    // kubectl fails on what precedes its Namespace or CRD. All the passes that it needs count.
    { name: "Create", input, passes: { kubectl: 5 } },
    { name: "No change", input },
  ];
  return compare(basename(input.path), cases, { ...options, tools });
}

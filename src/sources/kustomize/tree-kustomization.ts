// Builds a kustomization in a commit or an artifact, which may read nothing but its own files.
import { join, sep } from "node:path";
import { inputError } from "../../manifests/limits.js";
import { KeelsonError } from "../../objects/errors.js";
import { renderLimits } from "../renderer/limits.js";
import { withRenderer } from "../renderer/renderer.js";
import type { Decryptor } from "../sops/decryptor.js";
import { shownPath, type FileTree } from "../tree/file-tree.js";
import { findBuilder, noBuilder, warningsIn } from "./builders.js";
import { checkFiles, noObjects } from "./hidden-mistakes.js";
import { causeIn } from "./kustomize-errors.js";
import { digestOf, writeCopy, type Reached } from "./reached.js";
import { walk } from "./walk.js";

interface TreeKustomization {
  /** Covers the paths, links and stored bytes that the build reads, and nothing else. */
  digest: string;
  build(options: BuildOptions): Promise<Built>;
}

interface BuildOptions {
  signal: AbortSignal;
  tenant?: string;
}

interface Built {
  /** Holds the decrypted values. */
  yaml: Buffer;
  warnings: string[];
  /** A message for each resource file that holds no object. */
  empty: string[];
}

/** Checks and decrypts all that the kustomization reaches. Only `build` starts kustomize. */
export async function kustomizationIn(
  tree: FileTree,
  folder: string,
  decryptor: Decryptor,
  signal: AbortSignal,
): Promise<TreeKustomization> {
  const start = tree.find(folder);
  if (start?.type !== "folder") {
    throw inputError(shownPath(folder), "there is no such folder; correct the path");
  }
  const reached = await walk(tree, start, { decryptor, signal });
  return { digest: digestOf(reached), build: (options) => build(reached, options) };
}

async function build(reached: Reached, { signal, tenant }: BuildOptions): Promise<Built> {
  const subject = shownPath(reached.folder);
  const builder = findBuilder();
  if (!builder) throw new KeelsonError("InvalidConfig", `${subject}: ${noBuilder}`);
  const advice = "split the kustomization into smaller ones";
  const options = { subject, advice, signal, tenant, limits: renderLimits };
  const { stdout, stderr } = await withRenderer(options, async (renderer) => {
    // The copy has no other file, so a path that the walk missed fails the build.
    const root = await writeCopy(reached, renderer.folder, renderer.signal);
    const args = [builder.verb, join(root, reached.folder)];
    // Without git, no remote base can be fetched.
    const output = await renderer.run(builder.path, args, { env: { PATH: "" } });
    if (output.succeeded) return output;
    const cause = causeIn(output.stderr.replaceAll(root + sep, "").replaceAll(root, "."));
    const more = `run "kustomize build" on the folder in a checkout to see more`;
    throw inputError(subject, `kustomize failed${cause && `: ${cause}`}; ${more}`);
  });
  if (stdout.length === 0) throw inputError(subject, noObjects);
  const warnings = warningsIn(stderr).map((it) => `${subject}: ${it}`);
  const empty = await checkFiles(reached, signal, renderLimits.document);
  return { yaml: stdout, warnings, empty };
}

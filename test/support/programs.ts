import { execFile } from "node:child_process";
import { dirname, join } from "node:path";
import { cachedPrograms, findOnPath } from "../../src/sandbox/program-cache.js";
import { findConda, fromCondaForge } from "../../src/sandbox/programs.js";

const programs = ["kubectl", "helm", "kustomize", "oras", "crane"] as const;
const packages = ["kubernetes-client==1.34.3", "kubernetes-helm>=4", "kustomize", "oras", "crane"];

let installed: Promise<string> | undefined;

/** The path of a tool: conda-forge's build in the cache folder, else the one on PATH. */
export async function program(name: (typeof programs)[number]): Promise<string> {
  const conda = findConda();
  if (conda) installed ??= cachedPrograms("tools", fromCondaForge(conda, { packages, programs }));
  const path = installed ? join(await installed, name) : findOnPath(name);
  if (!path) throw new Error(`${name} is needed: put it, or micromamba, on PATH`);
  return path;
}

/** Runs kubectl against a sandbox. Resolves with its output; rejects if it fails. */
export async function kubectl(
  { kubeconfig }: { kubeconfig: string },
  args: string[],
  { input }: { input?: string } = {},
): Promise<string> {
  const path = await program("kubectl");
  const cache = join(dirname(kubeconfig), "kubectl-cache");
  const all = [`--kubeconfig=${kubeconfig}`, `--cache-dir=${cache}`, ...args];
  return new Promise((resolve, reject) => {
    const child = execFile(path, all, { maxBuffer: 2 ** 28 }, (error, stdout) =>
      error ? reject(error) : resolve(stdout),
    );
    // If kubectl ends without reading its input, its exit status tells why.
    child.stdin!.on("error", () => {}).end(input);
  });
}

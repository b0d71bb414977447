import { execFile } from "node:child_process";
import { rename } from "node:fs/promises";
import { delimiter, dirname, join } from "node:path";
import { cachedPrograms, type Installer } from "../../src/sandbox/program-cache.js";
import { findConda, fromCondaForge } from "../../src/sandbox/programs.js";
import { findOnPath } from "../../src/sources/programs/find-program.js";

/** By the name of their folder in the cache. */
const fromConda = {
  tools: {
    programs: ["kubectl", "helm", "kustomize", "oras", "crane"],
    packages: ["kubernetes-client==1.34.3", "kubernetes-helm>=4", "kustomize", "oras", "crane"],
  },
  "key-tools": {
    programs: ["sops", "age-keygen", "cosign"],
    packages: ["go-sops==3.13.1", "age", "cosign==3.0.4"],
  },
  "shell-tools": {
    programs: ["zsh", "fish", "actionlint", "shellcheck"],
    packages: ["zsh==5.9", "fish==4.6.0", "actionlint==1.7.12", "shellcheck==0.11.0"],
    // For the functions of zsh, and the descriptions of terminals.
    needsShare: true,
  },
  // Versions whose node:util lacks some of Node's exports.
  runtimes: { programs: ["bun", "deno"], packages: ["bun==1.3.11", "deno==2.8.0"] },
  jq: { programs: ["jq"], packages: ["jq"] },
  // Only a benchmark asks for it.
  "helmfile-1.5.2": { programs: ["helmfile"], packages: ["helmfile==1.5.2"] },
};

const installed = new Map<string, Promise<string>>();

/** The path of a tool: conda-forge's build in the cache folder, else the one on PATH. */
export async function program(name: string): Promise<string> {
  const conda = findConda();
  const [folder, wanted] = Object.entries(fromConda).find(([, it]) => it.programs.includes(name));
  if (conda && !installed.has(folder))
    installed.set(folder, cachedPrograms(folder, installerOf(conda, wanted)));
  const path = conda ? join(await installed.get(folder), name) : findOnPath(name);
  if (!path) throw new Error(`${name} is needed: put it, or micromamba, on PATH`);
  return path;
}

function installerOf(conda: string, { needsShare = false, ...wanted }): Installer {
  return async (target, workspace) => {
    await fromCondaForge(conda, wanted)(target, workspace);
    if (needsShare) await rename(workspace.path("environment", "share"), join(target, "share"));
  };
}

export const helmVersions = [3, 4] as const;

let installedHelm3: Promise<string> | undefined;

/**
 * A PATH that starts with this helm, kustomize and sops. Cluster tests have Helm 4 on theirs already.
 * For another test, `vi.stubEnv("PATH", await pathWithHelm(3))`.
 */
export async function pathWithHelm(version: (typeof helmVersions)[number] = 4): Promise<string> {
  const helm = version === 4 ? await program("helm") : await helm3();
  const others = await Promise.all(["kustomize", "sops"].map(program));
  return [...[helm, ...others].map(dirname), process.env.PATH].join(delimiter);
}

async function helm3(): Promise<string> {
  if (process.env.HELM3) return process.env.HELM3;
  const conda = findConda();
  if (!conda) throw new Error("Helm 3 is needed: put micromamba on PATH, or its path in HELM3");
  const wanted = { packages: ["kubernetes-helm==3.19.0"], programs: ["helm"] };
  installedHelm3 ??= cachedPrograms("helm-3.19.0", fromCondaForge(conda, wanted));
  return join(await installedHelm3, "helm");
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

// Finds or installs etcd, kube-apiserver and kube-controller-manager.
import { existsSync } from "node:fs";
import { rename } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { onInterruption } from "../async/interruption.js";
import { KeelsonError, throwIfAborted } from "../objects/errors.js";
import {
  cachedPrograms,
  findOnPath,
  isExecutable,
  type Installer,
  type InstallOptions,
} from "./program-cache.js";
import { fromReleases } from "./releases.js";

const defaultVersion = "1.34.3";
const programs = ["etcd", "kube-apiserver", "kube-controller-manager"];

/** Returns the programs' folder. */
export async function controlPlanePrograms(
  options: InstallOptions & { kubernetesVersion?: string } = {},
): Promise<string> {
  if (process.platform === "win32") {
    throw new KeelsonError("InvalidConfig", "the sandbox does not run on Windows; use WSL");
  }
  const { KEELSON_SANDBOX_BIN, KEELSON_SANDBOX_VERSION } = process.env;
  if (KEELSON_SANDBOX_BIN) return givenPrograms(resolve(KEELSON_SANDBOX_BIN));

  const version = versionOf(
    options.kubernetesVersion ?? (KEELSON_SANDBOX_VERSION || defaultVersion),
  );
  return cachedPrograms(`kubernetes-${version}`, (target, workspace) => {
    const conda = findConda();
    const packages = [`kubernetes-server==${version}`, "etcd"];
    if (conda) return fromCondaForge(conda, { packages, programs }, options)(target, workspace);
    if (process.platform === "linux") return fromReleases(version, options)(target, workspace);
    throw new KeelsonError(
      "InvalidConfig",
      `the sandbox needs ${programs.join(", ")}; install micromamba, ` +
        "or set KEELSON_SANDBOX_BIN to a folder that holds them",
    );
  });
}

function givenPrograms(folder: string): string {
  const missing = programs.filter((name) => !isExecutable(join(folder, name)));
  if (missing.length === 0) return folder;
  throw new KeelsonError(
    "InvalidConfig",
    `KEELSON_SANDBOX_BIN (${folder}) has no executable ${missing.join(", ")}; ` +
      "add what is missing, or unset the variable to have the programs installed",
  );
}

function versionOf(text: string): string {
  const version = /^v?(\d+\.\d+\.\d+)$/.exec(text)?.[1];
  if (version) return version;
  const message = `${JSON.stringify(text)} is not a Kubernetes version such as ${defaultVersion}`;
  throw new KeelsonError("InvalidInput", message);
}

export function findConda(): string | undefined {
  return ["micromamba", "mamba", "conda"].map(findOnPath).find(Boolean);
}

/** Installs packages from conda-forge, and keeps only the named programs and their libraries. */
export function fromCondaForge(
  conda: string,
  { packages, programs }: { packages: readonly string[]; programs: readonly string[] },
  { onProgress, signal }: InstallOptions = {},
): Installer {
  return async (target, workspace) => {
    throwIfAborted(signal);
    onProgress?.(`Installing ${packages.join(", ")} from conda-forge with ${basename(conda)}`);
    const prefix = workspace.path("environment");
    const channel = ["--override-channels", "--channel", "conda-forge"];
    const args = ["create", "--yes", "--quiet", "--prefix", prefix, ...channel, ...packages];
    // A private package cache, so that no other installer finds it half written.
    const env = { ...process.env, CONDA_PKGS_DIRS: workspace.path("packages") };
    const installer = workspace.run(conda, args, env);
    const stopListening = onInterruption([signal], () => void installer.kill());
    const { succeeded, how } = await installer.ended;
    stopListening();
    throwIfAborted(signal);
    if (!succeeded) throw await installer.failure(`${how} installing ${packages.join(", ")}`);

    for (const name of programs) await rename(join(prefix, "bin", name), join(target, "bin", name));
    if (existsSync(join(prefix, "lib"))) await rename(join(prefix, "lib"), join(target, "lib"));
  };
}

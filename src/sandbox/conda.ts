import { existsSync } from "node:fs";
import { rename } from "node:fs/promises";
import { basename, join } from "node:path";
import { throwIfAborted } from "../objects/errors.js";
import { findOnPath, type Installer, type InstallOptions } from "./program-cache.js";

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
    const installer = workspace.run(
      conda,
      ["create", "--yes", "--quiet", "--prefix", prefix, ...channel, ...packages],
      {
        ...process.env,
        // A package cache of our own: no other installer can find it half written.
        CONDA_PKGS_DIRS: workspace.path("packages"),
      },
    );
    const stop = (): void => void installer.kill();
    signal?.addEventListener("abort", stop);
    const { succeeded, how } = await installer.ended;
    signal?.removeEventListener("abort", stop);
    throwIfAborted(signal);
    if (!succeeded) throw await installer.failure(`${how} installing ${packages.join(", ")}`);

    for (const name of programs) await rename(join(prefix, "bin", name), join(target, "bin", name));
    if (existsSync(join(prefix, "lib"))) await rename(join(prefix, "lib"), join(target, "lib"));
  };
}

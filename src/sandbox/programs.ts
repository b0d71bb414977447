// Finds etcd and the Kubernetes servers, or installs them from conda-forge or official releases.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { open, rename } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { onInterruption } from "../async/interruption.js";
import { invalidInput, KeelsonError, messageOf, throwIfAborted } from "../objects/errors.js";
import { findOnPath, isExecutable } from "../sources/programs/find-program.js";
import { cachedPrograms, type Installer, type CacheOptions } from "./program-cache.js";

const defaultVersion = "1.34.3";
const etcdVersion = "3.5.21";
const servers = ["kube-apiserver", "kube-controller-manager"];
const programs = ["etcd", ...servers];
const advice = "install micromamba, or set KEELSON_SANDBOX_BIN to a folder with the programs";

export async function controlPlanePrograms(
  options: CacheOptions & { kubernetesVersion?: string } = {},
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
    throw new KeelsonError("InvalidConfig", `the sandbox needs ${programs.join(", ")}; ${advice}`);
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
  throw invalidInput(message);
}

export function findConda(): string | undefined {
  return ["micromamba", "mamba", "conda"].map(findOnPath).find(Boolean);
}

/** Installs packages from conda-forge, and keeps only the named programs and their libraries. */
export function fromCondaForge(
  conda: string,
  { packages, programs }: { packages: readonly string[]; programs: readonly string[] },
  { onProgress, signal }: CacheOptions = {},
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

const officialSites = {
  kubernetes: "https://dl.k8s.io/release",
  etcd: "https://github.com/etcd-io/etcd/releases/download",
};

/** Installs the official Linux builds, and verifies their checksums. */
export function fromReleases(
  version: string,
  options: CacheOptions = {},
  sites = officialSites,
): Installer {
  const arch = process.arch === "x64" ? "amd64" : process.arch;
  return async (target, workspace) => {
    const bin = join(target, "bin");
    for (const name of servers) {
      const url = `${sites.kubernetes}/v${version}/bin/linux/${arch}/${name}`;
      const checksum = await fetching(`${url}.sha256`, options, (answer) => answer.text());
      await download(url, checksum.trim(), join(bin, name), options);
    }

    const release = `${sites.etcd}/v${etcdVersion}`;
    const folder = `etcd-v${etcdVersion}-linux-${arch}`;
    const archive = `${folder}.tar.gz`;
    const checksums = await fetching(`${release}/SHA256SUMS`, options, (answer) => answer.text());
    const line = checksums.split("\n").find((entry) => entry.trim().endsWith(archive));
    await download(`${release}/${archive}`, line?.slice(0, 64), workspace.path(archive), options);
    const args = ["-xzf", archive, "-C", bin, "--strip-components=1", `${folder}/etcd`];
    const tar = workspace.run("tar", args, { PATH: process.env.PATH });
    const { succeeded, how } = await tar.ended;
    if (!succeeded) throw await tar.failure(`${how} unpacking ${archive}`);
  };
}

async function download(
  url: string,
  checksum: string | undefined,
  path: string,
  options: CacheOptions,
): Promise<void> {
  options.onProgress?.(`Downloading ${url}`);
  const hash = createHash("sha256");
  const file = await open(path, "wx", 0o755);
  await fetching(url, options, async ({ body }) => {
    for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
      hash.update(chunk);
      await file.appendFile(chunk);
    }
  }).finally(() => file.close());
  if (hash.digest("hex") !== checksum) {
    const message = `${url} does not match its published checksum; try again, or ${advice}`;
    throw new KeelsonError("Unavailable", message);
  }
}

async function fetching<T>(
  url: string,
  { signal }: CacheOptions,
  read: (answer: Response) => Promise<T>,
): Promise<T> {
  let why: string;
  try {
    const answer = await fetch(url, { signal });
    if (answer.ok) return await read(answer);
    await answer.body?.cancel();
    why = `the server answered ${answer.status}`;
  } catch (error) {
    throwIfAborted(signal);
    why = messageOf((error as Error).cause ?? error);
  }
  throw new KeelsonError("Unavailable", `cannot download ${url}: ${why}; ${advice}`);
}

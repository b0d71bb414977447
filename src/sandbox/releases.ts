// Downloads the official Linux builds of Kubernetes and etcd, and verifies their checksums.
import { createHash } from "node:crypto";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { KeelsonError, messageOf, throwIfAborted } from "../objects/errors.js";
import type { Installer, InstallOptions } from "./program-cache.js";

const etcdVersion = "3.5.21";

const officialSites = {
  kubernetes: "https://dl.k8s.io/release",
  etcd: "https://github.com/etcd-io/etcd/releases/download",
};

const otherwise = "install micromamba, or set KEELSON_SANDBOX_BIN to a folder with the programs";

export function fromReleases(
  version: string,
  options: InstallOptions = {},
  sites = officialSites,
): Installer {
  const arch = process.arch === "x64" ? "amd64" : process.arch;
  return async (target, workspace) => {
    const bin = join(target, "bin");
    for (const name of ["kube-apiserver", "kube-controller-manager"]) {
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
  options: InstallOptions,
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
    const message = `${url} does not match its published checksum; try again, or ${otherwise}`;
    throw new KeelsonError("Unavailable", message);
  }
}

async function fetching<T>(
  url: string,
  { signal }: InstallOptions,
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
  throw new KeelsonError("Unavailable", `cannot download ${url}: ${why}; ${otherwise}`);
}

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { cachedPrograms } from "../../src/sandbox/program-cache.js";
import { isExecutable } from "../../src/sources/programs/find-program.js";
import { controlPlanePrograms, fromReleases } from "../../src/sandbox/programs.js";

const names = ["etcd", "kube-apiserver", "kube-controller-manager"];
let folder;
const cacheEntries = () => readdir(join(folder, "cache", "keelson"));

beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), "keelson programs "));
  vi.stubEnv("XDG_CACHE_HOME", join(folder, "cache"));
  vi.stubEnv("KEELSON_SANDBOX_BIN", "");
  vi.stubEnv("KEELSON_SANDBOX_VERSION", "");
});
afterEach(async () => {
  vi.unstubAllEnvs();
  await rm(folder, { recursive: true });
});

describe("KEELSON_SANDBOX_BIN", () => {
  it("is refused with the names of the programs it lacks", async () => {
    await writeFile(join(folder, "etcd"), "", { mode: 0o755 });
    vi.stubEnv("KEELSON_SANDBOX_BIN", folder);
    await expect(controlPlanePrograms()).rejects.toMatchObject({
      code: "InvalidConfig",
      message: expect.stringContaining("has no executable kube-apiserver, kube-controller-manager"),
    });
  });
});

describe("installing with conda", () => {
  async function condaThatRuns(script) {
    const text = `#!/bin/sh\necho "$@" >> "${folder}/calls"\nprefix=$5\n${script}\n`;
    await writeFile(join(folder, "micromamba"), text, { mode: 0o755 });
    vi.stubEnv("PATH", `${folder}:${process.env.PATH}`);
  }
  const install = `mkdir -p "$prefix/bin"; cd "$prefix/bin"; touch kubelet ${names.join(" ")}`;
  const calls = async () => (await readFile(join(folder, "calls"), "utf8")).trim().split("\n");

  it("asks conda-forge alone for the chosen version, once, and keeps what it needs", async () => {
    await condaThatRuns(install);
    vi.stubEnv("KEELSON_SANDBOX_VERSION", "v1.33.4");
    const onProgress = vi.fn();
    const programs = await controlPlanePrograms({ onProgress });
    expect(await controlPlanePrograms({ onProgress })).toBe(programs);
    expect(await readdir(programs)).toEqual(names);
    expect(await calls()).toEqual([
      expect.stringMatching(/--override-channels --channel conda-forge kubernetes-server==1.33.4 /),
    ]);
    expect(onProgress).toHaveBeenCalledExactlyOnceWith(expect.stringContaining("conda-forge"));
  });

  it("leaves one whole entry when several install at once", async () => {
    await condaThatRuns(install);
    const folders = await Promise.all([1, 2, 3, 4].map(() => controlPlanePrograms()));
    for (const programs of folders) expect(await readdir(programs)).toEqual(names);
    expect(await cacheEntries()).toHaveLength(1);
  });

  it("shows the installer's words when it fails, and caches nothing", async () => {
    await condaThatRuns(`${install}; echo "no such package" >&2; exit 1`);
    await expect(controlPlanePrograms()).rejects.toThrow(
      /micromamba exited with status 1.*\n {2}no such package/,
    );
    expect(await cacheEntries()).toEqual([]);
  });

  it("caches nothing when interrupted", async () => {
    await condaThatRuns(`${install}; touch "${folder}/halfway"; sleep 600`);
    const stop = new AbortController();
    const installing = controlPlanePrograms({ signal: stop.signal });
    await expect.poll(() => existsSync(join(folder, "halfway"))).toBe(true);
    stop.abort();
    await expect(installing).rejects.toMatchObject({ code: "Aborted" });
    expect(await cacheEntries()).toEqual([]);
  });

  it.each(["latest", "1.34", "../1.34.3", "1.34.3 etcd"])(
    "refuses the version %j",
    async (text) => {
      await condaThatRuns(install);
      await expect(controlPlanePrograms({ kubernetesVersion: text })).rejects.toMatchObject({
        code: "InvalidInput",
      });
    },
  );
});

describe("installing from release downloads", () => {
  const sha256 = (content) => createHash("sha256").update(content).digest("hex");
  const etcd = `etcd-v3.5.21-linux-${process.arch === "x64" ? "amd64" : process.arch}`;

  async function installFromLocalSite(changes = {}) {
    await mkdir(join(folder, etcd));
    await writeFile(join(folder, etcd, "etcd"), "etcd itself", { mode: 0o755 });
    const archive = execFileSync("tar", ["-czf", "-", "-C", folder, etcd]);
    const files = {
      [`${etcd}.tar.gz`]: archive,
      SHA256SUMS: `${sha256("other")}  etcd-other.zip\n${sha256(archive)}  ${etcd}.tar.gz\n`,
    };
    for (const name of names.slice(1)) {
      files[name] = `${name} itself`;
      files[`${name}.sha256`] = sha256(files[name]);
    }
    const server = createServer((request, response) => {
      const content = { ...files, ...changes }[basename(request.url)];
      response.writeHead(content === undefined ? 404 : 200).end(content);
    }).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const site = `http://127.0.0.1:${server.address().port}`;
    return cachedPrograms("releases", fromReleases("1.34.3", {}, { kubernetes: site, etcd: site }));
  }

  it("installs executables whose checksums match", async () => {
    const programs = await installFromLocalSite();
    for (const name of names) {
      expect(await readFile(join(programs, name), "utf8")).toBe(`${name} itself`);
      expect(isExecutable(join(programs, name))).toBe(true);
    }
  });

  it.each([
    ["a changed program", { "kube-apiserver": "other" }, "kube-apiserver does not match"],
    ["a changed archive", { [`${etcd}.tar.gz`]: "other" }, "tar.gz does not match"],
    ["an unlisted archive", { SHA256SUMS: "" }, "tar.gz does not match"],
    ["a missing checksum", { "kube-apiserver.sha256": undefined }, "answered 404"],
  ])("refuses %s, and caches nothing", async (_, changes, message) => {
    await expect(installFromLocalSite(changes)).rejects.toThrow(message);
    expect(await cacheEntries()).toEqual([]);
  });
});

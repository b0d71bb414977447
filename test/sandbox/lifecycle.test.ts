import { execFileSync, spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { startSandbox } from "../../src/sandbox/index.js";
import { controlPlanePrograms } from "../../src/sandbox/programs.js";
import { kubectl } from "../support/programs.js";

afterEach(() => vi.unstubAllEnvs());

function processes() {
  const table = execFileSync("ps", ["-A", "-o", "pid=,ppid=,stat=,comm="], { encoding: "utf8" });
  const rows = table.split("\n").map((line) => line.trim().split(/\s+/));
  return rows
    .filter(([pid, , state]) => pid && !state.startsWith("Z"))
    .map(([pid, parent, , name]) => ({ pid: Number(pid), parent: Number(parent), name }));
}

describe("a sandbox", () => {
  it("keeps its data and its node through a restart, and leaves nothing when stopped", async () => {
    const sandbox = await startSandbox({ controllerManager: false, node: true });
    onTestFinished(() => sandbox.stop());
    await kubectl(sandbox, ["create", "serviceaccount", "default"]);

    await sandbox.stopApiServer();
    await expect(kubectl(sandbox, ["get", "--raw=/readyz"])).rejects.toThrow("refused");
    // Another sandbox would have to bind this to take the port meanwhile.
    const lock = createSocket("udp4").bind(Number(new URL(sandbox.server).port), "127.0.0.1");
    onTestFinished(() => void lock.close());
    await expect(once(lock, "listening")).rejects.toThrow("EADDRINUSE");
    await sandbox.startApiServer();
    await kubectl(sandbox, ["run", "web", "--image=web"]);
    await kubectl(sandbox, ["wait", "pod/web", "--for=condition=Ready", "--timeout=60s"]);

    await Promise.all([sandbox.stop(), sandbox[Symbol.asyncDispose]()]);
    expect(existsSync(dirname(sandbox.kubeconfig))).toBe(false);
    const children = processes().filter(({ parent }) => parent === process.pid);
    expect(children.filter(({ name }) => /etcd|kube/.test(name))).toEqual([]);
    await expect(sandbox.startApiServer()).rejects.toThrow("the sandbox is stopped");
  });

  it("ends, and removes its folder, when its parent is killed", async () => {
    const script = `
      import { startSandbox } from "./src/sandbox/index.ts";
      console.log((await startSandbox({ controllerManager: false })).kubeconfig);`;
    const parent = spawn(process.execPath, ["--import=tsx", "--input-type=module", "-e", script], {
      stdio: ["ignore", "pipe", "inherit"],
    });
    onTestFinished(() => void parent.kill());
    const folder = dirname(String(await once(parent.stdout, "data")));
    const children = processes().filter((each) => each.parent === parent.pid);
    expect(children.filter(({ name }) => /etcd|kube/.test(name))).toHaveLength(2);
    expect(existsSync(folder)).toBe(true);

    parent.kill("SIGKILL");
    const left = () => processes().filter(({ pid }) => children.some((child) => child.pid === pid));
    await expect.poll(left).toEqual([]);
    expect(existsSync(folder)).toBe(false);
  });
});

describe("a start that goes wrong", () => {
  /** Puts a script in place of the API server. Returns the folder in which sandboxes are made. */
  async function withApiServer(script) {
    const real = await controlPlanePrograms();
    const folder = await mkdtemp(join(tmpdir(), "keelson-programs-"));
    onTestFinished(() => rm(folder, { recursive: true }));
    for (const name of ["etcd", "kube-controller-manager"]) {
      await symlink(join(real, name), join(folder, name));
    }
    await writeFile(join(folder, "kube-apiserver"), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    await mkdir(join(folder, "tmp"));
    vi.stubEnv("KEELSON_SANDBOX_BIN", folder);
    vi.stubEnv("TMPDIR", join(folder, "tmp"));
    return join(folder, "tmp");
  }

  it("names the program, shows the end of its log, and cleans up", async () => {
    const sandboxes = await withApiServer("seq 100; echo out of luck >&2; exit 3");
    await expect(startSandbox()).rejects.toThrow(
      /^kube-apiserver exited with status 3 .*:(\n {2}\d+){9}\n {2}out of luck$/,
    );
    expect(await readdir(sandboxes)).toEqual([]);
  });

  it("tries another port when its own was taken meanwhile", async () => {
    await withApiServer(`
      if [ -e tried ]; then echo second try; exit 1; fi
      touch tried; echo "bind: address already in use"; exit 1`);
    await expect(startSandbox()).rejects.toThrow("second try");
  });

  it("gives up when its signal fires, and cleans up", async () => {
    const sandboxes = await withApiServer('touch "$0.started"; sleep 600');
    const stop = new AbortController();
    const starting = startSandbox({ signal: stop.signal });
    await expect.poll(() => existsSync(join(sandboxes, "../kube-apiserver.started"))).toBe(true);
    stop.abort();
    await expect(starting).rejects.toMatchObject({ code: "Aborted" });
    expect(await readdir(sandboxes)).toEqual([]);
  });
});

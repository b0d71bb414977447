// Starts etcd, kube-apiserver and kube-controller-manager, and waits until each is ready.
import { randomInt } from "node:crypto";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { join } from "node:path";
import { sleep } from "../async/timers.js";
import { messageOf } from "../objects/errors.js";
import { bareRequest, type Access } from "./bare-request.js";
import { kubeconfigText, type SandboxCredentials, type User } from "./credentials.js";
import { apiServerFlags, controllerManagerFlags, etcdFlags, etcdSocket } from "./flags.js";
import type { Program, Workspace } from "./workspace.js";

const startLimitSeconds = 100;

type Check = () => boolean | Promise<boolean>;

export class ControlPlane {
  #port = 0;
  #apiServer?: Program;

  constructor(
    private readonly workspace: Workspace,
    private readonly programs: string,
    private readonly credentials: SandboxCredentials,
    private readonly extraApiServerFlags: readonly string[] = [],
  ) {}

  accessFor(user: User): Access {
    const { authority, tokens } = this.credentials;
    return { server: `https://127.0.0.1:${this.#port}`, authority, token: tokens[user] };
  }

  async writeKubeconfig(file: string, user: User, name?: string): Promise<string> {
    const path = this.workspace.path(file);
    await writeFile(path, kubeconfigText(this.accessFor(user), name), { mode: 0o600 });
    return path;
  }

  async start(signal?: AbortSignal): Promise<void> {
    const etcd = this.#run("etcd", etcdFlags);
    await untilReady(etcd, () => existsSync(this.workspace.path(etcdSocket)), signal);
    for (let attempt = 1; ; attempt++) {
      try {
        this.#port = await reservePort(etcd.ended);
        return await this.startApiServer(signal);
      } catch (error) {
        // The port was taken, perhaps just before kube-apiserver bound it.
        if (attempt === 10 || !/EADDRINUSE|already in use/.test(messageOf(error))) throw error;
      }
    }
  }

  async startApiServer(signal?: AbortSignal): Promise<void> {
    const flags = [...apiServerFlags(this.#port), ...this.extraApiServerFlags];
    const apiServer = (this.#apiServer ??= this.#run("kube-apiserver", flags));
    try {
      await untilReady(apiServer, this.#serves("/readyz"), signal);
      // kube-apiserver creates the built-in Namespaces in the background.
      await untilReady(apiServer, this.#serves("/api/v1/namespaces/default"), signal);
    } catch (error) {
      await this.stopApiServer();
      throw error;
    }
  }

  async stopApiServer(): Promise<void> {
    await this.#apiServer?.kill();
    this.#apiServer = undefined;
  }

  async startControllers(signal?: AbortSignal): Promise<void> {
    await this.writeKubeconfig("controllers.kubeconfig", "controllers");
    const manager = this.#run("kube-controller-manager", controllerManagerFlags);
    // No Pod is admitted until a controller has created this ServiceAccount.
    const account = "/api/v1/namespaces/default/serviceaccounts/default";
    await untilReady(manager, this.#serves(account), signal);
  }

  #run(name: string, flags: readonly string[]): Program {
    // Proxy settings and ETCD_* variables would change what the programs do.
    const { PATH, GOGC, GOMAXPROCS } = process.env;
    const env = { PATH, GOGC, GOMAXPROCS, ETCD_UNSUPPORTED_ARCH: process.arch };
    return this.workspace.run(join(this.programs, name), flags, env);
  }

  #serves(path: string): Check {
    return async () => (await bareRequest(this.accessFor("admin"), "GET", path)) === 200;
  }
}

async function untilReady(program: Program, ready: Check, signal?: AbortSignal): Promise<void> {
  const deadline = performance.now() + startLimitSeconds * 1000;
  while (!(await ready())) {
    const end = await Promise.race([program.ended, sleep(40, signal)]);
    if (end) throw await program.failure(`${end.how} while the sandbox was starting`);
    if (performance.now() > deadline) {
      throw await program.failure(`was not ready after ${startLimitSeconds}s`);
    }
  }
}

/** The port is below the ephemeral range, so no client takes it during a restart. */
async function reservePort(until: Promise<unknown>): Promise<number> {
  const port = randomInt(20_000, 30_000);
  // Nor does another sandbox, as each first binds the same port for UDP.
  const lock = createSocket("udp4");
  void until.then(() => lock.close());
  await once(lock.bind(port, "127.0.0.1"), "listening");
  const probe = createServer().listen(port, "127.0.0.1", () => probe.close());
  return once(probe, "close").then(() => port);
}

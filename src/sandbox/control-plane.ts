import { randomInt } from "node:crypto";
import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { join } from "node:path";
import { sleep } from "../async/timers.js";
import { messageOf } from "../objects/errors.js";
import { bareRequest, type Access } from "./bare-request.js";
import { kubeconfigText, type Credentials, type User } from "./credentials.js";
import { apiServerFlags, controllerManagerFlags, etcdFlags, etcdSocket } from "./flags.js";
import type { Program, Workspace } from "./workspace.js";

const startLimitSeconds = 100;

/** Starts etcd, kube-apiserver and kube-controller-manager, and knows when each works. */
export class ControlPlane {
  #port = 0;
  #apiServer: Program | undefined;

  constructor(
    private readonly workspace: Workspace,
    private readonly programs: string,
    private readonly credentials: Credentials,
    private readonly extraApiServerFlags: readonly string[] = [],
  ) {}

  accessFor(user: User): Access {
    const { authority, tokens } = this.credentials;
    return { server: `https://127.0.0.1:${this.#port}`, authority, token: tokens[user] };
  }

  /** Starts etcd and the API server. */
  async start(signal?: AbortSignal): Promise<void> {
    const etcd = this.#run("etcd", etcdFlags);
    await untilWorking(etcd, () => existsSync(this.workspace.path(etcdSocket)), signal);
    for (let attempt = 1; ; attempt++) {
      this.#port = await freePort();
      try {
        return await this.startApiServer(signal);
      } catch (error) {
        // Another process can take the port before the server binds it.
        if (attempt === 5 || !messageOf(error).includes("address already in use")) throw error;
      }
    }
  }

  async startApiServer(signal?: AbortSignal): Promise<void> {
    const flags = [...apiServerFlags(this.#port), ...this.extraApiServerFlags];
    const apiServer = (this.#apiServer ??= this.#run("kube-apiserver", flags));
    try {
      await untilWorking(apiServer, () => this.#serves("/readyz"), signal);
      // The server makes its own namespaces in the background.
      await untilWorking(apiServer, () => this.#serves("/api/v1/namespaces/default"), signal);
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
    const kubeconfig = kubeconfigText(this.accessFor("controllers"));
    await writeFile(this.workspace.path("controllers.kubeconfig"), kubeconfig, { mode: 0o600 });
    const manager = this.#run("kube-controller-manager", controllerManagerFlags);
    // No Pod is admitted until a controller has made this account.
    const account = "/api/v1/namespaces/default/serviceaccounts/default";
    await untilWorking(manager, () => this.#serves(account), signal);
  }

  #run(name: string, flags: readonly string[]): Program {
    // Proxy settings and ETCD_* variables would change what the programs do.
    const env = { PATH: process.env.PATH, ETCD_UNSUPPORTED_ARCH: process.arch };
    return this.workspace.run(join(this.programs, name), flags, env);
  }

  async #serves(path: string): Promise<boolean> {
    return (await bareRequest(this.accessFor("admin"), "GET", path)) === 200;
  }
}

async function untilWorking(
  program: Program,
  works: () => boolean | Promise<boolean>,
  signal: AbortSignal | undefined,
): Promise<void> {
  const deadline = performance.now() + startLimitSeconds * 1000;
  while (!(await works())) {
    const end = await Promise.race([program.ended, sleep(40, signal)]);
    if (end) throw await program.failure(`${end.how} while the sandbox was starting`);
    if (performance.now() > deadline) {
      throw await program.failure(`was not ready after ${startLimitSeconds}s`);
    }
  }
}

/** Below the range for outgoing connections, so that none takes it while the server is stopped. */
async function freePort(): Promise<number> {
  const port = randomInt(20_000, 30_000);
  const taken = await new Promise<boolean>((resolve) => {
    const probe = createServer()
      .on("error", (error: NodeJS.ErrnoException) => resolve(error.code === "EADDRINUSE"))
      .listen(port, "127.0.0.1", () => probe.close(() => resolve(false)));
  });
  return taken ? freePort() : port;
}

// Starts a local Kubernetes control plane.

import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { invalidInput, KeelsonError, messageOf, throwIfAborted } from "../objects/errors.js";
import { ControlPlane } from "./control-plane.js";
import { createCredentials } from "./credentials.js";
import { controlPlanePrograms } from "./programs.js";
import { SimulatedNode } from "./simulated-node.js";
import { Workspace } from "./workspace.js";

/** What {@link startSandbox} starts. */
export interface SandboxOptions {
  /** Names its kubeconfig's context, cluster and user, so that several merge. Default: `sandbox`. */
  name?: string;
  /** Whether to run kube-controller-manager. Default: true. */
  controllerManager?: boolean;
  /** Whether to simulate a node for Pods to run on. Default: the same as `controllerManager`. */
  node?: boolean;
  /**
   * The release to run. Default: `KEELSON_SANDBOX_VERSION`, else 1.34.3. It has no effect when
   * `KEELSON_SANDBOX_BIN` supplies the programs.
   */
  kubernetesVersion?: string;
  /** Called at each step of installing and starting. */
  onProgress?: (message: string) => void;
  /** Aborts the start. A sandbox that has started keeps running. */
  signal?: AbortSignal;
  /** @internal */
  apiServerFlags?: readonly string[];
}

/** A local Kubernetes control plane. Like any server, it keeps the process alive until stopped. */
export interface Sandbox extends AsyncDisposable {
  /** The path of an administrator's kubeconfig: inline credentials, and one context. */
  readonly kubeconfig: string;
  /** The URL of the API server, on loopback. */
  readonly server: string;
  /** Ends every program and removes all data. It is safe to call more than once. */
  stop(): Promise<void>;
  /** Kills the API server, as a crash would. Its data stays. */
  stopApiServer(): Promise<void>;
  /** Starts the API server again, on the same port with the same data, and waits until it is ready. */
  startApiServer(options?: { signal?: AbortSignal }): Promise<void>;
}

/**
 * Starts a real etcd, kube-apiserver and kube-controller-manager, with a simulated node on which no
 * container runs. The first call installs them into the user's cache folder. Any number of
 * sandboxes can run at once, and none outlives this process.
 *
 * @example
 * ```ts
 * await using sandbox = await startSandbox();
 * const cluster = await connect({ kubeconfig: sandbox.kubeconfig });
 * ```
 */
export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  throwIfAborted(options.signal);
  const programs = await controlPlanePrograms(options);
  let workspace: Workspace | undefined;
  try {
    workspace = await Workspace.create(resolve(tmpdir(), "keelson-sandbox-"));
    return await startIn(workspace, programs, options);
  } catch (cause) {
    await workspace?.close();
    if (cause instanceof KeelsonError) throw cause;
    const message = `cannot start a sandbox in ${tmpdir()}: ${messageOf(cause)}`;
    throw new KeelsonError("Unavailable", message, { cause });
  }
}

async function startIn(
  workspace: Workspace,
  programs: string,
  options: SandboxOptions,
): Promise<Sandbox> {
  const { controllerManager = true, node = controllerManager, onProgress, signal } = options;
  const credentials = await createCredentials(workspace);
  const plane = new ControlPlane(workspace, programs, credentials, options.apiServerFlags);
  onProgress?.("Starting etcd and kube-apiserver");
  await plane.start(signal);
  const kubeconfig = await plane.writeKubeconfig("kubeconfig", "admin", options.name);

  if (controllerManager) {
    onProgress?.("Starting kube-controller-manager");
    await plane.startControllers(signal);
  }
  const simulated = node ? new SimulatedNode(plane.accessFor("node")) : undefined;
  await simulated?.start(signal);

  let stopped: Promise<void> | undefined;
  const stop = (): Promise<void> =>
    (stopped ??= Promise.resolve(simulated?.stop()).finally(() => workspace.close()));
  return {
    kubeconfig,
    server: plane.accessFor("admin").server,
    stop,
    stopApiServer: () => plane.stopApiServer(),
    async startApiServer(options) {
      if (stopped) throw invalidInput("the sandbox is stopped; start a new one");
      await plane.startApiServer(options?.signal);
    },
    [Symbol.asyncDispose]: stop,
  };
}

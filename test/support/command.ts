import { spawn } from "node:child_process";
import { devNull } from "node:os";
import { inject } from "vitest";

export interface CommandOptions {
  /** Becomes KUBECONFIG. Without it the command sees an empty one, never the user's own. */
  kubeconfig?: string;
  input?: string | Uint8Array;
  env?: NodeJS.ProcessEnv;
  cwd?: string;
}

/** The path of the bundled command, for `node` to run. */
export function commandPath(): string {
  const { path, failure } = inject("command");
  if (failure) throw new Error(`the command could not be bundled: ${failure}`);
  return path;
}

/** Starts the real command. */
export function spawnKeelson(args: string[], options?: CommandOptions) {
  return spawnNode([commandPath(), ...args], options);
}

/** Starts Node, and collects what it prints. */
export function spawnNode(args: string[], { kubeconfig, input, env, cwd }: CommandOptions = {}) {
  const child = spawn(process.execPath, args, {
    cwd,
    env: {
      ...process.env,
      KUBECONFIG: kubeconfig ?? devNull,
      KUBERNETES_SERVICE_HOST: undefined,
      FORCE_COLOR: undefined,
      // No test's server has these authorities, and Node would parse them all at each start.
      NODE_EXTRA_CA_CERTS: undefined,
      ...env,
    },
  });
  let stdout = "";
  let stderr = "";
  child.stdout.setEncoding("utf8").on("data", (text) => (stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (stderr += text));
  // If the command ends without reading its input, its exit status tells why.
  child.stdin.on("error", () => {}).end(input);
  const exited = new Promise<{
    code: number | null;
    signal: NodeJS.Signals | null;
    stdout: string;
    stderr: string;
  }>((resolve, reject) => {
    child.on("error", reject);
    child.on("close", (code, signal) => resolve({ code, signal, stdout, stderr }));
  });
  return { process: child, stdout: () => stdout, stderr: () => stderr, exited };
}

/** Runs the real command to its end. */
export async function keelson(args: string[], options?: CommandOptions) {
  const { code, stdout, stderr } = await spawnKeelson(args, options).exited;
  return { code, stdout, stderr };
}

/** What the docs show of a run: its revision and its results, but no progress. */
export function transcriptOf({ stdout, stderr }: { stdout: string; stderr: string }): string {
  return [...(stderr.match(/^Revision .*\n/gm) ?? []), stdout].join("");
}

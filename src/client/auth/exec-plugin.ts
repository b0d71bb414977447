// Runs a kubeconfig's exec credential plugin (client.authentication.k8s.io).
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { setImmediate } from "node:timers/promises";
import { onInterruption } from "../../async/interruption.js";
import { formatDuration } from "../../objects/duration.js";
import { KeelsonError, messageOf } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { tryParseJson } from "../../objects/json.js";
import { printable } from "../../objects/printable.js";
import { formatSize, MiB } from "../../objects/size.js";
import { configError, type Credential, type ExecPlugin } from "../config/connection-config.js";
import { bearer } from "../http/headers.js";
import type { Timing } from "../http/timing.js";
import type { LoginListener } from "./login-event.js";

export interface PluginRun {
  timing: Pick<Timing, "exec" | "prompted">;
  onLogin?: LoginListener;
  signal: AbortSignal;
}

const largestOutput = MiB;

export function isInteractive({ interactiveMode }: ExecPlugin): boolean {
  return interactiveMode !== "Never" && process.stdin.isTTY === true;
}

export async function runExecPlugin(plugin: ExecPlugin, run: PluginRun): Promise<Credential> {
  const { command } = plugin;
  const interactive = isInteractive(plugin);
  if (plugin.interactiveMode === "Always" && !interactive) {
    throw failure(plugin, "needs a terminal, and standard input is not one");
  }
  run.onLogin?.({ type: "start", command, interactive });
  try {
    return credentialOf(plugin, await outputOf(plugin, interactive, run));
  } catch (error) {
    if (error instanceof KeelsonError) throw error;
    const { code } = error as NodeJS.ErrnoException;
    if (code !== "ENOENT") throw failure(plugin, `could not be run (${code ?? messageOf(error)})`);
    throw failure(plugin, `was not found. ${printable(plugin.installHint ?? "Install it.")}`);
  } finally {
    run.onLogin?.({ type: "end", command, interactive });
  }
}

function outputOf(
  plugin: ExecPlugin,
  interactive: boolean,
  { timing, onLogin, signal }: PluginRun,
): Promise<string> {
  const { apiVersion, command, args, env, cluster } = plugin;
  const info = { apiVersion, kind: "ExecCredential", spec: { interactive, cluster } };
  // In a process group of its own, it cannot open the terminal, and what it starts can be ended.
  const detached = plugin.untrusted && process.platform !== "win32";
  const child = spawn(command, args, {
    detached,
    env: { ...process.env, ...env, KUBERNETES_EXEC_INFO: JSON.stringify(info) },
    stdio: interactive ? ["inherit", "pipe", "inherit"] : ["ignore", "pipe", "pipe"],
  });
  let timer: NodeJS.Timeout | undefined;
  return new Promise<string>((resolve, reject) => {
    let output = "";
    let stderr = "";
    const fail = (problem: string, retryable = false): void => {
      const detail = stderr.trim() && `: ${printable(stderr)}`;
      reject(failure(plugin, problem + detail, retryable));
    };
    const allow = (time: number): void => {
      clearTimeout(timer);
      timer = setTimeout(fail, time, `did not finish in ${formatDuration(time)}`, true);
    };
    if (!interactive) allow(timing.exec);
    onInterruption([signal], reject);
    child.stdout?.setEncoding("utf8").on("data", (text: string) => {
      output += text;
      if (output.length > largestOutput) fail(`printed more than ${formatSize(largestOutput)}`);
    });
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      // With no terminal to read from, a plugin may still ask its user to open a login page.
      if (onLogin && stderr === "") allow(timing.prompted);
      stderr = (stderr + text).slice(-500);
      onLogin?.({ type: "stderr", command, text });
    });
    endOf(child).then(() => {
      if (child.exitCode === 0) resolve(output);
      else fail(`failed with ${child.signalCode ?? `status ${child.exitCode}`}`, true);
    }, reject);
  }).finally(() => {
    clearTimeout(timer);
    if (detached) killGroup(child);
    else child.kill("SIGKILL");
    child.stdout?.destroy();
    child.stderr?.destroy();
  });
}

function killGroup({ pid }: ChildProcess): void {
  try {
    if (pid) process.kill(-pid, "SIGKILL");
  } catch {
    // Nothing of it is left.
  }
}

/** Does not wait for stderr to close: a browser that the plugin started may keep it open. */
async function endOf(child: ChildProcess): Promise<void> {
  await Promise.all([once(child, "exit"), child.stdout && once(child.stdout, "close")]);
  await setImmediate();
}

function credentialOf(plugin: ExecPlugin, output: string): Credential {
  const answer = tryParseJson(output);
  if (answer === undefined) throw failure(plugin, "printed something other than JSON");
  const { apiVersion } = plugin;
  const isCredential = fieldAt(answer, "kind") === "ExecCredential";
  if (!isCredential || fieldAt(answer, "apiVersion") !== apiVersion) {
    throw failure(plugin, `did not print an ExecCredential of ${apiVersion}`);
  }
  const text = (name: string): string | undefined => {
    const value = fieldAt(answer, "status", name) ?? "";
    if (typeof value !== "string") throw failure(plugin, `printed a ${name} that is not text`);
    return value || undefined;
  };
  const token = text("token");
  const certificate = text("clientCertificateData");
  const key = text("clientKeyData");
  const expiry = text("expirationTimestamp");
  const expires = expiry === undefined ? Infinity : Date.parse(expiry);
  if (!certificate !== !key || (!token && !certificate)) {
    throw failure(plugin, "printed neither a token nor a certificate with its key");
  }
  if (Number.isNaN(expires)) throw failure(plugin, "printed an unreadable expirationTimestamp");
  const authorization = token && bearer(token, `the exec plugin ${plugin.command}`);
  return { authorization, certificate, key, expires };
}

function failure({ command }: ExecPlugin, problem: string, retryable = false): KeelsonError {
  return configError(`the exec plugin ${command} ${problem}`, { retryable });
}

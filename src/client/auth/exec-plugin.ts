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

const largestOutput = MiB;

export async function runExecPlugin(
  plugin: ExecPlugin,
  deadline: number,
  signal: AbortSignal,
): Promise<Credential> {
  const interactive = plugin.interactiveMode !== "Never" && process.stdin.isTTY === true;
  if (plugin.interactiveMode === "Always" && !interactive) {
    throw failure(plugin, "needs a terminal, and standard input is not one");
  }
  try {
    return credentialOf(plugin, await outputOf(plugin, interactive, deadline, signal));
  } catch (error) {
    if (error instanceof KeelsonError) throw error;
    const { code } = error as NodeJS.ErrnoException;
    if (code !== "ENOENT") throw failure(plugin, `could not be run (${code ?? messageOf(error)})`);
    throw failure(plugin, `was not found. ${printable(plugin.installHint ?? "Install it.")}`);
  }
}

function outputOf(
  plugin: ExecPlugin,
  interactive: boolean,
  deadline: number,
  signal: AbortSignal,
): Promise<string> {
  const { apiVersion, command, args, env, cluster } = plugin;
  const info = { apiVersion, kind: "ExecCredential", spec: { interactive, cluster } };
  const child = spawn(command, args, {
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
    if (!interactive) {
      timer = setTimeout(fail, deadline, `did not finish in ${formatDuration(deadline)}`, true);
    }
    onInterruption([signal], reject);
    child.stdout?.setEncoding("utf8").on("data", (text: string) => {
      output += text;
      if (output.length > largestOutput) fail(`printed more than ${formatSize(largestOutput)}`);
    });
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      stderr = (stderr + text).slice(-500);
      // With standard input piped, a plugin may still ask its user to open a login page.
      if (process.stderr.isTTY) process.stderr.write(text);
    });
    endOf(child).then(() => {
      if (child.exitCode === 0) resolve(output);
      else fail(`failed with ${child.signalCode ?? `status ${child.exitCode}`}`, true);
    }, reject);
  }).finally(() => {
    clearTimeout(timer);
    child.kill("SIGKILL");
    child.stdout?.destroy();
    child.stderr?.destroy();
  });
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

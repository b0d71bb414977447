// Runs a command in a root folder, with mount and PID namespaces of its own. Its mounts are seen
// nowhere else and end with it, so a root can be removed like any folder.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const devices = ["null", "zero", "full", "random", "urandom", "tty"];
const machineFiles = ["/etc/hosts", "/etc/resolv.conf"];
const unprivileged = ["--inh-caps=-all", "--bounding-set=-all", "--no-new-privs"];

const running = new Set();
const quote = (word) => `'${word.replaceAll("'", `'\\''`)}'`;

/** Where a path of the root is. Its links, such as /var/run, would otherwise lead to the machine's. */
export function inside(root, path) {
  const args = [root, "realpath", "--canonicalize-missing", "--", path];
  return join(root, execFileSync("chroot", args, { encoding: "utf8" }).trim());
}

/**
 * `command` becomes PID 1, with `env` as its whole environment. `user` is `UID:GID`. A mount is
 * `{ path, size }` for a tmpfs, or `{ path, from }` for a file or folder that can only be read.
 * `confined` makes the root read-only, and takes all capabilities and the ways to gain any.
 */
export function startContainer({ root, user, workdir, env }, command, options = {}) {
  const { mounts = [], confined = false } = options;
  const [uid, gid] = user.split(":");
  const all = [...machineFiles.map((path) => ({ path, from: path })), ...mounts];
  const steps = [
    ["mount", "--bind", root, root],
    ["mount", "-t", "proc", "proc", join(root, "proc")],
    ...deviceSteps(join(root, "dev")),
    ...all.map((mount) => mountStep(root, mount)),
    ...(confined ? [["mount", "-o", "remount,bind,ro", root]] : []),
    [
      ...["exec", "chroot", root, "setpriv", `--reuid=${uid}`, `--regid=${gid}`, "--clear-groups"],
      ...(confined ? unprivileged : []),
      ...["env", "--ignore-environment", `--chdir=${workdir}`],
      ...Object.entries(env).map(([name, value]) => `${name}=${value}`),
      ...command,
    ],
  ];
  const script = steps.map((words) => words.map(quote).join(" ")).join(" &&\n");
  const child = spawn("unshare", ["--mount", "--pid", "--fork", "sh", "-c", script], {
    stdio: ["ignore", "pipe", "pipe"],
  });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].on("data", (it) => (output[name] += it));
  const container = {
    output,
    /** What the machine calls the container's PID 1. */
    pid: () => Number(readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, "utf8")),
    ended: once(child, "close").then(([code, signal]) => {
      running.delete(container);
      return code ?? signal;
    }),
  };
  running.add(container);
  return container;
}

/** Resolves with the command's output, if it succeeds. */
export async function runContainer(image, command, options) {
  const { output, ended } = startContainer(image, command, options);
  const status = await ended;
  if (status === 0) return output.stdout;
  throw new Error(`${command.join(" ")} ended with ${status}:\n${output.stdout}${output.stderr}`);
}

/** The end of a PID 1 ends all its namespace. */
export async function killContainers() {
  for (const { pid, ended } of running) {
    const first = pid();
    if (first) process.kill(first, "SIGKILL");
    await ended;
  }
}

function deviceSteps(dev) {
  return [
    ["mount", "-t", "tmpfs", "-o", "mode=755", "tmpfs", dev],
    ["cp", "--archive", ...devices.map((name) => `/dev/${name}`), dev],
    ["ln", "-s", "/proc/self/fd", join(dev, "fd")],
    ["mount", "-o", "remount,bind,ro", dev],
  ];
}

/** Makes the mount point, as a container runtime does. */
function mountStep(root, { path, from, size }) {
  const point = inside(root, path);
  const isFile = from && statSync(from).isFile();
  mkdirSync(isFile ? dirname(point) : point, { recursive: true });
  if (isFile && !existsSync(point)) writeFileSync(point, "");
  return from
    ? ["mount", "-o", "bind,ro", from, point]
    : ["mount", "-t", "tmpfs", "-o", `size=${size},mode=777`, "tmpfs", point];
}

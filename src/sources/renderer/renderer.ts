// Runs helm or kustomize in a private folder, with no environment, and within the limits.
import { spawn } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import type { Readable } from "node:stream";
import { onInterruption } from "../../async/interruption.js";
import { Reaper } from "../../async/reaper.js";
import { formatDuration } from "../../objects/duration.js";
import { invalidInput, KeelsonError, messageOf, throwIfAborted } from "../../objects/errors.js";
import { formatSize } from "../../objects/size.js";
import { renderBudget, renderLimits, type RenderLimits } from "./limits.js";
import { Turns } from "./turns.js";

export interface RendererOptions {
  /** What messages say is being rendered. */
  subject: string;
  /** What to do if it takes too long. */
  advice: string;
  signal: AbortSignal;
  tenant?: string;
  limits: RenderLimits;
  /** Whether the program is waiting for a cluster, and so is not to blame at the deadline. */
  isWaiting?: () => boolean;
}

export interface Renderer {
  /** The programs' working folder and home. Only this user can read it. */
  folder: string;
  /** Also fires at the deadline. */
  signal: AbortSignal;
  /** Rejects if the program is stopped, crashes, or cannot be started. */
  run(program: string, args: string[], options?: RunOptions): Promise<Output>;
}

interface RunOptions {
  env?: Record<string, string>;
  input?: string;
}

export interface Output {
  succeeded: boolean;
  stdout: Buffer;
  stderr: string;
}

const turns = new Turns(renderBudget / renderLimits.memory);

/** How helm, kustomize and kubectl report an error. */
const ownError = /^[Ee]rror: |\berr="/m;
/** How Go's runtime and the C library report that an allocation was refused. */
const outOfMemory =
  /^(fatal error: .*(out of memory|cannot allocate memory)|runtime\/cgo: pthread_create failed)/m;

/** Waits for the tenant's turn, and then gives `work` a folder that is removed when it ends. */
export function withRenderer<T>(
  options: RendererOptions,
  work: (renderer: Renderer) => Promise<T>,
): Promise<T> {
  return turns.take(options.tenant, options.signal, async () => {
    const folder = await privateFolder();
    const reaper = new Reaper(folder);
    const end = new AbortController();
    const { signal } = end;
    const stopListening = onInterruption([options.signal], (error) => end.abort(error));
    const deadline = setTimeout(() => end.abort(tooSlow(options)), options.limits.time);
    try {
      const place = { ...options, signal, folder, reaper };
      return await work({ folder, signal, run: (...call) => run(place, ...call) });
    } finally {
      clearTimeout(deadline);
      stopListening();
      end.abort();
      await reaper.close();
      await rm(folder, { recursive: true, force: true });
    }
  });
}

async function privateFolder(): Promise<string> {
  try {
    return await mkdtemp(join(resolve(tmpdir()), "keelson-render-"));
  } catch (cause) {
    const message = `cannot make a temporary folder: ${messageOf(cause)}; set TMPDIR to a folder that you can write to`;
    throw new KeelsonError("InvalidConfig", message, { cause });
  }
}

async function run(
  place: RendererOptions & { folder: string; reaper: Reaper },
  program: string,
  args: string[],
  { env, input }: RunOptions = {},
): Promise<Output> {
  const { subject, signal, limits, folder, reaper } = place;
  throwIfAborted(signal);
  const [command = program, ...all] = [...memoryLimiter(limits.memory), program, ...args];
  const child = spawn(command, all, {
    cwd: folder,
    env: { HOME: folder, TMPDIR: folder, ...goSettings(limits.memory), ...env },
    // The reaper kills a process group.
    detached: process.platform !== "win32",
  });
  reaper.watch([child.pid]);

  let stopped: KeelsonError | undefined;
  const stop = (error: KeelsonError): void => {
    stopped ??= error;
    child.kill("SIGKILL");
    // A wrapper's own children would keep these open.
    child.stdout.destroy();
    child.stderr.destroy();
  };
  const past = (what: string, limit: number): KeelsonError =>
    invalidInput(`${subject}: ${basename(program)} ${what} the limit of ${formatSize(limit)}`);
  const stdout = collect(child.stdout, limits.output, () =>
    stop(past("gave more output than", limits.output)),
  );
  const stderr = collect(child.stderr, limits.messages, () =>
    stop(past("printed more messages than", limits.messages)),
  );
  child.on("error", (cause) =>
    stop(new KeelsonError("InvalidConfig", `cannot start ${program}: ${cause.message}`, { cause })),
  );
  // If the program ends without reading its input, its status tells why.
  child.stdin.on("error", () => {}).end(input);
  const stopListening = onInterruption([signal], stop);
  await new Promise((resolve) => child.once("close", resolve));
  stopListening();
  if (stopped) throw stopped;
  reaper.watch([]);

  const messages = Buffer.concat(stderr).toString();
  const { exitCode, signalCode } = child;
  if (exitCode === 0 || (exitCode === 1 && ownError.test(messages))) {
    return { succeeded: exitCode === 0, stdout: Buffer.concat(stdout), stderr: messages };
  }
  if (outOfMemory.test(messages)) throw past("needed more memory than", limits.memory);
  throw crash(`${subject}: ${program}`, signalCode ?? `status ${exitCode}`, messages);
}

/** `messages` are not shown, since a crash may print any value. */
function crash(who: string, how: string, messages: string): KeelsonError {
  if (/^(fatal error|panic): /m.test(messages)) {
    return invalidInput(`${who} crashed; look for a template or a value that contains itself`);
  }
  if (how === "SIGKILL")
    return new KeelsonError("Unavailable", `${who} was killed; is memory short?`);
  return new KeelsonError(
    "InvalidConfig",
    `${who} ended with ${how}. It is run with an empty environment; if it is a wrapper or a version manager's shim, put the real program first on PATH`,
  );
}

/** Only Linux counts mapped memory as data. A core dump would hold the values. */
function memoryLimiter(bytes: number): string[] {
  if (process.platform !== "linux") return [];
  // This fails only where the limit is lower already.
  return ["/bin/sh", "-c", `ulimit -c 0; ulimit -d ${bytes / 1024} 2>&-; exec "$@"`, "sh"];
}

/**
 * Go collects garbage seldom, until it nears the limit. Each thread's stack counts against the limit,
 * so a machine with many cores must not start one for each.
 */
function goSettings(memory: number): Record<string, string> {
  return { GOGC: "400", GOMEMLIMIT: String(memory / 2), GOMAXPROCS: "2" };
}

function collect(stream: Readable, limit: number, onPast: () => void): Buffer[] {
  const chunks: Buffer[] = [];
  let size = 0;
  stream.on("data", (chunk: Buffer) => {
    if ((size += chunk.length) > limit) onPast();
    else chunks.push(chunk);
  });
  return chunks;
}

function tooSlow({ subject, advice, limits, isWaiting }: RendererOptions): KeelsonError {
  const problem = `${subject}: rendering took longer than the limit of ${formatDuration(limits.time)}`;
  return isWaiting?.()
    ? new KeelsonError("Unavailable", `${problem}, while waiting for the cluster`)
    : invalidInput(`${problem}; ${advice}`);
}

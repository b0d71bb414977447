// Runs programs in a private folder, within limits. Neither outlives the work, or this process.
import { spawn } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import type { Readable } from "node:stream";
import { onInterruption } from "../../async/interruption.js";
import { Reaper } from "../../async/reaper.js";
import { invalidInput, KeelsonError, messageOf, throwIfAborted } from "../../objects/errors.js";
import { formatSize } from "../../objects/size.js";

interface PrivateFolderOptions {
  /** What messages say is being worked on. */
  subject: string;
  signal: AbortSignal;
  /** Milliseconds for all the work, and the error once they have passed. */
  deadline?: { time: number; error(): KeelsonError };
}

interface PrivateFolder {
  /** Only this user can read it. */
  folder: string;
  /** Also fires at the deadline. */
  signal: AbortSignal;
  /** One program at a time. Rejects if it is stopped, or cannot be started. */
  run(program: string, args: string[], options: ProgramOptions): Promise<Ended>;
}

export interface ProgramOptions {
  /** The program's whole environment, besides HOME and TMPDIR, which name the folder. */
  env?: Record<string, string | undefined>;
  /** Run it as the user would, for their logins: with their environment, folder and terminal. */
  asUser?: boolean;
  input?: string | Uint8Array;
  limits: ProgramLimits;
}

/** In bytes. */
interface ProgramLimits {
  /** Of standard output. */
  output: number;
  /** Of standard error. */
  messages: number;
  /** What each process may allocate. Only Linux enforces it. */
  memory?: number;
  /** Of each file that is written. The process that passes it is ended by SIGXFSZ. */
  fileSize?: number;
}

export interface Ended {
  /** The exit status, or the signal that ended the program. */
  status: number | NodeJS.Signals;
  stdout: Buffer;
  stderr: string;
}

/** Gives `work` a folder that is removed when it ends. */
export async function withPrivateFolder<T>(
  options: PrivateFolderOptions,
  work: (place: PrivateFolder) => Promise<T>,
): Promise<T> {
  const { subject, deadline } = options;
  // In one turn, so that no exit comes between the two.
  const folder = makeFolder();
  const reaper = new Reaper(folder);
  const end = new AbortController();
  const { signal } = end;
  const stopListening = onInterruption([options.signal], (error) => end.abort(error));
  const timer = deadline && setTimeout(() => end.abort(deadline.error()), deadline.time);
  try {
    const place = { subject, signal, folder, reaper };
    return await work({ folder, signal, run: (...call) => run(place, ...call) });
  } finally {
    clearTimeout(timer);
    stopListening();
    end.abort();
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
    await reaper.close();
  }
}

function makeFolder(): string {
  try {
    return mkdtempSync(join(resolve(tmpdir()), "keelson-render-"));
  } catch (cause) {
    const message = `cannot make a temporary folder: ${messageOf(cause)}; set TMPDIR to a folder that you can write to`;
    throw new KeelsonError("InvalidConfig", message, { cause });
  }
}

async function run(
  { subject, signal, folder, reaper }: PrivateFolderOptions & { folder: string; reaper: Reaper },
  program: string,
  args: string[],
  { env, asUser, input, limits }: ProgramOptions,
): Promise<Ended> {
  throwIfAborted(signal);
  const [command = program, ...all] = [...limiterFor(limits), program, ...args];
  // A process group can be killed whole, but has no terminal to ask for a password on.
  const detached = !asUser && process.platform !== "win32";
  const child = spawn(command, all, {
    cwd: asUser ? undefined : folder,
    env: { ...(asUser ? process.env : { HOME: folder, TMPDIR: folder }), ...env },
    detached,
  });
  if (detached) reaper.watch([child.pid]);

  let stopped: KeelsonError | undefined;
  const stop = (error: KeelsonError): void => {
    stopped ??= error;
    try {
      if (child.pid) process.kill(detached ? -child.pid : child.pid, "SIGKILL");
    } catch {
      // It has just ended.
    }
    // A wrapper's own children would keep these open.
    child.stdout.destroy();
    child.stderr.destroy();
  };
  const past = (what: string, limit: number) => (): void =>
    stop(
      invalidInput(`${subject}: ${basename(program)} ${what} the limit of ${formatSize(limit)}`),
    );
  const { output, messages } = limits;
  const stdout = collect(child.stdout, output, past("gave more output than", output));
  const stderr = collect(child.stderr, messages, past("printed more messages than", messages));
  child.on("error", (cause) =>
    stop(new KeelsonError("InvalidConfig", `cannot start ${program}: ${cause.message}`, { cause })),
  );
  // If the program ends without reading its input, its status tells why.
  child.stdin.on("error", () => {}).end(input);
  const stopListening = onInterruption([signal], stop);
  await new Promise((resolve) => child.once("close", resolve));
  stopListening();
  reaper.watch([]);
  if (stopped) throw stopped;
  return {
    status: child.signalCode ?? child.exitCode ?? 1,
    stdout: Buffer.concat(stdout),
    stderr: Buffer.concat(stderr).toString(),
  };
}

/** A core dump would hold the values. `ulimit` fails only where the limit is lower already. */
function limiterFor({ memory, fileSize }: ProgramLimits): string[] {
  if (process.platform === "win32") return [];
  const flags = [
    "-c 0",
    // Only Linux counts mapped memory as data.
    ...(memory && process.platform === "linux" ? [`-d ${memory / 1024}`] : []),
    ...(fileSize ? [`-f ${fileSize / 512}`] : []),
  ];
  return ["/bin/sh", "-c", `${flags.map((it) => `ulimit ${it} 2>&-; `).join("")}exec "$@"`, "sh"];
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

import { spawn, type ChildProcess } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { mkdir, mkdtemp, readFile, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { KeelsonError } from "../objects/errors.js";

/** A program running in a {@link Workspace}. */
export interface Program {
  readonly name: string;
  /** Resolves, never rejects, with how it ended. */
  readonly ended: Promise<{ succeeded: boolean; how: string }>;
  /** An error that names the program, says what it did, and shows the end of its log. */
  failure(what: string): Promise<KeelsonError>;
  kill(): Promise<void>;
}

// Each line it reads lists the process groups now running. Its input ends when we do, even by
// SIGKILL, which no handler of our own would see.
const janitorScript = `
while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done
rm -rf "$1" || { sleep 1; rm -rf "$1"; }`;

/** A private folder and the programs that run in it. Neither outlives this process. */
export class Workspace {
  readonly #running = new Set<ChildProcess>();
  readonly #janitor: ChildProcess;
  readonly #janitorEnded: Program["ended"];

  private constructor(readonly folder: string) {
    this.#janitor = spawn("/bin/sh", ["-c", janitorScript, "keelson-janitor", folder], {
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
      env: { PATH: "/usr/bin:/bin" },
    });
    this.#janitorEnded = endOf(this.#janitor);
    // Should the janitor be gone, close() still does its work.
    this.#janitor.stdin?.on("error", () => {});
  }

  /** Makes a folder, readable by this user only, whose path starts with `prefix`. */
  static async create(prefix: string): Promise<Workspace> {
    await mkdir(dirname(prefix), { recursive: true });
    return new Workspace(await mkdtemp(prefix));
  }

  path(...names: string[]): string {
    return join(this.folder, ...names);
  }

  /** Runs a program in a process group of its own, so that Ctrl-C reaches only its parent. */
  run(command: string, args: readonly string[], env: NodeJS.ProcessEnv): Program {
    const name = basename(command);
    const logPath = this.path(`${name}.log`);
    const log = openSync(logPath, "w");
    const child = spawn(command, args, {
      cwd: this.folder,
      env,
      detached: true,
      stdio: ["ignore", log, log],
    });
    closeSync(log);
    this.#running.add(child);
    this.#tellJanitor();
    const ended = endOf(child).finally(() => {
      this.#running.delete(child);
      this.#tellJanitor();
    });
    return {
      name,
      ended,
      async failure(what) {
        // The log is gone if the workspace was closed meanwhile.
        const logged = await readFile(logPath, "utf8").catch(() => "");
        const lines = logged.trim().split("\n").slice(-10);
        const tail = lines.map((line) => `\n  ${line.slice(0, 500)}`).join("");
        const shown = tail.trim() ? `Its last log lines:${tail}` : "It logged nothing.";
        return new KeelsonError("Unavailable", `${name} ${what}. ${shown}`);
      },
      async kill() {
        killGroup(child);
        await ended;
      },
    };
  }

  /** Ends the programs and removes the folder. */
  async close(): Promise<void> {
    const running = [...this.#running];
    const ends = running.map(endOf);
    running.forEach(killGroup);
    await Promise.all(ends);
    this.#janitor.stdin?.end("\n");
    await this.#janitorEnded;
    await rm(this.folder, { recursive: true, force: true });
  }

  #tellJanitor(): void {
    const groups = [...this.#running].flatMap((child) => child.pid ?? []);
    if (this.#janitor.stdin?.writable) this.#janitor.stdin.write(`${groups.join(" ")}\n`);
  }
}

function isRunning(child: ChildProcess): child is ChildProcess & { pid: number } {
  return child.pid !== undefined && child.exitCode === null && child.signalCode === null;
}

function killGroup(child: ChildProcess): void {
  try {
    if (isRunning(child)) process.kill(-child.pid, "SIGKILL");
  } catch {
    // It ended a moment ago.
  }
}

function endOf(child: ChildProcess): Program["ended"] {
  return new Promise((resolve) => {
    child.once("error", (error) =>
      resolve({ succeeded: false, how: `could not be run (${error.message})` }),
    );
    child.once("exit", (code, signal) =>
      resolve({
        succeeded: code === 0,
        how: signal ? `was ended by ${signal}` : `exited with status ${code}`,
      }),
    );
  });
}

// A private folder and the child processes that run in it. Neither outlives this process.
import { spawn, type ChildProcess } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { mkdir, mkdtemp, readFile, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { Reaper } from "../async/reaper.js";
import { KeelsonError } from "../objects/errors.js";

export interface Program {
  /** Resolves, never rejects, with how the program ended. */
  readonly ended: Promise<{ succeeded: boolean; how: string }>;
  /** An error that names the program, says `what` happened, and quotes its log. */
  failure(what: string): Promise<KeelsonError>;
  kill(): Promise<void>;
}

export class Workspace {
  readonly #running = new Map<number | undefined, Program["kill"]>();
  readonly #reaper: Reaper;

  private constructor(readonly folder: string) {
    this.#reaper = new Reaper(folder);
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
    const ended = endOf(child).finally(() => {
      this.#running.delete(child.pid);
      this.#reaper.watch(this.#running.keys());
    });
    const kill = async (): Promise<void> => {
      try {
        if (child.pid && this.#running.has(child.pid)) process.kill(-child.pid, "SIGKILL");
      } catch {
        // The program has just exited.
      }
      await ended;
    };
    this.#running.set(child.pid, kill);
    this.#reaper.watch(this.#running.keys());
    return {
      ended,
      async failure(what) {
        // The log is gone if the workspace was closed meanwhile.
        const logged = await readFile(logPath, "utf8").catch(() => "");
        const lines = logged.trim().split("\n").slice(-10);
        const tail = lines.map((line) => `\n  ${line.slice(0, 500)}`).join("");
        const shown = tail.trim() ? `Its last log lines:${tail}` : "It logged nothing.";
        return new KeelsonError("Unavailable", `${name} ${what}. ${shown}`);
      },
      kill,
    };
  }

  /** Kills the programs and removes the folder. */
  async close(): Promise<void> {
    await Promise.all([...this.#running.values()].map((kill) => kill()));
    await this.#reaper.close();
    await rm(this.folder, { recursive: true, force: true });
  }
}

function endOf(child: ChildProcess): Program["ended"] {
  return new Promise((resolve) => {
    child.once("error", (error) =>
      resolve({ succeeded: false, how: `could not be run (${error.message})` }),
    );
    child.once("exit", (code, signal) => {
      const how = signal ? `was ended by ${signal}` : `exited with status ${code}`;
      resolve({ succeeded: code === 0, how });
    });
  });
}

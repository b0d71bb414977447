// Ends child processes and removes their folder when this process ends, even by SIGKILL.
import { spawn, type ChildProcess } from "node:child_process";

// The reaper cleans up when its stdin closes. Each line that it reads lists the process groups that
// are running.
const script = `
while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done
rm -rf "$1" || { sleep 1; rm -rf "$1"; }`;

/** Where there is no shell it does nothing, so its owner must clean up too. */
export class Reaper {
  readonly #shell: ChildProcess;
  readonly #ended: Promise<unknown>;

  constructor(folder: string) {
    this.#shell = spawn("/bin/sh", ["-c", script, "keelson-reaper", folder], {
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
      env: { PATH: "/usr/bin:/bin" },
    });
    this.#ended = new Promise((resolve) =>
      this.#shell.once("error", resolve).once("exit", resolve),
    );
    this.#shell.stdin?.on("error", () => {});
  }

  /** Names all the process groups that are running now. */
  watch(groups: Iterable<number | undefined>): void {
    this.#shell.stdin?.write(`${[...groups].join(" ")}\n`);
  }

  /** Kills nothing, and resolves when the reaper has gone. */
  async close(): Promise<void> {
    this.#shell.stdin?.end("\n");
    await this.#ended;
  }
}

// Runs git on a bare repository in a private folder, within limits of size, memory and time.
import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { onInterruption } from "../../async/interruption.js";
import { hasCode, invalidInput, KeelsonError } from "../../objects/errors.js";
import { formatSize } from "../../objects/size.js";
import { findOnPath } from "../programs/find-program.js";
import { withPrivateFolder, type Ended, type ProgramOptions } from "../programs/private-folder.js";
import { forTenant, forUser, offline } from "./environment.js";
import { gitError, noRoom, noSsh, type Remote } from "./git-errors.js";
import { gitLimits } from "./limits.js";

export interface Git {
  remote: Remote;
  /** The repository's folder. */
  path: string;
  /** Makes the repository anew, for ids like this one. */
  init(id: string): Promise<void>;
  /** Runs a command that talks to the host, which it knows as `remoteName`. */
  ask(args: string[]): Promise<Ended>;
  /** Runs a command that can reach no host, and gives its output. */
  read(args: string[], options?: { input?: string; output?: number }): Promise<Buffer>;
  /** The output of a command that succeeded. */
  outputOf(ended: Ended): Buffer;
}

export const remoteName = "keelson";

/** What each command lists, for the message when that is too much. */
const listed: Record<string, string> = {
  "ls-remote": "branches and tags",
  "ls-tree": "files",
  "rev-list": "commits",
};

const settings = (url: string): string[] => [
  `remote.${remoteName}.url=${url}`,
  // All that is fetched goes to one file, so the limit on a file's size bounds it.
  "fetch.unpackLimit=1",
  `core.bigFileThreshold=${gitLimits.file}`,
  `core.deltaBaseCacheLimit=${gitLimits.memory / 8}`,
  "pack.threads=1",
  // The user's configuration may turn these on.
  "core.hooksPath=/dev/null",
  "fetch.bundleURI=",
  "fetch.writeCommitGraph=false",
  "gc.auto=0",
  "maintenance.auto=false",
  "protocol.ext.allow=never",
];

/** `time` is in milliseconds. The user has no deadline, since they may be typing a password. */
export async function withGit<T>(
  remote: Remote,
  { signal, time }: { signal: AbortSignal; time: number },
  work: (git: Git) => Promise<T>,
): Promise<T> {
  const { url, credentials } = remote;
  const program = findGit(remote);
  const late = (problem: string, limit: number): KeelsonError =>
    new KeelsonError("Timeout", `${url}: ${problem} ${limit / 1000}s; check that the host is up`);
  const deadline = credentials && { time, error: () => late("no full answer came within", time) };
  const end = new AbortController();
  const stopListening = onInterruption([signal], (error) => end.abort(error));
  const onStall = (): void => end.abort(late("no data came for", gitLimits.stall));
  try {
    return await withPrivateFolder(
      { subject: url, signal: end.signal, deadline },
      async (place) => {
        const path = join(place.folder, "repository");
        const { listing, messages, memory, pack: fileSize } = gitLimits;
        const limits = { output: listing, messages, memory, fileSize };
        const common = [`--git-dir=${path}`, ...settings(url).flatMap((it) => ["-c", it])];
        const run = (args: string[], options: ProgramOptions): Promise<Ended> =>
          place.run(program, [...common, ...args], options).catch((error: unknown) => {
            throw withListNamed(error, url, listed[args[0] ?? ""]);
          });
        const online: ProgramOptions = credentials
          ? { env: await forTenant(url, credentials, place.folder), limits }
          : // A credential helper may reserve much more memory than it uses.
            { env: forUser, asUser: true, limits: { ...limits, memory: undefined } };
        const git: Git = {
          remote,
          path,
          async init(id) {
            await rm(path, { recursive: true, force: true });
            // Git 3 changes the default.
            const format = `--object-format=${id.length === 64 ? "sha256" : "sha1"}`;
            await git.read(["init", "--quiet", "--bare", "--template=", format]);
          },
          async ask(args) {
            if (args[0] !== "fetch") return run(args, online);
            const ended = await run(args, online).finally(credentials && watchPack(path, onStall));
            // Git does not tell which signal ended the process that wrote the pack.
            const isFull = ended.status !== 0 && (await packSize(path)) >= fileSize;
            return isFull ? { ...ended, status: "SIGXFSZ" } : ended;
          },
          read: async (args, { input, output = listing } = {}) =>
            git.outputOf(await run(args, { env: offline(), input, limits: { ...limits, output } })),
          outputOf(ended) {
            if (ended.status !== 0) throw gitError(remote, ended);
            return ended.stdout;
          },
        };
        return work(git);
      },
    );
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    if (code !== "ENOSPC" && code !== "EDQUOT") throw cause;
    throw new KeelsonError("Unavailable", `${url}: ${noRoom}`, { cause });
  } finally {
    stopListening();
  }
}

function findGit({ url, credentials }: Remote): string {
  const program = findOnPath("git");
  if (!program) throw new KeelsonError("InvalidConfig", `${url}: git is not on PATH; install it`);
  if (credentials?.transport === "ssh" && !findOnPath("ssh")) {
    throw new KeelsonError("InvalidConfig", `${url}: ${noSsh}`);
  }
  return program;
}

function withListNamed(error: unknown, url: string, things: string | undefined): unknown {
  if (!things || !hasCode(error, "InvalidInput") || !error.message.includes("more output")) {
    return error;
  }
  const limit = formatSize(gitLimits.listing);
  return invalidInput(`${url}: the list of its ${things} is past the limit of ${limit}`);
}

/**
 * Calls `onStall` once the pack has stopped growing, until the returned function is called. The
 * timeouts of curl and ssh each miss a phase, such as a handshake or a command that hangs.
 */
function watchPack(repository: string, onStall: () => void): () => void {
  const stall = setTimeout(onStall, gitLimits.stall);
  let known = 0;
  const note = (size: number): void => {
    if (size > known) stall.refresh();
    known = Math.max(known, size);
  };
  const timer = setInterval(() => void packSize(repository).then(note), gitLimits.stall / 10);
  return () => {
    clearInterval(timer);
    clearTimeout(stall);
  };
}

async function packSize(repository: string): Promise<number> {
  const folder = join(repository, "objects", "pack");
  try {
    const files = await Promise.all((await readdir(folder)).map((it) => stat(join(folder, it))));
    return files.reduce((sum, file) => sum + file.size, 0);
  } catch {
    // A file was renamed, or the work has ended.
    return 0;
  }
}

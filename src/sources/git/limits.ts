// The limits on a Git repository, and on the programs that read it.
import { KiB, MiB } from "../../objects/size.js";

export interface GitLimits {
  /** Milliseconds for which a host may send nothing of use. A whole poll gets no more. */
  stall: number;
  /** Milliseconds for a fetch, from the start of its turn. */
  time: number;
  /** Bytes that each process of git may allocate. */
  memory: number;
  /** Bytes of a list of refs, files or commits. */
  listing: number;
  /** How many tags that are versions a range is matched against. */
  versions: number;
  /** Bytes of standard error. */
  messages: number;
  /** Bytes of what is fetched, as Git compresses it. */
  pack: number;
  /** How many files and folders a commit may have. */
  entries: number;
  /** Bytes of all the files that are read. */
  content: number;
  /** Bytes of a file that is read. */
  file: number;
  /** Bytes of a path, or of a link's target. */
  path: number;
  /** How many parts a path may have. */
  depth: number;
}

export const gitLimits: GitLimits = {
  stall: 25_000,
  time: 120_000,
  memory: 256 * MiB,
  listing: 32 * MiB,
  versions: 20_000,
  messages: MiB,
  pack: 64 * MiB,
  entries: 100_000,
  content: 64 * MiB,
  file: 8 * MiB,
  path: 4 * KiB,
  depth: 100,
};

/** What all the fetches of one process may allocate at once. */
export const fetchBudget = 1024 * MiB;

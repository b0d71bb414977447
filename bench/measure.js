import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { findOnPath } from "../src/sources/programs/find-program.ts";

const gnuTime = findOnPath(process.platform === "linux" ? "time" : "gtime");

/** Runs a process to its end. Peak memory and processor time are known only where GNU time is installed. */
export async function measure(argv, env) {
  const [command, ...args] = gnuTime ? [gnuTime, "--format=\npeak %M %U %S", ...argv] : argv;
  const start = performance.now();
  const child = spawn(command, args, { env, stdio: ["ignore", "ignore", "pipe"] });
  const [stderr, [code]] = await Promise.all([text(child.stderr), once(child, "close")]);
  const seconds = (performance.now() - start) / 1000;
  const [, kilobytes, user, system] = (/\npeak (\d+) (\S+) (\S+)\n$/.exec(stderr) ?? []).map(
    Number,
  );
  const [megabytes, processorSeconds] = [kilobytes / 1024, user + system];
  const failure = code === 0 ? undefined : `exit status ${code}: ${stderr.slice(0, 500).trim()}`;
  return { seconds, processorSeconds, megabytes, failure };
}

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

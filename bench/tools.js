import { fileURLToPath } from "node:url";
import { program } from "../test/support/programs.ts";

const script = (path) => [process.execPath, fileURLToPath(new URL(path, import.meta.url))];

export const keelson = script("../dist/bin/keelson.js");

/** How each tool applies an input without waiting for health. */
export const tools = {
  keelson: ({ path, recursive, chart, chartFlags = [] }, kubeconfig) => [
    ...keelson,
    ...["apply", "bench", ...(path ? ["-f", path] : ["--chart", chart]), ...chartFlags],
    ...(recursive ? ["-R"] : []),
    ...["--no-wait", "--kubeconfig", kubeconfig, "-n", "default"],
  ],
  kubectl: async ({ path, recursive }, kubeconfig) => [
    await program("kubectl"),
    ...["apply", "--server-side", "-f", path, ...(recursive ? ["-R"] : [])],
    ...["--kubeconfig", kubeconfig],
  ],
  helm: async ({ chart, chartFlags = [] }, kubeconfig) => [
    await program("helm"),
    ...["upgrade", "--install", "bench", chart, ...chartFlags],
    ...["--kubeconfig", kubeconfig, "-n", "default"],
  ],
  floor: ({ path, changed }, kubeconfig) => [
    ...script("floor.js"),
    ...[kubeconfig, path, ...(changed ? ["update", ...changed] : ["create"])],
  ],
};

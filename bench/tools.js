import { fileURLToPath } from "node:url";
import { program } from "../test/support/programs.ts";

const script = (path) => [process.execPath, fileURLToPath(new URL(path, import.meta.url))];

export const keelson = script("../dist/bin/keelson.js");

/** How each tool applies an input without waiting for health. */
export const tools = {
  keelson: ({ path, recursive }, kubeconfig) => [
    ...keelson,
    ...["apply", "bench", "-f", path, ...(recursive ? ["-R"] : [])],
    ...["--no-wait", "--kubeconfig", kubeconfig, "-n", "default"],
  ],
  kubectl: async ({ path, recursive }, kubeconfig) => [
    await program("kubectl"),
    ...["apply", "--server-side", "-f", path, ...(recursive ? ["-R"] : [])],
    ...["--kubeconfig", kubeconfig],
  ],
  helm: async ({ chart }, kubeconfig) => [
    await program("helm"),
    ...["upgrade", "--install", "bench", chart, "--kubeconfig", kubeconfig, "-n", "default"],
  ],
  floor: ({ path, changed }, kubeconfig) => [
    ...script("floor.js"),
    ...[kubeconfig, path, ...(changed ? ["update", ...changed] : ["create"])],
  ],
};

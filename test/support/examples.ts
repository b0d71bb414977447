import { join } from "node:path";
import { spawnNode } from "./command.js";

export interface ExampleOptions {
  /** Becomes KUBECONFIG. */
  kubeconfig: string;
  args?: string[];
  env?: NodeJS.ProcessEnv;
}

const root = join(import.meta.dirname, "../..");

/** Starts `examples/NAME.ts`. Its imports of "keelson" lead to the sources, so nothing is built. */
export function spawnExample(name: string, { kubeconfig, args = [], env }: ExampleOptions) {
  return spawnNode(["--import", "tsx", `examples/${name}.ts`, ...args], {
    kubeconfig,
    cwd: root,
    env: { TSX_TSCONFIG_PATH: join(root, "examples/tsconfig.json"), ...env },
  });
}

/** Runs an example to its end. */
export async function runExample(name: string, options: ExampleOptions) {
  const { code, stdout, stderr } = await spawnExample(name, options).exited;
  return { code, stdout, stderr };
}

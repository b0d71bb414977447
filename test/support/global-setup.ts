import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";
import { bundleCommand } from "../../scripts/bundle.js";
import { connect } from "../../src/index.js";
import { startSandbox } from "../../src/sandbox/index.js";
import { collectedCrd } from "./objects.js";
import { pathWithHelm } from "./programs.js";

declare module "vitest" {
  interface ProvidedContext {
    sandbox: { kubeconfig: string; server: string };
    command: { path: string; failure?: string };
  }
}

export default async function setup(project: TestProject) {
  // Processor time is what bounds the tests. With these, the control planes collect garbage less
  // often, and spend none on waking threads for which no core is free.
  process.env.GOGC ??= "400";
  process.env.GOMAXPROCS ??= "1";
  const folder = await mkdtemp(join(tmpdir(), "keelson-command-"));
  await writeFile(join(folder, "package.json"), JSON.stringify({ type: "module" }));
  const [sandbox, failure, path] = await Promise.all([
    startSandbox(),
    // A command that does not build fails the tests that run it, and no others.
    bundleCommand(folder).then(() => undefined, String),
    pathWithHelm(),
  ]);
  await using admin = await connect({ kubeconfig: sandbox.kubeconfig });
  await admin.manager.apply([collectedCrd], { wait: true });
  // The workers, and the commands that they run, inherit it.
  process.env.PATH = path;
  project.provide("sandbox", { kubeconfig: sandbox.kubeconfig, server: sandbox.server });
  project.provide("command", { path: join(folder, "keelson.js"), failure });
  return async () => {
    await sandbox.stop();
    await rm(folder, { recursive: true });
  };
}

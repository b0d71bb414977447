// A Git server, and programs that log their arguments, for the tests of Manifests and Fleets.
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { afterAll, beforeAll, vi } from "vitest";
import { findOnPath } from "../../src/sources/programs/find-program.js";
import { startGitServer, type GitServer } from "../support/git-server.js";

export const yaml = (...objects) => objects.map((it) => `---\n${JSON.stringify(it)}\n`).join("");

/** Call before the controller is started. `temporary` is where its programs work. */
export function gitWorld() {
  let folder: string;
  const world = {
    server: undefined as GitServer,
    temporary: "",
    /** The command line of each program that was started. */
    commands: async () => (await readFile(join(folder, "log"), "utf8")).split("\n"),
  };
  beforeAll(async () => {
    world.server = await startGitServer();
    folder = await mkdtemp(join(tmpdir(), "keelson-programs-"));
    await writeFile(join(folder, "log"), "");
    for (const name of ["git", "ssh", "kustomize", "sops", "helm"]) {
      const script = `#!/bin/sh\necho "${name} $*" >> '${folder}/log'\nexec '${findOnPath(name)}' "$@"\n`;
      await writeFile(join(folder, name), script, { mode: 0o755 });
    }
    await mkdir((world.temporary = join(folder, "temporary")));
    vi.stubEnv("PATH", [folder, process.env.PATH].join(delimiter));
  });
  afterAll(async () => {
    await world.server.stop();
    await rm(folder, { recursive: true });
  });
  return world;
}

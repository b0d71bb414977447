import { execFile } from "node:child_process";
import { mkdir, readdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { cachedPrograms } from "../../src/sandbox/program-cache.js";

/**
 * Unpacks Debian packages into the cache folder, and gives the root of their files. They are not
 * installed, since that needs root and would start their servers.
 */
export async function debianFiles(name: string, packages: string[]): Promise<string> {
  const bin = await cachedPrograms(name, async (target, workspace) => {
    const run = (command, ...args) => promisify(execFile)(command, args, { cwd: workspace.folder });
    await mkdir(workspace.path("lists", "partial"), { recursive: true });
    const own = [
      `-oDir::State::Lists=${workspace.path("lists")}`,
      `-oDir::Cache=${workspace.folder}`,
    ];
    await run("apt-get", ...own, "update");
    await run("apt-get", ...own, "download", ...packages);
    for (const file of await readdir(workspace.folder))
      if (file.endsWith(".deb")) await run("dpkg-deb", "--extract", file, join(target, "root"));
  });
  return join(dirname(bin), "root");
}

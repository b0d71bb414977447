import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { program } from "./programs.js";

/** One YAML stream, as `oras push FILE` sends it, or a gzipped tar, as `oras push DIR` does. */
export type Content =
  { file: string | Uint8Array; name?: string } | { folder: Record<string, string> };

export interface Registry {
  /** `127.0.0.1:PORT`. It speaks plain HTTP, and asks for no credentials. */
  host: string;
  /** Pushes to `REPOSITORY:TAG`, a layer for each content. Resolves with the manifest's digest. */
  push(repositoryAndTag: string, ...contents: Content[]): Promise<string>;
  stop(): Promise<void>;
}

/** Starts a real registry, which keeps its content in memory. */
export async function startRegistry(): Promise<Registry> {
  const child = spawn(await program("crane"), ["registry", "serve", "--address=127.0.0.1:0"], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(child, "exit");
  const host = await new Promise<string>((resolve, reject) => {
    let log = "";
    child.stderr.on("data", (text) => {
      const port = log.length < 4096 && /serving on port (\d+)\s/.exec((log += text))?.[1];
      if (port) resolve(`127.0.0.1:${port}`);
    });
    exited.then(() => reject(new Error(`the registry ended: ${log}`)), reject);
  });
  return {
    host,
    push: (repositoryAndTag, ...contents) => push(`${host}/${repositoryAndTag}`, contents),
    async stop() {
      child.kill("SIGKILL");
      await exited;
    },
  };
}

async function push(ref: string, contents: Content[]): Promise<string> {
  const cwd = await mkdtemp(join(tmpdir(), "keelson-artifact-"));
  const write = async (path: string, content: string | Uint8Array) => {
    await mkdir(dirname(join(cwd, path)), { recursive: true });
    await writeFile(join(cwd, path), content);
  };
  try {
    const paths: string[] = [];
    for (const [index, content] of contents.entries()) {
      const path =
        "file" in content ? (content.name ?? `objects${index || ""}.yaml`) : `deploy${index || ""}`;
      paths.push(path);
      if ("file" in content) await write(path, content.file);
      else
        for (const [name, text] of Object.entries(content.folder))
          await write(join(path, name), text);
    }
    const flags = ["--plain-http", "--format=json", `--registry-config=${join(cwd, "none.json")}`];
    const oras = await program("oras");
    const { stdout } = await promisify(execFile)(oras, ["push", ...flags, ref, ...paths], { cwd });
    return JSON.parse(stdout).digest;
  } finally {
    await rm(cwd, { recursive: true });
  }
}

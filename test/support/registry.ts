import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { hashSync } from "bcryptjs";
import { debianFiles } from "./debian.js";
import { program } from "./programs.js";

/** One YAML stream, as `oras push FILE` sends it, or a gzipped tar, as `oras push DIR` does. */
export type Content =
  { file: string | Uint8Array; name?: string } | { folder: Record<string, string> };

export interface Registry {
  /** `127.0.0.1:PORT`. It speaks plain HTTP. */
  host: string;
  /** What it demands, if it was started with `login`. */
  login?: { username: string; password: string };
  /** The text of a docker config with that login. */
  dockerConfig: string;
  /** Pushes to `REPOSITORY:TAG`, a layer for each content. Resolves with the manifest's digest. */
  push(repositoryAndTag: string, ...contents: Content[]): Promise<string>;
  stop(): Promise<void>;
}

interface RegistryOptions {
  /** Starts Debian's docker-registry, which checks a password itself, instead of crane's. */
  login?: boolean;
}

const robot = { username: "robot", password: "registry-pa55word" };

/** Starts a real registry, which keeps its content in memory. */
export async function startRegistry({ login }: RegistryOptions = {}): Promise<Registry> {
  const folder = await mkdtemp(join(tmpdir(), "keelson-registry-"));
  const [path, ...args] = login
    ? await dockerRegistry(folder)
    : [await program("crane"), "registry", "serve", "--address=127.0.0.1:0"];
  const child = spawn(path, args, { env: {}, stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(child, "exit");
  const host = await new Promise<string>((resolve, reject) => {
    let log = "";
    child.stderr.on("data", (text) => {
      const started = /(?:serving on port |listening on 127\.0\.0\.1:)(\d+)\D/;
      const port = log.length < 4096 && started.exec((log += text))?.[1];
      if (port) resolve(`127.0.0.1:${port}`);
    });
    exited.then(() => reject(new Error(`the registry ended: ${log}`)), reject);
  });
  const auth = btoa(`${robot.username}:${robot.password}`);
  const dockerConfig = JSON.stringify({ auths: login ? { [host]: { auth } } : {} });
  return {
    host,
    login: login ? robot : undefined,
    dockerConfig,
    push: (name, ...contents) => push(`${host}/${name}`, contents, dockerConfig),
    async stop() {
      child.kill("SIGKILL");
      await exited;
      await rm(folder, { recursive: true, force: true });
    },
  };
}

/** Writes its settings into `folder`, and gives its command line. */
async function dockerRegistry(folder: string): Promise<string[]> {
  const [passwords, config] = [join(folder, "htpasswd"), join(folder, "config.yml")];
  await writeFile(passwords, `${robot.username}:${hashSync(robot.password, 4)}\n`);
  const settings = {
    version: "0.1",
    storage: { inmemory: {} },
    http: { addr: "127.0.0.1:0", secret: "unused" },
    auth: { htpasswd: { realm: "tests", path: passwords } },
  };
  await writeFile(config, JSON.stringify(settings));
  const root = await debianFiles("docker-registry", ["docker-registry"]);
  return [join(root, "usr/bin/docker-registry"), "serve", config];
}

async function push(ref: string, contents: Content[], dockerConfig: string): Promise<string> {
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
    await write("logins.json", dockerConfig);
    const flags = ["--plain-http", "--format=json", "--registry-config=logins.json"];
    const oras = await program("oras");
    const { stdout } = await promisify(execFile)(oras, ["push", ...flags, ref, ...paths], { cwd });
    return JSON.parse(stdout).digest;
  } finally {
    await rm(cwd, { recursive: true });
  }
}

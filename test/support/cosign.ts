// Makes keys and signatures with the real cosign, which is kept from its public services.
import { execFile } from "node:child_process";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { program } from "./programs.js";

/** Both in PEM, as cosign.key and cosign.pub hold them. */
export interface KeyPair {
  privateKey: string;
  publicKey: string;
}

export const formats = ["bundle", "legacy"] as const;

interface SignOptions {
  format?: (typeof formats)[number];
  /** `registry.dockerConfig`, for a registry that demands a login. */
  dockerConfig?: string;
}

/** A new P-256 pair, or the one that cosign makes of the PEM private key `imported`. */
export async function keyPair(imported?: string): Promise<KeyPair> {
  const args = imported
    ? ["import-key-pair", "--key=given.pem", "--output-key-prefix=cosign"]
    : ["generate-key-pair"];
  const files = { "given.pem": imported ?? "" };
  const [privateKey, publicKey] = await cosign(args, files, ["cosign.key", "cosign.pub"]);
  return { privateKey, publicKey };
}

/** `ref` is `HOST/REPOSITORY`, then `@DIGEST` or `:TAG`, in a registry on loopback. */
export function sign(ref: string, key: KeyPair, options: SignOptions = {}): Promise<void> {
  return withKey(["sign"], ref, key, options);
}

/** Attaches a signed statement that is not a signature. */
export function attest(ref: string, key: KeyPair, options: SignOptions = {}): Promise<void> {
  return withKey(["attest", "--type=custom", "--predicate=predicate.json"], ref, key, options);
}

async function withKey(command: string[], ref: string, key: KeyPair, options: SignOptions) {
  const { format = "bundle", dockerConfig = "{}" } = options;
  const offline = ["--use-signing-config=false", "--tlog-upload=false"];
  const flags = ["--key=cosign.key", `--new-bundle-format=${format === "bundle"}`, ...offline];
  const files = {
    "cosign.key": key.privateKey,
    "config.json": dockerConfig,
    "predicate.json": "{}",
  };
  await cosign([...command, ...flags, ref], files);
}

/** Runs in a folder that holds `files`, and resolves with the texts of `results`. */
async function cosign(args: string[], files: Record<string, string>, results: string[] = []) {
  const cwd = await mkdtemp(join(tmpdir(), "keelson-cosign-"));
  try {
    for (const [name, text] of Object.entries(files)) await writeFile(join(cwd, name), text);
    const env = { HOME: cwd, DOCKER_CONFIG: cwd, COSIGN_PASSWORD: "" };
    await promisify(execFile)(await program("cosign"), args, { cwd, env });
    return await Promise.all(results.map((name) => readFile(join(cwd, name), "utf8")));
  } finally {
    await rm(cwd, { recursive: true });
  }
}

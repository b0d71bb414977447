// Makes the same files into a tree and into a folder, and builds them.
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, vi } from "vitest";
import { kustomizationIn } from "../../../src/sources/kustomize/tree-kustomization.js";
import { Decryptor } from "../../../src/sources/sops/decryptor.js";
import { MemoryTree } from "../../../src/sources/tree/file-tree.js";
import { pathWithHelm } from "../../support/programs.js";

export type Files = Record<string, string | Buffer | { link: string }>;

export const { signal } = new AbortController();

const scratch = mkdtempSync(join(tmpdir(), "keelson-kustomize-"));
beforeAll(async () => void vi.stubEnv("PATH", await pathWithHelm()));
afterAll(() => {
  vi.unstubAllEnvs();
  rmSync(scratch, { recursive: true });
});

export function folderOf(files: Files): string {
  const folder = mkdtempSync(join(scratch, "files-"));
  for (const [path, it] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    if (typeof it === "object" && "link" in it) symlinkSync(it.link, join(folder, path));
    else writeFileSync(join(folder, path), it);
  }
  return folder;
}

export function walked(files: Files, decryptor = new Decryptor({ local: true, signal })) {
  const entries = Object.entries(files).map(([path, it]) => [
    path,
    typeof it === "object" && "link" in it ? it : { content: Buffer.from(it) },
  ]);
  return kustomizationIn(new MemoryTree(new Map(entries)), "app", decryptor, signal);
}

export async function built(files: Files, decryptor?: Decryptor) {
  return (await walked(files, decryptor)).build({ signal, tenant: "shop" });
}

export const configMap = (name: string, data = "k: v"): string =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n  ${data}\n`;

export const builtin = (kind: string, fields: string): string =>
  `{apiVersion: builtin, kind: ${kind}, metadata: {name: it}, ${fields}}`;

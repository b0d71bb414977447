// Makes large inputs cheaply.
import { truncateSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { MiB } from "../../src/objects/size.ts";
import { archiveOf } from "../../src/sources/helm/helm-input.ts";

export const { signal } = new AbortController();
export const local = { signal, local: true };

export const times = (length, make) => Array.from({ length }, (_, index) => make(index));

/** A gzip stream of `start`, then so many MiB of `fill`, then `end`. */
export function bomb(mebibytes, fill, start = "", end = "") {
  const middle = Array(mebibytes).fill(gzipSync(Buffer.alloc(MiB, fill)));
  return Buffer.concat([gzipSync(start), ...middle, gzipSync(end)]);
}

/** Nine to the power of 30 values, once the aliases are expanded. */
export const aliasBomb = `a0: &a0 [x]\n${times(30, (i) => `a${i + 1}: &a${i + 1} [${Array(9).fill(`*a${i}`)}]\n`).join("")}`;

export const sparse = (size) => (path) => (writeFileSync(path, ""), truncateSync(path, size));

export const filesOf = (entries) => new Map(entries.map(([path, it]) => [path, Buffer.from(it)]));

export const packed = (entries) => archiveOf(filesOf(entries));

import { execFileSync } from "node:child_process";
import { realpathSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { maxBytes } from "../../../src/manifests/limits.js";
import { localTree } from "../../../src/sources/tree/local-tree.js";
import { folderOf } from "./trees.js";

describe("the local tree", () => {
  const files = { "a/b/c": "c", "a/d": "d", link: { link: "a/b" }, big: "" };
  const folder = realpathSync(folderOf(files));
  const { tree, pathOf } = localTree();
  const root = pathOf(folder);

  it("follows a link before the .. after it", () => {
    expect(tree.find(`${root}/link/../d`)).toEqual({
      type: "file",
      path: `${root}/a/d`,
      content: Buffer.from("d"),
    });
    expect(tree.find(`${root}/link/..`)).toMatchObject({ type: "folder", names: ["b", "d"] });
  });

  it.each(["gone", "gone/../a", "a/d/below"])("finds nothing at %s", (path) => {
    expect(tree.find(`${root}/${path}`)).toBeUndefined();
  });

  it("refuses a pipe, which may never end", () => {
    execFileSync("mkfifo", [join(folder, "pipe")]);
    expect(() => tree.find(`${root}/pipe`)).toThrow("not a file");
  });

  it("refuses a file past the limit only when its content is asked for", () => {
    truncateSync(join(folder, "big"), maxBytes + 1);
    const file = tree.find(`${root}/big`);
    expect(() => file.content).toThrow("past the limit");
  });
});

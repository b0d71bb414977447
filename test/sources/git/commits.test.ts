import { randomBytes } from "node:crypto";
import { describe, expect, test } from "vitest";
import { KiB, MiB } from "../../../src/objects/size.js";
import type { TestRepository } from "../../support/git-server.js";
import { lowerLimits, over, server, signal, transports } from "./opening.js";

const read = async (repository: TestRepository, id: string) =>
  (await over.https(repository)).commit(id, signal);

describe.each(transports)("over %s", (transport) => {
  test.each(["sha1", "sha256"])("reads the refs and any commit, with %s ids", async (format) => {
    const repository = server.repository(undefined, [`--object-format=${format}`]);
    const first = await repository.commit({ "a/b.yaml": "1", old: "" });
    await repository.tag("v1", { annotated: true });
    const second = await repository.commit({ old: null });
    const third = await repository.commit({ "a/b.yaml": "3" });
    await repository.git("update-ref", "refs/pull/1/head", first);
    const git = await over[transport](repository);

    expect(await git.refs(signal)).toEqual({
      defaultBranch: "main",
      branches: { main: third },
      tags: { v1: first },
    });
    const found = [];
    for (const id of [first, second, third]) {
      const { tree, parents } = await git.commit(id, signal);
      found.push([Object.fromEntries(tree.entries), parents]);
    }
    const file = (text: string) => ({ content: Buffer.from(text) });
    expect(found).toEqual([
      [{ "a/b.yaml": file("1"), old: file("") }, []],
      [{ "a/b.yaml": file("1") }, [first]],
      [{ "a/b.yaml": file("3") }, [second]],
    ]);
  });

  test("a commit that is not there hints at a force-push", async () => {
    const repository = server.repository();
    await repository.commit({ a: "1" });
    const git = await over[transport](repository);
    await expect(git.commit("1".repeat(40), signal)).rejects.toThrow(/not in the repo.*force-push/);
    await expect(git.commit("1".repeat(64), signal)).rejects.toMatchObject({ code: "NotFound" });
    await expect(git.commit("--all", signal)).rejects.toThrow("--all is not a commit's id");
  });

  test("stops a download at the limit, which a commit's history does not count towards", async () => {
    lowerLimits({ pack: 256 * KiB });
    const repository = server.repository();
    const large = await repository.commit({ a: randomBytes(200 * KiB), b: randomBytes(200 * KiB) });
    await repository.tag("large");
    const tagged = await repository.commit({ a: null });
    await repository.tag("tagged", { annotated: true });
    const small = await repository.commit({ b: null });
    const git = await over[transport](repository);

    await expect(git.commit(large, signal)).rejects.toThrow("past the limit of 256 KiB");
    expect((await git.commit(tagged, signal)).parents).toEqual([large]);
    const descends = git.descendsFrom(small, large, signal);
    // Only the server for HTTPS can leave out the files.
    if (transport === "https") expect(await descends).toBe(true);
    else await expect(descends).rejects.toThrow(/cannot tell whether.*limit of 256 KiB/);
  });

  test("tells a fast-forward from a force-push, across merges and long histories", async () => {
    const repository = server.repository();
    const root = await repository.commit({ a: "1" });
    const side = await repository.commit({ b: "1" }, { branch: "side" });
    const empty = "commit refs/heads/side\ncommitter T <t@example.com> 1 +0000\ndata 0\n";
    await repository.pipe(`${empty}from ${side}\n${empty.repeat(40)}`, "fast-import", "--quiet");
    const dropped = await repository.commit({ a: "2" });
    await repository.commit({ a: "3" }, { amend: true });
    const parents = ["-p", "main", "-p", "side"];
    const merge = await repository.git("commit-tree", ...parents, "-m", "Merge", "main^{tree}");
    await repository.git("update-ref", "refs/heads/main", merge);
    const git = await over[transport](repository);

    expect((await git.commit(merge, signal)).parents).toHaveLength(2);
    const asked = [root, side, merge, dropped].map((it) => git.descendsFrom(merge, it, signal));
    expect(await Promise.all(asked)).toEqual([true, true, true, false]);
  });
});

test("says so if a plain sshd gives an old commit only with too much history", async () => {
  lowerLimits({ pack: 256 * KiB });
  const repository = server.repository();
  const old = await repository.commit({ a: "1" });
  await repository.commit({ a: randomBytes(300 * KiB) });
  const git = await over.ssh(repository);
  await expect(git.commit(old, signal)).rejects.toThrow(/whole history.*tag the commit/);
});

test("a poll and a fetch each cost the server one", async () => {
  const repository = server.repository();
  const git = await over.https(repository);
  expect(await git.refs(signal)).toEqual({ branches: {}, tags: {} });
  const id = await repository.commit({ a: "1" });
  Object.assign(server.seen, { polls: 0, fetches: 0 });
  await git.refs(signal);
  await git.commit(id, signal);
  expect(server.seen).toEqual({ polls: 1, fetches: 1 });
});

test("gives files as they were committed, and marks those that it cannot give", async () => {
  const repository = server.repository();
  const binary = randomBytes(3000);
  const id = await repository.commit({
    ".gitattributes": "* export-ignore text eol=crlf\n",
    "tab\tand größe\n": "a\n",
    binary,
    copy: binary,
    link: { link: "binary" },
    out: { link: "../outside" },
    huge: Buffer.alloc(8 * MiB + 1),
    lfs: `version https://git-lfs.github.com/spec/v1\noid sha256:${"0".repeat(64)}\nsize 1\n`,
  });
  const entries = `${await repository.git("ls-tree", id)}\n160000 commit ${id}\tmodule\n`;
  const withModule = await commitOf(repository, await repository.pipe(entries, "mktree"));
  const { tree } = await read(repository, withModule);

  expect(tree.find("tab\tand größe\n")).toMatchObject({ content: Buffer.from("a\n") });
  for (const path of ["copy", "link"]) expect(tree.find(path)).toMatchObject({ content: binary });
  expect(() => tree.find("out")).toThrow("leads out");
  expect(() => tree.find("huge").content).toThrow("huge: it is larger than the limit of 8 MiB");
  expect(() => tree.find("lfs").content).toThrow("Git LFS");
  expect(() => tree.find("module/a.yaml")).toThrow("module: it is a submodule");
});

test("refuses the id of a tag", async () => {
  const repository = server.repository();
  await repository.commit({ a: "1" });
  await repository.tag("v1", { annotated: true });
  const id = await repository.git("rev-parse", "v1");
  await expect(read(repository, id)).rejects.toThrow("is a tag, not a commit");
});

describe("a tree that was made by hand", () => {
  const [file, folder] = ["100644", "40000"];

  async function handmade() {
    const repository = server.repository();
    const write = (type: string, content: string | Buffer) =>
      repository.pipe(content, "hash-object", "-w", "--literally", "--stdin", "-t", type);
    const treeOf = (entries: string[][]) => {
      const parts = entries.map(([mode, name, id]) => [
        Buffer.from(`${mode} ${name}\0`, "latin1"),
        Buffer.from(id, "hex"),
      ]);
      return write("tree", Buffer.concat(parts.flat()));
    };
    const readTree = async (tree: string) => read(repository, await commitOf(repository, tree));
    return { repository, write, treeOf, readTree };
  }

  test.each([
    [[".."], [], 'empty, "." or ".."'],
    [[], ["."], 'empty, "." or ".."'],
    [["/etc"], [], 'empty, "." or ".."'],
    [["a", "a"], [], "is there twice"],
    [["a"], ["a"], "is there twice"],
    [["a", "a/b"], [], "is not in a folder"],
    [["x".repeat(5000)], [], "longer than the limit of 4 KiB"],
  ])("is refused for a bad path (%#)", async (files, folders, message) => {
    const { write, treeOf, readTree } = await handmade();
    const blob = await write("blob", "x");
    const inner = await treeOf([[file, "x", blob]]);
    const entries = [
      ...files.map((name) => [file, name, blob]),
      ...folders.map((name) => [folder, name, inner]),
    ];
    await expect(readTree(await treeOf(entries))).rejects.toThrow(message);
  });

  test("is read although two names are not UTF-8", async () => {
    const { write, treeOf, readTree } = await handmade();
    const blob = await write("blob", "x");
    const { tree } = await readTree(await treeOf(["a", "è", "é"].map((it) => [file, it, blob])));
    expect(tree.find("a")).toMatchObject({ type: "file" });
  });

  test.each([
    [5, 100, 0, "the list of its files is past the limit of 32 MiB"],
    [3, 50, 0, "more than the limit of 100000 files and folders"],
    [1, 65, MiB, "more than the limit of 64 MiB in files"],
  ])("is refused if %i levels each repeat the next %i times", async (levels, times, size, text) => {
    const { write, treeOf, readTree } = await handmade();
    let tree = await treeOf(size ? [[file, "x", await write("blob", Buffer.alloc(size))]] : []);
    for (let level = 0; level < levels; level++) {
      tree = await treeOf(Array.from({ length: times }, (_, n) => [folder, `${100 + n}`, tree]));
    }
    await expect(readTree(tree)).rejects.toThrow(text);
  });

  test("is refused if it is nested too deeply", async () => {
    const { repository } = await handmade();
    const id = await repository.commit({ [`${"a/".repeat(150)}b`]: "x" });
    await expect(read(repository, id)).rejects.toThrow("deeper than the limit of 100 levels");
  });

  test("is refused if git needs too much memory for it", async () => {
    lowerLimits({ memory: 32 * MiB });
    const { write, treeOf, readTree } = await handmade();
    const tree = await treeOf([[file, "x".repeat(40 * MiB), await write("blob", "x")]]);
    await expect(readTree(tree)).rejects.toThrow("more than the limit of 32 MiB of memory");
  });
});

async function commitOf(repository: TestRepository, tree: string): Promise<string> {
  const id = await repository.git("commit-tree", "-m", "By hand", tree);
  await repository.git("update-ref", "refs/heads/main", id);
  return id;
}

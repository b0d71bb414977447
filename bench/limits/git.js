// The limits on a commit, which the real git fetches from a folder.
import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { MiB } from "../../src/objects/size.ts";
import { GitRepository } from "../../src/sources/git/git-repository.ts";
import { pickRef } from "../../src/sources/git/refs.ts";
import { bareRepository } from "../../test/support/git-commits.ts";
import { local, signal, times } from "./inputs.js";

/** `fill` is given an empty repository. The file `a` of its commit is read. */
const repository = (fill, refusal, wanted = {}) => ({
  async input(path) {
    const made = bareRepository(path);
    await made.git("config", "core.compression", "1");
    await fill(made);
  },
  refusal,
  async read({ path }) {
    const remote = await GitRepository.open({ url: path }, local);
    const { commit } = pickRef(await remote.refs(signal), wanted);
    return (await remote.commit(commit, signal)).tree.find("a")?.content;
  },
});

const commit = (files, refusal) =>
  repository((it) => it.commit(Object.fromEntries(files())), refusal);

const tags = (count, nameOf, refusal) =>
  repository(
    async (it) => {
      const id = await it.commit({ a: "" });
      const lines = times(count, (i) => `${id} refs/tags/${nameOf(i)}\n`);
      writeFileSync(join(it.path, "packed-refs"), lines.join(""));
    },
    refusal,
    { semver: "1.x" },
  );

/** Each level lists the one below `width` times, so the repository stays tiny. */
const treeBomb = (levels, width, refusal) =>
  repository(async (it) => {
    let tree = await it.pipe("", "mktree");
    for (let level = 0; level < levels; level++)
      tree = await it.pipe(times(width, (i) => `040000 tree ${tree}\t${i}\n`).join(""), "mktree");
    await it.git("update-ref", "refs/heads/main", await it.git("commit-tree", "-m", "a", tree));
  }, refusal);

export const gitCases = {
  "A commit that is fetched as 65 MiB": commit(() => [["a", randomBytes(65 * MiB)]], /64 MiB/),
  "A commit of 65 MiB of zeros": commit(
    () => times(65, (i) => [`${i}`, Buffer.alloc(MiB)]),
    /64 MiB in files/,
  ),
  "A file past 8 MiB in a commit": commit(() => [["a", Buffer.alloc(8 * MiB + 1)]], /8 MiB/),
  "A commit of 100,172 folders": treeBomb(2, 316, /100000 files/),
  "A commit of a billion folders": treeBomb(9, 10, /32 MiB/),
  "A path past 4 KiB in a commit": commit(() => [["a".repeat(4097), ""]], /4 KiB/),
  "A path of 101 levels in a commit": commit(() => [[`${"a/".repeat(100)}a`, ""]], /100 levels/),
  "A chain of 41 links": commit(
    () => [["a", { link: "0" }], ...times(40, (i) => [`${i}`, { link: `${i + 1}` }])],
    /loop/,
  ),
  "A range over 20,001 tags": tags(20_001, (i) => `v1.0.${i}`, /20000 tags/),
  "A list of refs past 32 MiB": tags(135_000, (i) => `${"a".repeat(200)}${i}`, /32 MiB/),
};

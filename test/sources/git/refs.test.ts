import { describe, expect, test } from "vitest";
import { isCommitId, parseRefs, pickRef } from "../../../src/sources/git/refs.js";

const [a, b, c] = ["a", "b", "c"].map((digit) => digit.repeat(40));
const refs = {
  defaultBranch: "main",
  branches: { main: a, "x/main": b, both: a, same: b, "1.x": c },
  tags: { both: b, same: b, "v1.2.0": a, "v1.10.0": b, "v2.0.0-rc.1": c, v3: c },
};

describe("parseRefs", () => {
  test("peels tags, and takes no ref whose name only ends like a branch's", () => {
    const lines = [
      "ref: refs/heads/dev\tHEAD",
      `${a}\tHEAD`,
      `${a}\trefs/heads/__proto__`,
      `${a}\trefs/heads/dev`,
      `${b}\trefs/remotes/origin/HEAD`,
      `${b}\trefs/x/refs/heads/dev`,
      `${b}\trefs/tags/größe`,
      `${c}\trefs/tags/größe^{}`,
    ];
    expect(parseRefs(lines.join("\n"))).toEqual({
      defaultBranch: "dev",
      branches: { ["__proto__"]: a, dev: a },
      tags: { größe: c },
    });
  });

  test("finds the default branch by its commit if the server does not name it", () => {
    const listing = `${a}\tHEAD\n${a}\trefs/heads/dev\n${b}\trefs/heads/main\n${a}\trefs/heads/master`;
    expect(parseRefs(listing).defaultBranch).toBe("master");
  });
});

describe("pickRef", () => {
  test.each([
    [{}, "refs/heads/main", a],
    [{ branch: "x/main" }, "refs/heads/x/main", b],
    [{ tag: "both" }, "refs/tags/both", b],
    [{ semver: "*" }, "refs/tags/v1.10.0", b],
    [{ semver: "1.2.0" }, "refs/tags/v1.2.0", a],
    [{ semver: ">=2.0.0-0" }, "refs/tags/v2.0.0-rc.1", c],
    [{ name: "HEAD" }, "refs/heads/main", a],
    [{ name: "same" }, "refs/heads/same", b],
    [{ name: "v3" }, "refs/tags/v3", c],
    [{ name: "1.x" }, "refs/heads/1.x", c],
    [{ name: "~1.2" }, "refs/tags/v1.2.0", a],
    [{ name: "refs/tags/both" }, "refs/tags/both", b],
    [{ name: "refs/heads/both" }, "refs/heads/both", a],
  ])("%j is %s", (wanted, ref, commit) => {
    const name = ref.replace(/^refs\/\w+\//, "");
    expect(pickRef(refs, wanted)).toEqual({ ref, name, commit });
  });

  test.each([
    [{ branch: "gone" }, "NotFound", /no branch gone, which may have been deleted; .* main, x/],
    [{ branch: "constructor" }, "NotFound", /no branch constructor/],
    [{ tag: "main" }, "NotFound", /no tag main.*both, same/],
    [{ semver: "3.x" }, "NotFound", /no tag .* matches 3.x; it has v2.0.0-rc.1, v1.10.0/],
    [{ semver: "newest" }, "InvalidInput", /neither a version nor a range/],
    [{ name: "both" }, "InvalidInput", /write refs\/heads\/both or refs\/tags\/both/],
    [{ name: "1234567" }, "InvalidInput", /give all its digits/],
    [{ name: "--upload-pack=x\n" }, "NotFound", /no branch or tag --upload-pack=x, which/],
  ])("%j is refused", (wanted, code, message) => {
    const error = expect.objectContaining({ code, message: expect.stringMatching(message) });
    expect(() => pickRef(refs, wanted)).toThrow(error);
  });

  test("says what a repository lacks", () => {
    expect(() => pickRef({ branches: {}, tags: {} }, { branch: "main" })).toThrow("is empty");
    const bare = { branches: { dev: a }, tags: { v1: a } };
    expect(() => pickRef(bare, {})).toThrow("no default branch; name one: its branches are dev");
    expect(() => pickRef(bare, { semver: "1.x" })).toThrow("none is a full version");
  });
});

test("a commit's id has all its digits", () => {
  const texts = [a, "0".repeat(64), a.slice(1), `${a}0`, a.toUpperCase(), `${a}\n`];
  expect(texts.filter(isCommitId)).toEqual([a, "0".repeat(64)]);
});

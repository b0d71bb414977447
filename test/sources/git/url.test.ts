import { expect, test } from "vitest";
import { checkGitUrl, gitUrlPattern, repositoryNameOf } from "../../../src/sources/git/url.js";

const check = (url: string, local: boolean) => () => checkGitUrl(url, { local });

test.each([
  "https://example.com/team/shop.git",
  "https://example.com:8443/My%20Team/_git/shop",
  "https://[::1]/shop/",
  "ssh://example.com/~team/shop",
  "ssh://git@example.com:2222/team/shop.git",
  "git@example.com:team/shop.git",
  "git@example.com:/srv/shop/.git",
])("anyone may name %s", (url) => {
  expect(url).toMatch(gitUrlPattern);
  expect(check(url, false)).not.toThrow();
  expect(check(url, true)).not.toThrow();
  expect(repositoryNameOf(url)).toBe("shop");
});

test.each([
  "http://example.com/shop",
  "git://example.com/shop",
  "file:///srv/shop",
  "/srv/shop",
  "../shop",
  "alias:shop",
])("only the user may name %s", (url) => {
  expect(url).not.toMatch(gitUrlPattern);
  expect(check(url, false)).toThrow("not allowed");
  expect(check(url, true)).not.toThrow();
});

test.each([
  "",
  "ext::sh -c hunter2",
  "ext://hunter2",
  "--upload-pack=hunter2",
  "ssh://-oProxyCommand=hunter2/shop",
  "-hunter2@example.com:shop",
  "https://example.com/shop?token=hunter2",
  "https://example.com/shop\n",
  "https://hunter2@example.com/shop",
  "https://me:hunter2@example.com/shop",
  "https://me:hunter2/x@example.com/shop",
  "ssh://me:hunter2@example.com/shop",
  "me:hunter2@example.com:shop",
])("nobody may name %j, and it is not quoted", (url) => {
  expect(url).not.toMatch(gitUrlPattern);
  for (const local of [true, false]) expect(check(url, local)).toThrow(/^the Git URL(?!.*hunter2)/);
});

test.each(["git@-oX:shop", "git@example.com:-shop", "ssh://git@-oX/shop"])(
  "a tenant cannot pass an option in %s",
  (url) => expect(check(url, false)).toThrow("not allowed"),
);

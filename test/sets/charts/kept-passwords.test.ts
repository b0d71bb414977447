import { hash } from "node:crypto";
import { compareSync, hashSync } from "bcryptjs";
import fc from "fast-check";
import { expect, it } from "vitest";
import { newAuthority } from "../../../src/sandbox/certificate.js";
import { finderAmong, generatedIn, withTexts } from "../../../src/sets/charts/generated-values.js";
import { keptPasswords } from "../../../src/sets/charts/kept-passwords.js";
import { withCopiesReplaced } from "../../../src/sets/charts/password-copies.js";
import { configMap, secret } from "../../support/objects.js";

/** `template` gives the values of a Secret for the password that a render draws. */
async function carried(template, earlier, draws = ["aFirstDraw1", "bSecondDraw2"]) {
  const [first, second] = draws.map((it) => [secret("db", template(it))]);
  const found = await keptPasswords(generatedIn(first, second), () => secret("db", earlier));
  const keysOf = (values) => values.map(({ path }) => path.at(-1));
  const values = withTexts(first, found.kept)[0].stringData;
  return { values, lost: keysOf(found.lost), renewed: keysOf(found.renewed) };
}

const copies = (password, host = "db") => ({
  password,
  url: `pg://u:${new URLSearchParams({ "": password }).toString().slice(1).replaceAll("*", "%2A").replaceAll("%7E", "~")}@${host}/x`,
  json: JSON.stringify({ password, host }).replace(
    /[<>&]/g,
    (it) => `\\u00${it.charCodeAt(0).toString(16)}`,
  ),
  basic: `Basic ${btoa(`u:${password}`)}`,
  digest: hash("sha256", password),
});

it("gives every copy the password that stays, whatever its characters", async () => {
  // Each has characters that tell the escapes apart, and ends that differ as random ones do.
  const password = fc.string({ minLength: 12, maxLength: 20 }).map((it) => `${it}* <`);
  const draws = fc
    .tuple(password, password, password)
    .map((all) => all.map((it, at) => at + it + at));
  const property = fc.asyncProperty(draws, fc.boolean(), async ([was, ...drawn], hasCopies) => {
    const earlier = hasCopies ? copies(was, "old") : { password: was };
    expect(await carried(copies, earlier, drawn)).toEqual({
      values: copies(was),
      lost: [],
      renewed: [],
    });
  });
  await fc.assert(property, { seed: 1 });
});

it.for(["url", "json"])("finds a password of which only the %s is left", async (key) => {
  const { values } = await carried(copies, { [key]: copies("0ldPassword")[key] });
  expect(values).toEqual(copies("0ldPassword"));
});

it("escapes a password for JSON where the new one needed no escape", async () => {
  expect((await carried(copies, { password: 'a"b\\c<d' })).values.json).toBe(
    copies('a"b\\c<d').json,
  );
});

it("counts a password as lost if its copies differ", async () => {
  expect((await carried(copies, { ...copies("0ldPassword"), password: "rotated" })).lost).toContain(
    "url",
  );
});

it("counts a password as lost if it stands beside a kept one in text that has changed", async () => {
  const template = (it, host = "new") => ({
    password: it,
    conf: `${host}: ${it} ${hash("md5", it)}`,
  });
  expect((await carried(template, template("0ldPassword", "old"))).lost).toEqual(["conf"]);
});

it("keeps the hash of a password that stays, or makes one", async () => {
  const template = (password) => ({ password, users: `admin:${hashSync(password, 10)}` });
  const earlier = template("0ldPassword");
  expect((await carried(template, earlier)).values).toEqual(earlier);
  const { users } = (await carried(template, { password: "0ldPassword" })).values;
  expect(compareSync("0ldPassword", users.replace("admin:", ""))).toBe(true);
});

it("keeps each hash in a file of several", async () => {
  const users = (it) => `a:${hashSync(it, 10)}\nb:${hashSync(hash("md5", it), 10)}`;
  const template = (it) => ({ a: it, b: hash("md5", it), users: users(it) });
  const earlier = template("0ldPassword");
  expect((await carried(template, earlier)).values).toEqual(earlier);
});

it.for([
  ["the same", "host = right", []],
  ["another", "host = typo", ["conf"]],
  ["one more", "host = right\ndebug = true", ["conf"]],
])(
  "keeps a file with %s setting between two passwords only if none changed",
  async ([, setting, lost]) => {
    const template = (it, between = "host = right") => ({
      conf: `a = ${it}\n${between}\nb = ${hash("md5", it)}`,
    });
    const earlier = template("0ldPassword", setting);
    const values = lost.length > 0 ? template("aFirstDraw1") : earlier;
    expect(await carried(template, earlier)).toMatchObject({ values, lost });
  },
);

it("makes a key anew with its certificate, wherever that is", async () => {
  const render = () => {
    const { certificate, key } = newAuthority();
    return [secret("db", { key }), configMap("ca", { certificate })];
  };
  const found = await keptPasswords(generatedIn(render(), render()), finderAmong(render()));
  expect([found.kept.length, found.renewed.length]).toEqual([0, 1]);
});

it("replaces a password with a longer form of itself only once", () => {
  const change = { from: "hunter22", to: "hunter22x" };
  expect([change, change].reduce(withCopiesReplaced, "u:hunter22@db")).toBe("u:hunter22x@db");
});

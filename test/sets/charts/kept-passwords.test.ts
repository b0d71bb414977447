import { hash } from "node:crypto";
import { compareSync, hashSync } from "bcryptjs";
import fc from "fast-check";
import { expect, it } from "vitest";
import { newAuthority } from "../../../src/sandbox/certificate.js";
import { finderAmong, generatedIn, withTexts } from "../../../src/sets/charts/generated-values.js";
import { keptPasswords } from "../../../src/sets/charts/kept-passwords.js";
import { withCopiesReplaced } from "../../../src/sets/charts/password-copies.js";
import { configMap, secret } from "../../support/objects.js";

const draw = (index) => hash("sha256", String(index), "base64").replace(/\W/g, "").slice(0, 11);

/** `template` gives the values of a Secret for the password that a render draws. */
async function carried(template, earlier, draws = ["aFirstDraw1", "bSecondDr2w"]) {
  const render = (at) => ({ objects: [secret("db", template(draws[at] ?? draw(at)))] });
  const [first, second] = [render(0).objects, render(1).objects];
  const found = await keptPasswords(
    generatedIn(first, second),
    () => secret("db", earlier),
    render,
  );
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
  const password = fc.string({ minLength: 16, maxLength: 16 }).map((it) => `${it}* <`);
  const draws = fc
    .tuple(password, password, password)
    .map((all) => all.map((it, at) => at + it + at));
  const property = fc.asyncProperty(draws, fc.boolean(), async ([was, ...drawn], hasCopies) => {
    const earlier = hasCopies ? copies(was, "old") : { password: was };
    expect(await carried(copies, earlier, [...drawn, "\t".repeat(21)])).toEqual({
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
  expect((await carried(copies, { password: 'a"b\\c<d1234' })).values.json).toBe(
    copies('a"b\\c<d1234').json,
  );
});

it("counts a password as lost if its copies differ", async () => {
  expect(
    (await carried(copies, { ...copies("0ldPassword"), password: "rotatedOnce" })).lost,
  ).toContain("url");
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

const between = (setting) => (it) => `${it}${setting}${hash("md5", it)}`;
const users = (last) => (it) => (it < "b" ? `alice,${last}` : `${last},alice`);
const given = hashSync("given", 10);
const salted = (it) => given.slice(0, -11) + it;

it.for([
  ["a name before a slash", (it) => `scott/${it}`, (it) => `tiger/${it}`],
  ["a name before an equals sign", (it) => `alice=${it}`, (it) => `bobby=${it}`],
  ["one letter that touches it", (it) => `${it}a`, (it) => `${it}b`],
  ["a name in base64", (it) => btoa(`scott:${it}`), (it) => btoa(`tiger:${it}`)],
  ["its length", (it) => it.slice(0, 8), (it) => hash("md5", it)],
  ["a sign between two", between('\nallow: "*"\n'), between('\nallow: ""\n')],
  ["a short word between two", between(":ro:"), between(":rw:")],
  [
    "a list in random order",
    (it) => `${users("mally")(it)} ${it}`,
    (it) => `${users("carol")(it)} ${it}`,
  ],
])("keeps a password, but counts it as lost after a change of %s", async ([, before, after]) => {
  const earlier = { key: before("0ldPassword") };
  expect(await carried((it) => ({ key: before(it) }), earlier)).toMatchObject({
    values: earlier,
    lost: [],
  });
  expect((await carried((it) => ({ key: after(it) }), earlier)).lost).toEqual(["key"]);
});

it("takes a list in random order for no password", async () => {
  const found = await carried((it) => ({ key: users("carol")(it) }), { key: "alice,mally" });
  expect(found).toEqual({ values: { key: "alice,carol" }, lost: [], renewed: [] });
});

it("keeps a password though two renders agree in part by chance", async () => {
  const earlier = { key: "0ldPassword" };
  const found = await carried((key) => ({ key }), earlier, ["same/Draw-1", "same/Other2"]);
  expect(found.values).toEqual(earlier);
});

it.for([
  ["a hash", (it) => salted(hash("md5", it).slice(0, 11))],
  ["a certificate", () => newAuthority().certificate],
])("counts a password in one value with %s as lost", async ([, made]) => {
  const template = (it) => ({ conf: `key = ${it}\n${made(it)}`, alone: `admin:${made(it)}` });
  expect((await carried(template, template("0ldPassword"))).lost).toEqual(["conf"]);
});

it("keeps a key beside a certificate that is not its own", async () => {
  const template = () => ({ key: newAuthority().key, certificate: newAuthority().certificate });
  const earlier = template();
  expect(await carried(template, earlier)).toMatchObject({
    values: { key: earlier.key },
    renewed: ["certificate"],
  });
});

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

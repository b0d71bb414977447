import { expect, it } from "vitest";
import { omissionsOf, originOf, sensitiveOf } from "../../src/objects/origin.js";
import { parseFiles } from "../../src/sources/parse-files.js";
import { configMap } from "../support/objects.js";

const { signal } = new AbortController();
const file = (name, text, skip?) => ({ name, content: Buffer.from(text), skip });
const app = (name = "app") => file("app.yaml", JSON.stringify(configMap(name)));
const parse = async (
  namespace,
  files = [app()],
  { sensitive = [], onWarning = undefined } = {},
) => {
  const decryptor = { decrypt: async (it) => it, sensitive };
  return (await parseFiles(files, "", { signal, cluster: { namespace }, onWarning }, decryptor))[0];
};

it("shares one frozen copy within a namespace, and none beyond it", async () => {
  const [first, second] = await Promise.all([parse("a"), parse("a")]);
  expect(second.data).toBe(first.data);
  expect((await parse("a")).data).toBe(first.data);
  expect((await parse("b")).data).not.toBe(first.data);
  expect((await parse("a", [app("other")])).metadata.name).toBe("other");
  expect(() => (first.data.added = "")).toThrow(TypeError);
});

it("keeps what is recorded about each read apart", async () => {
  const files = [app(), file(".hidden.yaml", "", "hidden")];
  const marked = await parse("a", files, { sensitive: ["hunter22"] });
  const plain = await parse("a");
  expect(plain.data).toBe(marked.data);
  expect([sensitiveOf([marked]), omissionsOf([marked]).length]).toEqual([["hunter22"], 1]);
  expect([sensitiveOf([plain]), omissionsOf([plain]).length]).toEqual([[], 0]);
  expect(originOf(plain)).toBe("app.yaml:1");
});

it("warns each reader of a shared copy", async () => {
  const warnings = [];
  const read = () =>
    parse("a", [app(), file("b.yaml", "")], { onWarning: (it) => warnings.push(it) });
  await Promise.all([read(), read()]);
  expect(warnings).toEqual(Array(2).fill(expect.stringContaining("b.yaml")));
});

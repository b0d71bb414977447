import fc from "fast-check";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { parseManifests } from "../../src/manifests/parse.js";
import { escapedForYaml, stringifyJson } from "../../src/objects/json.js";
import { applyPatches } from "../../src/sources/patches.js";
import { Decryptor } from "../../src/sources/sops/decryptor.js";
import { widget } from "../manifests/values.js";
import { fuzzing } from "../support/fuzz.js";
import { pathWithHelm } from "../support/programs.js";
import { ageKey, encrypt } from "../support/sops.js";

const { signal } = new AbortController();
beforeAll(async () => void vi.stubEnv("PATH", await pathWithHelm()));
afterAll(() => void vi.unstubAllEnvs());

test("a patch changes nothing but what it names", async () => {
  const objects = fc
    .sample(widget, fuzzing(40))
    .map((it, at) => ({ ...it, metadata: { name: `w${at}` } }));
  const patch = { target: { name: "w.*" }, patch: [{ op: "add", path: "/patched", value: 1 }] };
  const context = { signal, namespace: "shop", fill: (it) => it };
  const patched = await applyPatches(objects, [patch], context);
  objects.forEach((it, at) => expect(patched[at]).toEqual({ ...it, patched: 1 }));
});

test.for(["a.yaml", "a.json"])("sops gives back each text of %s as it was", async (name) => {
  const unit = fc.constantFrom(..."\n\r\t \"'\\:-#&*|>{é😀\u0085\u2028\uFEFF0", "---", "no", "1e3");
  const texts = fc.sample(fc.string({ unit, maxLength: 5 }), fuzzing(100));
  const object = { apiVersion: "v1", kind: "Widget", metadata: { name: "a" }, texts };
  const key = await ageKey();
  const file = await encrypt(escapedForYaml(stringifyJson(object)), key, { name });
  const context = { signal, cluster: { namespace: "shop" }, decryption: { keys: key.identity } };
  const plain = await new Decryptor(context).decrypt(Buffer.from(file), name);
  expect(parseManifests(Buffer.from(plain).toString())).toEqual([object]);
});

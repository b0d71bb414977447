import { beforeEach, describe, expect, test, vi } from "vitest";
import { parseManifests } from "../../../src/manifests/parse.js";
import { originOf } from "../../../src/objects/origin.js";
import { Decryptor } from "../../../src/sources/sops/decryptor.js";
import { encrypt } from "../../support/sops.js";
import {
  decrypt,
  key,
  secretNamed,
  secretValues,
  sopsConfig,
  tenant,
  user,
  withUserKey,
} from "./contexts.js";

beforeEach(withUserKey);

const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: plain}\n";
const carrier = "apiVersion: a.dev/v1\nkind: SopsSecret\nmetadata: {name: c}\ndata: {a: hidden}\n";
const samples = {
  yaml: 'b: hunter2\n"10": 1\n"2": true\n',
  json: '{\n\t"b": "hunter2",\n\t"10": 1,\n\t"2": true\n}\n',
  dotenv: "# note\nB=hunter2\nA_unencrypted=open\nC=1\n",
  ini: "[db]\nb             = hunter2\na_unencrypted = open\n",
  binary: "hunter2",
} as const;
const formats = Object.keys(samples) as (keyof typeof samples)[];
const encrypted = Object.fromEntries(
  await Promise.all(
    formats.map(async (it) => [it, await encrypt(samples[it], key, { format: it })]),
  ),
);
const secret = await encrypt(secretNamed("a"), key, secretValues);

describe.each([
  ["for the user", () => user],
  ["for a tenant", () => tenant()],
])("%s", (_, context) => {
  test.each(formats)("decrypts %s whatever the file's name", async (format) => {
    const { text, sensitive } = await decrypt(context(), encrypted[format], "secret.enc");
    expect([text, sensitive]).toEqual([samples[format], ["hunter2"]]);
  });

  test.each(formats)("decrypts %s that was saved as UTF-16 with CRLF", async (format) => {
    const saved = Buffer.from(`\uFEFF${encrypted[format].replaceAll("\n", "\r\n")}`, "utf16le");
    expect((await decrypt(context(), saved)).text).toBe(samples[format]);
  });

  test("decrypts a stream of encrypted files and plain documents, and keeps their lines", async () => {
    const two = `${secretNamed("b", "second")}---\n---\n${secretNamed("c", "|+\n        third\n")}`;
    const json = JSON.stringify(parseManifests(secretNamed("d", "fourth"))[0]);
    const files = [secret, configMap, await encrypt(two, key, secretValues), secret, configMap];
    const last = await encrypt(json, key, { format: "json" });
    const stream = `---\n${files.join("--- # next\n")}---\n${last}${last}`;
    const { text, sensitive } = await decrypt(context(), stream);
    const objects = parseManifests(text);
    expect(objects.map((it) => it.metadata.name).join(" ")).toBe("a plain b c a plain d d");
    expect(objects[3].stringData).toEqual({ password: "third\n\n" });
    expect(sensitive).toEqual(["hunter2", "second", "third\n\n", "fourth"]);
    const before = parseManifests(
      `---\n${files.join("---\n").replace(/^sops:\n( .*\n)+/gm, (it) => it.replace(/^/gm, "#").slice(0, -1))}`,
    );
    expect(objects.slice(0, 6).map(originOf)).toEqual(before.map(originOf));
  });

  test("keeps the type and the exact text of each value", async () => {
    const texts = [
      "0123",
      "yes",
      "n",
      "1e3",
      "0x1F",
      "1_000",
      "~",
      "2024-01-01",
      "1:20",
      "<<",
      "=",
    ];
    const odd = [
      "a\nb\n",
      " a\n b",
      "\n\na",
      "\ta\nb",
      "a\r\nb",
      "a \n",
      "a\n---\nb",
      "#a",
      "&a b",
    ];
    const wide = [
      "é😀",
      "a\u2028b",
      "a\n\u2029b\n",
      "a\u0085b",
      "\uFEFFa",
      "a\0b",
      "x ".repeat(99),
    ];
    const values = {
      list: [...texts, ...odd, ...wide],
      number: 1234,
      on: true,
      float: 0.5,
      none: null,
    };
    const json = JSON.stringify({ apiVersion: "v1", kind: "A", metadata: { name: "a" }, values });
    const escaped = json.replace(
      /[\u0085\u2028\u2029\uFEFF]/g,
      (it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
    const { text } = await decrypt(context(), await encrypt(escaped, key));
    expect(parseManifests(text)[0].values).toEqual(values);
  });

  test("decrypts a file whose comments choose what is encrypted", async () => {
    const plain = "# hide\na: hunter2\nb: open\n";
    const config = await sopsConfig({ encrypted_comment_regex: "hide" });
    const { text, sensitive } = await decrypt(context(), await encrypt(plain, key, { config }));
    expect([text, sensitive]).toEqual([plain, ["hunter2"]]);
  });
});

test("returns the same bytes, and needs no sops, unless a file is encrypted", async () => {
  const contents = [
    "",
    configMap,
    Buffer.from([0xff, 0, 1]),
    Buffer.concat([Buffer.from([0x80]), Buffer.from(secret)]),
    "sops:\n  enabled: true\nnote: ENC[AES256_GCM, starts a value\n",
    `#!/bin/sh\ncat <<END\n${secret}END\n`,
    `#!/bin/sh\ncat <<END\n${encrypted.dotenv}END\n`,
    await encrypt(carrier, key, secretValues),
    await encrypt(JSON.stringify(parseManifests(carrier)[0]), key, {
      ...secretValues,
      format: "json",
    }),
    ...formats.map((it) => `${configMap}data:\n  a: |\n${encrypted[it].replace(/^/gm, "    ")}`),
    ...formats.map((it) => JSON.stringify({ data: encrypted[it] })),
  ].map((it) => Buffer.from(it));
  vi.stubEnv("PATH", "");
  for (const it of contents) expect(await new Decryptor(user).decrypt(it, "a.yaml")).toBe(it);
});

test("leaves a SopsSecret encrypted beside a Secret of the same file", async () => {
  const file = await encrypt(`${carrier}---\n${secretNamed("a")}`, key, secretValues);
  const { text, sensitive } = await decrypt(user, file);
  expect(text).toBe(`${file.split(/^---\n/m)[0]}---\n${secretNamed("a")}`);
  expect(sensitive).toEqual(["hunter2"]);
});

test("gives back the bytes of a binary file", async () => {
  const bytes = Buffer.from([0, 0xff, 13, 10, 0x80]);
  expect((await decrypt(tenant(), await encrypt(bytes, key, { format: "binary" }))).bytes).toEqual(
    bytes,
  );
});

test("tells a JSON file with only a data key from a manifest that was encrypted as binary", async () => {
  const json = await encrypt('{"data": "hunter2"}', key, { format: "json" });
  expect((await decrypt(user, json, "a.json")).text).toBe('{"data":"hunter2"}');
  const binary = await encrypt(secretNamed("a"), key, { format: "binary" });
  const { text, sensitive } = await decrypt(user, binary, "a.json");
  expect(text).toBe(secretNamed("a"));
  expect(sensitive).toContain("hunter2");
});

test("counts neither an object's identity, nor switches and small numbers, as sensitive", async () => {
  const file = `apiVersion: v1
kind: Secret
type: Opaque
metadata: {name: db, namespace: shop, labels: {name: label}}
data: {password: ${btoa("hunter2")}}
other: {type: mysql, port: 5432, replicas: 100, tls: true, again: hunter2}
`;
  const { sensitive } = await decrypt(user, await encrypt(file, key));
  expect(sensitive).toEqual(["label", btoa("hunter2"), "hunter2", "mysql", "5432"]);
});

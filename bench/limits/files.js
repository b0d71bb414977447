// The limits on projects, plans, encrypted files, variables, schemas and what Secrets store.
import { gzipSync } from "node:zlib";
import { typeText } from "../../src/cli/types/type-text.ts";
import { KeelsonError } from "../../src/objects/errors.ts";
import { MiB } from "../../src/objects/size.ts";
import { Downloads } from "../../src/oci/downloads.ts";
import { readProjectFile } from "../../src/project/file/project-file.ts";
import { readLock } from "../../src/project/sources/lock-file.ts";
import { decodeRelease } from "../../src/sets/charts/stored-release.ts";
import { unpackRevision } from "../../src/sets/history/revision-secrets.ts";
import { readPlanFile } from "../../src/sets/saved-plan/plan-file.ts";
import { readAgeKeys } from "../../src/sources/sops/age-keys.ts";
import { Decryptor } from "../../src/sources/sops/decryptor.ts";
import { partsOf } from "../../src/sources/sops/formats.ts";
import { substitute } from "../../src/sources/variables.ts";
import { ageKey, encrypt } from "../../test/support/sops.ts";
import { aliasBomb, bomb, signal, sparse, times } from "./inputs.js";

const project = (input, refusal) => ({ input, refusal, read: (it) => readProjectFile(it.path) });
const projectOf = (environments, sets) =>
  JSON.stringify({
    apiVersion: "keelson.dev/v1alpha1",
    kind: "Project",
    metadata: { name: "a" },
    spec: { environments: Object.fromEntries(times(environments, (i) => [`e${i}`, {}])), sets },
  });
const set = (index, more) => ({
  name: `s${index}`,
  namespace: "a",
  source: { path: "a" },
  ...more,
});
const pin = (set) => ({
  set,
  kind: "oci",
  from: "a",
  wanted: "a",
  digest: `sha256:${"0".repeat(64)}`,
});

/** These readers give nothing for what they refuse, and their callers the error. */
const stored = (input, decode) => ({
  input,
  refusal: /unreadable/,
  read({ bytes }) {
    if (!decode(bytes())) throw new KeelsonError("Refused", "it is unreadable");
  },
});
const release = (input) => stored(input, (bytes) => decodeRelease(btoa(bytes.toString("base64"))));
const revision = (input) => stored(input, (bytes) => unpackRevision({ bytes }));

const encrypted = (input, refusal) => ({
  input,
  refusal,
  read({ bytes }) {
    for (const part of partsOf(bytes(), "a.yaml")) part.withBlock?.({});
  },
});
const sopsBlock = "sops: {mac: 'ENC[AES256_GCM,data:a]'}\n";

const variable = (text, value, refusal) => ({
  refusal,
  read: () => substitute([{ spec: text }], { a: value() }),
});

export const fileCases = {
  "A project file past 4 MiB": project(sparse(4 * MiB + 1), /4 MiB/),
  "A project file with an alias bomb": project(() => aliasBomb, /5 million/),
  "A project of 501 sets": project(() => projectOf(1, times(501, set)), /500 items/),
  "A project of 101 environments": project(() => projectOf(101, [set(0)]), /100 environments/),
  "A project whose 500 sets have 101 dependencies": project(() => {
    const dependsOn = times(101, (i) => ({ name: `s${i}` }));
    return projectOf(
      100,
      times(500, (i) => set(i, { dependsOn })),
    );
  }, /100 items|cycle/),
  "A project with a million mistakes": project(
    () => projectOf(1, [set(0, { patches: Array(1e6).fill(0) })]),
    /100 items|more$/,
  ),
  "A lock past 16 MiB": {
    input: sparse(16 * MiB + 1),
    read: ({ path }) => readLock(path),
    refusal: /16 MiB/,
  },
  "A lock of 50,000 pins, one of them twice": {
    input: () =>
      JSON.stringify({ format: 1, pins: [...times(5e4, (i) => pin(`s${i}`)), pin("s0")] }),
    read: ({ path }) => readLock(path),
    refusal: /twice/,
  },
  "A plan past 256 MiB": {
    input: sparse(256 * MiB + 1),
    read: ({ path }) => readPlanFile(path, "Set"),
    refusal: /256 MiB/,
  },
  "A revision that unpacks to 1 GiB": revision(() => bomb(1024, " ")),
  "A revision of 250 MiB of empty maps": revision(() => bomb(250, "{}, ", "[", "{}]")),
  "A Helm release that unpacks to 1 GiB": release(() => bomb(1024, " ")),
  "A Helm release of 60 MiB of empty maps": release(() => bomb(60, "{}, ", "[", "{}]")),
  "A Helm release of a million levels": release(() => gzipSync("[".repeat(1e6) + "]".repeat(1e6))),
  "An encrypted file with an alias bomb": encrypted(() => aliasBomb + sopsBlock, /5 million/),
  "An encrypted file of 30 million JSON documents": encrypted(() => "{}".repeat(3e7), /100000 doc/),
  "An encrypted file of 3 million lines": encrypted(
    () => `[sops]\n${"a\n".repeat(3e6)}`,
    /2 million/,
  ),
  "An encrypted file with a line of a million spaces": encrypted(
    () => `${sopsBlock}a: "\nb${" ".repeat(1e6)}"\n`,
    /layout|invalid YAML/,
  ),
  "1,001 encrypted files": {
    async input() {
      const key = await ageKey();
      return JSON.stringify({ keys: key.identity, file: await encrypt("a: b", key) });
    },
    async read({ text }) {
      const { keys, file } = JSON.parse(text());
      const cluster = { namespace: "a", artifacts: { downloads: new Downloads() } };
      const decryptor = new Decryptor({ signal, cluster, decryption: { keys } });
      for (const name of times(1001, String)) await decryptor.decrypt(Buffer.from(file), name);
    },
    refusal: /1000 encrypted files/,
  },
  "Age keys past 64 KiB": {
    read() {
      const digits = (i) => i.toString(8).replaceAll("1", "9").padStart(58, "Q");
      const keys = times(874, (i) => `AGE-SECRET-KEY-1${digits(i)}`).join("\n");
      const client = { find: async () => ({ data: { "a.agekey": btoa(keys) } }) };
      return readAgeKeys({ signal, cluster: { client, namespace: "a" } }, "a");
    },
    refusal: /64 KiB/,
  },
  "Variables that add 65 MiB": variable("${keelson.a}".repeat(65), () => "a".repeat(MiB), /64 MiB/),
  "A JSON variable of a million levels": variable(
    "${keelson.a:json}",
    () => "[".repeat(1e6) + "]".repeat(1e6),
    /too deep/,
  ),
  "JSON variables that add 6 million values": variable(
    Array(20).fill("${keelson.a:json}"),
    () => `[${"{},".repeat(3e5)}{}]`,
    /more values/,
  ),
  "A CRD's schema of 101 objects": {
    read() {
      const nested = (inner) => ({ type: "object", additionalProperties: inner });
      typeText(times(101, String).reduce(nested, {}), { path: "$", depth: 0 });
    },
    refusal: /100 levels/,
  },
};

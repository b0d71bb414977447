import { hash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { dump, load } from "js-yaml";
import { parseAst } from "rolldown/parseAst";
import { expect, test } from "vitest";
import { kindsModuleOf } from "../../src/cli/types/kinds-module.js";
import { servedKindsOf } from "../../src/cli/types/served-kinds.js";
import { parseManifests } from "../../src/manifests/parse.js";
import { readProjectFile } from "../../src/project/file/project-file.js";
import { readLock } from "../../src/project/sources/lock-file.js";
import { recordsIn, unpackRevision } from "../../src/sets/history/revision-secrets.js";
import { readPlanFile } from "../../src/sets/saved-plan/plan-file.js";
import { scratchFolder } from "../support/files.js";
import { damaged, damagedDocument, fuzz, reshaped, secret } from "../support/fuzz.js";

const fixture = (name: string) =>
  load(readFileSync(`test/compatibility/project-1/${name}`, "utf8"));

test("a project file", async (t) => {
  const path = join(await scratchFolder(t), "keelson.yaml");
  const project = fixture("keelson.yaml");
  project.spec.sets[0].values.password = secret;
  const read = async (text: string) => {
    writeFileSync(path, text);
    const file = await readProjectFile(path);
    for (const name of file.environments) (await file.environment(name)).setsOn("a");
  };
  await fuzz(damagedDocument([project], dump), read, 40);
});

test("a project's lock", async (t) => {
  const path = join(await scratchFolder(t), "keelson.lock");
  const read = (text: string) => (writeFileSync(path, text), readLock(path));
  await fuzz(damagedDocument([fixture("keelson.lock")], dump), read, 40);
});

test("a plan file, also with a checksum that fits its damage", async (t) => {
  const path = join(await scratchFolder(t), "plan");
  const fileOf = (body: string) => `keelson plan 1 ${hash("sha256", body)}\n${body}`;
  const plans = [{ id: secret, kind: "Set" }, { encrypted: ["a", "b", "c", "d"] }];
  const [plain] = plans.map((it) => JSON.stringify(it));
  const texts = fc.oneof(
    damaged([fileOf(plain)]),
    damaged([plain]).map(fileOf),
    reshaped(plans).map((it) => fileOf(JSON.stringify(it))),
  );
  await fuzz(texts, (text) => (writeFileSync(path, text), readPlanFile(path, "Set", "")), 60);
});

test("a revision's Secrets", async () => {
  const record = { revision: 1, id: "abcdef", time: "2027-01-01T00:00:00Z" };
  await fuzz(reshaped([[record, record]]), (records) => {
    const annotated = (it: unknown) => ({
      metadata: { annotations: { "keelson.dev/record": JSON.stringify(it) } },
    });
    recordsIn([records].flat().map(annotated));
  });
  const object = { apiVersion: "v1", kind: "Secret", metadata: { name: "a" } };
  await fuzz(reshaped([{ content: { objects: [object] }, withheld: [] }]), (stored) => {
    const unpacked = unpackRevision({ bytes: gzipSync(JSON.stringify(stored)) });
    if (!unpacked) return;
    expect(unpacked.withheld).toBeInstanceOf(Array);
    for (const { metadata } of unpacked.content.objects) expect(metadata.name).toBeTypeOf("string");
  });
});

test("any CRD gives a module that parses, and has no statement but its own", () => {
  const properties = {
    mode: { type: "string", enum: ["a", "b"], nullable: true, description: "Text." },
    list: { type: "array", items: { type: "object", additionalProperties: { type: "integer" } } },
  };
  const schema = { openAPIV3Schema: { type: "object", required: ["mode"], properties } };
  const version = {
    name: "v1",
    served: true,
    deprecated: true,
    deprecationWarning: "Old.",
    schema,
  };
  const crd = {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: "a" },
    spec: { group: "a.test", names: { kind: "Site" }, versions: [version] },
  };
  const breakouts = ["*/ run(); /*", '"; run(); "', "\u2028run()", "`${run()}`", "\\", "\ud800"];
  const texts = fc.oneof(
    damaged([JSON.stringify(crd)], breakouts),
    reshaped([crd], breakouts).map((it) => JSON.stringify(it)),
  );
  return fuzz(texts, (text) => {
    const module = kindsModuleOf(servedKindsOf(parseManifests(text)));
    expect(parseAst(module.text, { lang: "ts" }).body).toHaveLength(2 + 2 * module.kinds.length);
  });
});

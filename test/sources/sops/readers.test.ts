import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { readVariablesFile, variablesByContext } from "../../../src/fleet/variables-file.js";
import { omissionsOf, sensitiveOf } from "../../../src/objects/origin.js";
import { readValues } from "../../../src/sources/helm/given-values.js";
import { configMap } from "../../../src/sources/kinds/config-map.js";
import { secret } from "../../../src/sources/kinds/secret.js";
import { readPatches } from "../../../src/sources/patches.js";
import { readManifests } from "../../../src/sources/read-manifests.js";
import { readValuesFile } from "../../../src/sources/values-from.js";
import { writeFiles } from "../../support/charts.js";
import { encrypt } from "../../support/sops.js";
import { key, secretNamed, secretValues, tenant, user, withUserKey } from "./contexts.js";

beforeEach(withUserKey);

const manifest = await encrypt(secretNamed("a"), key, secretValues);
const values = await encrypt("password: hunter2\nport: 80\n", key);

async function fileOf(text: string): Promise<string> {
  return join(await writeFiles({ file: text }), "file");
}

test("a folder's files are decrypted, and a skipped one still declares its objects", async () => {
  const skipped = await encrypt(secretNamed("b"), key, secretValues);
  const objects = await readManifests(await writeFiles({ "a.yaml": manifest, "b.enc": skipped }));
  expect(objects).toMatchObject([{ stringData: { password: "hunter2" } }]);
  expect(sensitiveOf(objects)).toEqual(["hunter2"]);
  const names: string[] = [];
  for await (const { ref } of omissionsOf(objects)[0].skipped()) names.push(ref.name);
  expect(names).toEqual(["b"]);
});

test.each([
  [configMap, manifest],
  [secret, btoa(manifest)],
])("the keys of a $name source are decrypted", async (kind, stored) => {
  const context = tenant(undefined, { files: { data: { "a.yaml": stored } } });
  const { objects } = await kind.open({ name: "files" }).load(context);
  expect(objects).toMatchObject([{ stringData: { password: "hunter2" } }]);
  expect(sensitiveOf(objects)).toEqual(["hunter2"]);
});

test("valuesFrom is decrypted, and pinned as ciphertext", async () => {
  const content = { data: { "values.yaml": values } };
  expect(await readValuesFile({ configMap: "v" }, tenant(undefined, { v: content }))).toMatchObject(
    {
      values: { password: "hunter2", port: 80 },
      sensitive: ["hunter2"],
      content,
    },
  );
});

test("--values and --set-file are decrypted", async () => {
  const token = await fileOf(await encrypt("t0ken", key, { format: "binary" }));
  const given = { valuesFiles: [await fileOf(values)], setFile: [`token=${token}`] };
  expect(await readValues(given, user)).toEqual({
    values: { password: "hunter2", port: 80, token: "t0ken" },
    sensitive: ["hunter2", "t0ken"],
  });
});

test("--patch is decrypted", async () => {
  const patches = await readPatches([await fileOf(manifest)], user);
  expect(patches).toMatchObject([{ patch: { stringData: { password: "hunter2" } } }]);
  expect(sensitiveOf(patches)).toEqual(["hunter2"]);
});

test("--variables is decrypted, and the pieces of a JSON value are sensitive too", async () => {
  const given = { pin: "0123", db: '{"password": "hunter2", "pool": 5}' };
  const file = await readVariablesFile(
    await fileOf(await encrypt(JSON.stringify({ eu: given }), key)),
  );
  const variables = variablesByContext([], ["eu"], file).get("eu")!;
  expect(variables).toEqual({ cluster: "eu", ...given });
  for (const it of [file.get("eu")!, variables]) {
    expect(sensitiveOf([it])).toEqual(["0123", given.db, "hunter2"]);
  }
});

import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { connect } from "../../src/index.js";
import { ArtifactStore } from "../../src/oci/artifact-store.js";
import { openArtifact } from "../../src/sources/oci/artifact.js";
import { sourceOf } from "../../src/sources/source-kinds.js";
import { plain, startFront } from "../oci/front.js";
import { packCharts, pushCharts, runHelm, scratchFolder } from "../support/chart-repository.js";
import { chartYaml } from "../support/charts.js";
import { formats, keyPair, sign } from "../support/cosign.js";
import { startRegistry } from "../support/registry.js";
import { freshNamespace, sharedSandbox } from "../support/sandbox.js";

let cluster, open, guarded, ours, theirs;
beforeAll(async () => {
  cluster = await connect({ kubeconfig: sharedSandbox().kubeconfig });
  [open, guarded] = await Promise.all([startRegistry(), startRegistry({ login: true })]);
  [ours, theirs] = await Promise.all([keyPair(), keyPair()]);
});
afterAll(() => Promise.all([cluster.close(), open.stop(), guarded.stop()]));

const { signal } = new AbortController();
const signedBy = { secret: "keys" };

async function tenant() {
  const namespace = await freshNamespace();
  const secret = (name: string, stringData: object) =>
    cluster.client.apply({
      apiVersion: "v1",
      kind: "Secret",
      metadata: { namespace, name },
      stringData,
    });
  await secret("keys", { "cosign.pub": ours.publicKey, "README.md": "Ask the platform team." });
  const start = () => ({
    cluster: { client: cluster.client, namespace, artifacts: new ArtifactStore() },
    signal,
  });
  return { namespace, secret, start };
}

it("an artifact takes its login and its keys from the tenant's Secrets", async () => {
  const { secret, start } = await tenant();
  const [context, ref] = [start(), `${guarded.host}/shop:1`];
  const pull = async (fields: object) =>
    (await openArtifact({ ...plain, ref, signedBy, ...fields }, context)).pull();
  const digest = await guarded.push("shop:1", { file: "kind: Shop" });
  await sign(ref, ours, guarded);
  await secret("basic", guarded.login);
  await secret("docker", { ".dockerconfigjson": guarded.dockerConfig });
  for (const pullSecret of ["basic", "docker"])
    expect((await pull({ pullSecret })).digest).toBe(digest);
  await expect(pull({})).rejects.toThrow(/401; .* give a pull secret/);
  await expect(pull({ signedBy: { secret: "basic" } })).rejects.toThrow("no key that ends in .pub");
  await expect(pull({ signedBy: { secret: "absent" } })).rejects.toThrow("does not exist");
  await secret("keys", { "cosign.pub": theirs.publicKey });
  await expect(pull({ pullSecret: "basic" })).rejects.toThrow("none of the given keys");
});

it("a chart that is pinned by its archive's digest is verified and pulled from Docker's registry", async () => {
  const { secret, start } = await tenant();
  const home = await scratchFolder();
  await writeFile(join(home, "logins.json"), guarded.dockerConfig);
  const [path] = await packCharts(home, { "Chart.yaml": chartYaml("shop", "1.0.0") });
  const repo = `oci://${guarded.host}/charts`;
  await runHelm(home, "push", path, repo, "--plain-http", "--registry-config=logins.json");
  await sign(`${guarded.host}/charts/shop:1.0.0`, ours, guarded);
  await secret("login", guarded.login);
  const spec = { ...plain, repo, name: "shop", secret: "login", signedBy };
  const pin = (await sourceOf({ chart: spec }).resolve(start())).spec.chart as object;
  for (const fields of [pin, { ...pin, manifestDigest: undefined }]) {
    const { chart } = await sourceOf({ chart: fields }).load(start());
    expect([...(await chart.files(signal)).keys()]).toEqual(["Chart.yaml"]);
  }
});

describe.each(formats)("a Manifest's chart, signed in the %s format,", (format) => {
  async function published() {
    const { namespace, ...rest } = await tenant();
    const { host, seen } = await startFront(open);
    const push = (mark: string) =>
      pushCharts(`${open.host}/${namespace}`, { "Chart.yaml": chartYaml("shop", "1.0.0"), mark });
    await push("first");
    const spec = { ...plain, repo: `oci://${host}/${namespace}`, name: "shop", signedBy };
    return {
      ...{ ...rest, seen, push },
      source: (fields: object = {}) => sourceOf({ chart: { ...spec, ...fields } }),
      signTag: () => sign(`${open.host}/${namespace}/shop:1.0.0`, ours, { format }),
    };
  }

  it("is verified though it is cached or pinned, keeps its digest, and is repaired with no request", async () => {
    const { source, start, signTag, secret, seen, push } = await published();
    const context = start();
    const before = await source({ signedBy: undefined }).load(context);
    await before.chart.files(signal);
    const pinned = source({ version: "1.0.0", digest: before.chart.digest });
    const loads = [
      () => source().load(context),
      () => source().load(context, before.revision),
      () => pinned.load(context),
    ];
    for (const load of [...loads, () => source().resolve(context)]) {
      await expect(load()).rejects.toThrow("has no signature");
    }
    await signTag();
    for (const load of loads) {
      expect(await load()).toMatchObject({
        revision: before.revision,
        chart: { digest: before.chart.digest },
      });
    }
    await push("again");
    seen.length = 0;
    await source().load(context, before.revision);
    expect(seen).toEqual([]);
    await secret("keys", { "cosign.pub": theirs.publicKey });
    await expect(source().load(context, before.revision)).rejects.toMatchObject({
      code: "InvalidInput",
    });
    expect(source().reads).toEqual([{ kind: "Secret", name: "keys" }]);
  });

  it("is pinned so that the tag may move, and a signature covers no other archive", async () => {
    const { source, start, signTag, push } = await published();
    await signTag();
    const pin = (await source().resolve(start())).spec.chart;
    await push("unsigned");
    const { chart } = await source(pin).load(start());
    expect([chart.digest, String((await chart.files(signal)).get("mark"))]).toEqual([
      pin.digest,
      "first",
    ]);
    const { digest } = (await source({ signedBy: undefined }).load(start())).chart;
    await expect(source({ ...pin, digest }).load(start())).rejects.toThrow(
      "does not list the archive",
    );
    await signTag();
    const byTag = source({ ...pin, manifestDigest: undefined });
    await expect(byTag.load(start())).rejects.toThrow("does not list the archive");
  });
});

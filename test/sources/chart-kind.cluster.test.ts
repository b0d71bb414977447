import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { connect } from "../../src/index.js";
import { ArtifactStore } from "../../src/oci/artifact-store.js";
import { sourceOf } from "../../src/sources/source-kinds.js";
import { basic, login, startFront } from "../oci/front.js";
import { certificateAuthority } from "../support/certificates.js";
import { pushCharts, runHelm, startChartRepository } from "../support/chart-repository.js";
import { chartYaml } from "../support/charts.js";
import { keelson } from "../support/command.js";
import { startRegistry } from "../support/registry.js";
import { freshNamespace, sharedSandbox } from "../support/sandbox.js";

let cluster, registry;
beforeAll(async () => {
  cluster = await connect({ kubeconfig: sharedSandbox().kubeconfig });
  registry = await startRegistry();
});
afterAll(() => Promise.all([cluster.close(), registry.stop()]));

const { signal } = new AbortController();
const shop = (version: string, mark = version) => ({
  "Chart.yaml": chartYaml("shop", version),
  mark,
});
const markOf = async ({ chart }) => String((await chart.files(signal)).get("mark"));

async function tenant() {
  const namespace = await freshNamespace();
  const access = { client: cluster.client, namespace, artifacts: new ArtifactStore() };
  const context = { cluster: access, signal };
  const open = (spec: object) => sourceOf({ chart: { name: "shop", ...spec } });
  return {
    namespace,
    resolve: (spec: object) => open(spec).resolve!(context),
    load: (spec: object, known?: string) => open(spec).load(context, known),
    secret: (name: string, stringData: object) =>
      cluster.client.apply({
        apiVersion: "v1",
        kind: "Secret",
        metadata: { namespace, name },
        stringData,
      }),
  };
}

describe("a Manifest's chart", () => {
  it("is polled by its ETag, downloaded once, and known without a request", async () => {
    const { load } = await tenant();
    const { url: repo, publish, requests } = await startChartRepository();
    await publish(shop("1.0.0"));
    const all = await Promise.all([load({ repo }), load({ repo })]);
    expect(await Promise.all(all.map(markOf))).toEqual(["1.0.0", "1.0.0"]);
    expect(all[0]).toMatchObject({ revision: `1.0.0@${all[0].chart.digest}`, objects: [] });
    expect(await markOf(await load({ repo }))).toBe("1.0.0");
    expect(requests.splice(0).map(({ status }) => status)).toEqual([200, 200, 304]);

    await publish(shop("1.1.0"));
    const restarted = await (await tenant()).load({ repo }, all[0].revision);
    expect([restarted.revision, requests]).toEqual([all[0].revision, []]);
    expect(await markOf(restarted)).toBe("1.0.0");
    expect(await markOf(await load({ repo }))).toBe("1.1.0");
  });

  it("is pinned to its content, so a version that is published again does not pass", async () => {
    const { load, resolve } = await tenant();
    const { url: repo, publish } = await startChartRepository();
    await publish(shop("1.0.0"));
    const pin = await resolve({ repo, version: "1.x" });
    expect(pin.spec.chart).toMatchObject({ version: "1.0.0", digest: expect.any(String) });
    await publish(shop("1.0.0", "again"));
    await expect(markOf(await load(pin.spec.chart))).rejects.toThrow(/published again/);
    expect((await resolve({ repo, version: "1.x" })).version).not.toBe(pin.version);
    await expect(load({ ...pin.spec.chart, version: "1.x" })).rejects.toThrow(/exact version/);
  });

  it("is reached with its Secret, never with another's download or the process's login", async (t) => {
    const { load, secret } = await tenant();
    const ca = await certificateAuthority();
    const tls = await ca.issue({ names: ["127.0.0.1"] });
    const {
      url: repo,
      folder,
      publish,
    } = await startChartRepository({ login: basic("secret"), tls });
    await publish(shop("1.0.0"));
    const config = join(folder, "repositories.yaml");
    const flags = ["--username=robot", "--password=secret", "--insecure-skip-tls-verify"];
    await runHelm(folder, "repo", "add", "own", repo, ...flags, `--repository-config=${config}`);
    vi.stubEnv("HELM_REPOSITORY_CONFIG", config);
    t.onTestFinished(() => void vi.unstubAllEnvs());
    await secret("good", { username: "robot", password: "secret\n", "ca.crt": ca.cert });
    await secret("wrong", { username: "robot", password: "guess", "ca.crt": ca.cert });
    await secret("trust", { "ca.crt": ca.cert });
    await secret("half", { username: "robot" });
    await secret("other", { token: "secret" });

    const content = await load({ repo, secret: "good" });
    expect(await markOf(content)).toBe("1.0.0");
    for (const [secret, message] of [
      ["wrong", /401; check that the login in the source's secret/],
      ["trust", /401; .* give the source a secret/],
      [undefined, /cannot verify .* as ca\.crt/],
      ["half", /needs both of the keys/],
      ["other", /has none of the keys/],
    ]) {
      await expect(load({ repo, secret }, content.revision).then(markOf)).rejects.toThrow(message);
    }
  });

  it("is pulled from a registry with either kind of Secret, and polled by HEAD", async () => {
    const { namespace, load, secret } = await tenant();
    await pushCharts(`${registry.host}/${namespace}`, shop("1.0.0"));
    const { host, methods } = await startFront(registry, ({ request, response, forward }) =>
      request.headers.authorization === basic("secret")
        ? forward()
        : response.writeHead(401, { "www-authenticate": "Basic" }).end(),
    );
    await secret("basic", { username: "robot", password: "secret" });
    await secret("docker", { ".dockerconfigjson": login(host, "secret").dockerConfig });
    const spec = { repo: `oci://${host}/${namespace}`, version: "1.0.0", plainHTTP: true };
    const content = await load({ ...spec, secret: "basic" });
    expect(await markOf(content)).toBe("1.0.0");
    methods.length = 0;
    expect(await markOf(await load({ ...spec, secret: "docker" }))).toBe("1.0.0");
    expect(new Set(methods)).toEqual(new Set(["HEAD"]));
    await expect(markOf(await load(spec, content.revision))).rejects.toThrow(/401/);
    await pushCharts(`${registry.host}/${namespace}`, shop("1.0.0", "again"));
    expect(await markOf(await load({ ...spec, secret: "docker" }))).toBe("again");
  });

  it.each(["/tmp", "file:///tmp", "http://robot:hunter2@127.0.0.1"])(
    "is not at %s",
    async (repo) => {
      await expect((await tenant()).load({ repo })).rejects.toMatchObject({
        code: "InvalidInput",
        message: expect.stringMatching(/^a chart's repository must be a URL[^@]*$/),
      });
    },
  );
});

describe("the wrong flag", () => {
  it.each([
    ["--chart c -f values.yaml", "with --chart, write --values instead of -f"],
    ["--chart c --version 1.2.3", "with --chart, write --chart-version instead of --version"],
    ["-f a.yaml --set a=b", "--set needs --chart"],
    ["--repo https://charts.example", "--repo needs --chart"],
    ["--chart c -k c", "--chart cannot be used with -k"],
    ["--chart c --values - --set-file a=-", "standard input can be read only once"],
  ])("is named in apply %s", async (flags, message) => {
    const { code, stderr } = await keelson(["apply", "shop", ...flags.split(" ")]);
    expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
  });
});

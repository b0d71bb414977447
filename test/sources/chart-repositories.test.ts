import { mkdir, readFile, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it, vi } from "vitest";
import { chart, type ChartOptions } from "../../src/index.js";
import { helmConfigPaths } from "../../src/sources/helm/helm-config.js";
import { basic, plain, startFront } from "../oci/front.js";
import { certificateAuthority } from "../support/certificates.js";
import {
  packCharts,
  pushCharts,
  runHelm,
  scratchFolder,
  startChartRepository,
} from "../support/chart-repository.js";
import { chartYaml } from "../support/charts.js";
import { startRegistry } from "../support/registry.js";

const { signal } = new AbortController();
const shop = (version: string, mark = version) => ({
  "Chart.yaml": chartYaml("shop", version),
  mark,
});
const find = async (ref: string, options?: ChartOptions, onWarning?) =>
  (await chart(ref, options).load({ local: true, signal, onWarning })).chart!;
/** Which chart's files arrive. */
const markOf = async (...args: Parameters<typeof find>) =>
  String((await (await find(...args)).files(signal)).get("mark"));

let registry, home;
beforeAll(async () => void (registry = await startRegistry()));
afterAll(() => registry.stop());
beforeEach(async () => {
  home = await scratchFolder();
  vi.stubEnv("HELM_CONFIG_HOME", home);
  vi.stubEnv("DOCKER_CONFIG", join(home, "docker"));
  for (const name of ["HELM_REPOSITORY_CONFIG", "HELM_REGISTRY_CONFIG"]) vi.stubEnv(name, "");
});
afterEach(() => void vi.unstubAllEnvs());

const addRepository = (...args: string[]) =>
  runHelm(home, "repo", "add", ...args, `--repository-config=${join(home, "repositories.yaml")}`);

describe("an HTTP repository", () => {
  it("gives the highest version in a range, and its files only when they are needed", async () => {
    const { url: repo, publish, index, requests } = await startChartRepository();
    await publish(shop("1.9.0"), shop("1.10.0+b1"), shop("2.0.0"), shop("3.0.0-rc.1"));
    const found = await find("shop", { repo, version: "1.x" });
    expect(found).toMatchObject({ name: "shop", version: "1.10.0+b1" });
    expect(requests).toMatchObject([{ file: "index.yaml" }]);
    await Promise.all([found.files(signal), found.files(signal)]);
    expect(String((await found.files(signal)).get("mark"))).toBe("1.10.0+b1");
    expect(requests).toHaveLength(2);

    await index("--json");
    expect(await markOf("shop", { repo: `${repo}/?token=t` })).toBe("2.0.0");
    expect(requests.at(-1)).toMatchObject({ file: "shop-2.0.0.tgz", query: "?token=t" });
    await expect(find("shop", { repo: `${repo}?token=t`, version: "4.0.0" })).rejects.toMatchObject(
      {
        code: "NotFound",
        message: `cannot get the chart shop from ${repo}: no version matches 4.0.0; it has 3.0.0-rc.1, 2.0.0, 1.10.0+b1, 1.9.0`,
      },
    );
    await expect(find("shpo", { repo })).rejects.toThrow(/no such chart; it has shop/);
    await expect(find("shop", { repo: `${repo}/more` })).rejects.toThrow(/has no index\.yaml/);
  });

  it("must serve the archive that its index lists, unless that has no digest", async () => {
    const { url: repo, folder, publish } = await startChartRepository();
    await publish(shop("1.0.0"));
    const { digest } = await find("shop", { repo });
    await packCharts(folder, shop("1.0.0", "swapped"));
    await expect(markOf("shop", { repo })).rejects.toThrow(`does not match the digest ${digest}`);
    const index = join(folder, "index.yaml");
    await writeFile(index, (await readFile(index, "utf8")).replace(/ +digest:.*\n/, ""));
    expect(await markOf("shop", { repo })).toBe("swapped");
    expect((await find("shop", { repo })).digest).not.toBe(digest);
  });

  it("takes the login from the options, the URL or helm, and shows none", async () => {
    const password = "p@ss:w/örd #1";
    const login = `Basic ${Buffer.from(`robot:${password}`).toString("base64")}`;
    const { url: repo, publish } = await startChartRepository({ login });
    await publish(shop("1.0.0"));
    const withLogin = (it: string) => repo.replace("//", `//robot:${encodeURIComponent(it)}@`);
    await expect(find("shop", { repo })).rejects.toThrow(/401; log in with: helm repo add/);
    await expect(find("shop", { repo: withLogin("hunter2") })).rejects.toMatchObject({
      code: "Unauthorized",
      message: expect.not.stringContaining("hunter2"),
    });
    expect(await markOf("shop", { repo, username: "robot", password })).toBe("1.0.0");
    expect(await markOf("shop", { repo: withLogin(password) })).toBe("1.0.0");
    await addRepository("team", repo, "--username=robot", `--password=${password}`);
    expect(await markOf("team/shop")).toBe("1.0.0");
    expect(await markOf("shop", { repo: `${repo}/` })).toBe("1.0.0");
    await expect(find("taem/shop")).rejects.toThrow(/no repository taem \(it has team\)/);
    await expect(find("shop")).rejects.toThrow(/no folder or file shop, so give .* --repo/);
  });

  it("sends its login to no other origin, by a redirect or by a URL in its index", async () => {
    const own = await startChartRepository({ login: basic("secret") });
    const other = await startChartRepository();
    await own.publish(shop("1.0.0"));
    const file = "shop-1.0.0.tgz";
    await writeFile(join(other.folder, file), await readFile(join(own.folder, file)));
    const options = { repo: own.url, username: "robot", password: "secret" };
    own.redirects.set(file, `${other.url}/${file}`);
    expect(await markOf("shop", options)).toBe("1.0.0");
    await own.index(`--url=${other.url}`);
    expect(await markOf("shop", options)).toBe("1.0.0");
    expect(other.requests.map(({ authorization }) => authorization)).toEqual([
      undefined,
      undefined,
    ]);
  });

  it("is trusted by a given authority, and takes the client certificate that helm has", async () => {
    const ca = await certificateAuthority();
    const [server, client] = [await ca.issue({ names: ["127.0.0.1"] }), await ca.issue()];
    const open = await startChartRepository({ tls: server });
    const closed = await startChartRepository({
      tls: { ...server, ca: ca.cert, requestCert: true },
    });
    await Promise.all([open.publish(shop("1.0.0")), closed.publish(shop("2.0.0"))]);
    expect(await markOf("shop", { repo: open.url, ca: ca.cert })).toBe("1.0.0");
    // The connection of the call before is still open.
    await expect(find("shop", { repo: open.url })).rejects.toThrow(/cannot verify the certificate/);
    await expect(find("shop", { repo: open.url, ca: "ca.pem" })).rejects.toThrow(/no PEM/);

    const pems = Object.entries({ ca: ca.cert, cert: client.cert, key: client.key });
    for (const [name, pem] of pems) await writeFile(join(home, name), pem);
    await addRepository("a", closed.url, ...pems.map(([it]) => `--${it}-file=${join(home, it)}`));
    expect(await markOf("a/shop")).toBe("2.0.0");
    await addRepository("b", open.url, "--insecure-skip-tls-verify");
    expect(await markOf("b/shop")).toBe("1.0.0");
  });

  it("may list what a registry holds, which gets none of its login", async () => {
    const { url: repo, folder } = await startChartRepository({ login: basic("secret") });
    await pushCharts(`${registry.host}/listed`, shop("1.0.0"));
    const front = await startFront(registry);
    const shop1 = { version: "1.0.0", urls: [`oci://${front.host}/listed/shop:1.0.0`] };
    await writeFile(join(folder, "index.yaml"), JSON.stringify({ entries: { shop: [shop1] } }));
    const options = { ...plain, repo, username: "robot", password: "secret" };
    expect(await markOf("shop", options)).toBe("1.0.0");
    expect(front.seen.filter(({ authorization }) => authorization)).toEqual([]);
  });
});

describe("a registry", () => {
  it("gives a chart by range, version, tag or digest", async () => {
    await pushCharts(`${registry.host}/team`, shop("1.9.0"), shop("1.10.0+b1"), shop("2.0.0"));
    const manifest = await fetch(`http://${registry.host}/v2/team/shop/manifests/1.9.0`);
    const [type, body] = [manifest.headers.get("content-type")!, await manifest.text()];
    for (const tag of ["stable", "20250101"]) {
      const request = { method: "PUT", headers: { "content-type": type }, body };
      await fetch(`http://${registry.host}/v2/team/shop/manifests/${tag}`, request);
    }
    const { host, seen } = await startFront(registry);
    const ref = `oci://${host}/team/shop`;
    expect(await find(ref, { ...plain, version: "2.0.0" })).toMatchObject({ name: "shop" });
    expect(seen).toMatchObject([{ path: "/v2/team/shop/manifests/2.0.0" }]);
    for (const [name, options, version] of [
      [ref, {}, "2.0.0"],
      [ref, { version: "1.x" }, "1.10.0+b1"],
      [ref, { version: "1.10.0" }, "1.10.0+b1"],
      [`${ref}:1.10.0+b1`, {}, "1.10.0+b1"],
      [`${ref}:1.10.0_b1`, {}, "1.10.0+b1"],
      [`${ref}:stable`, {}, "1.9.0"],
      [`${ref}:20250101`, {}, "1.9.0"],
      [`${ref}@${manifest.headers.get("docker-content-digest")}`, {}, "1.9.0"],
      ["shop", { repo: `oci://${host}/team/`, version: "~1.9" }, "1.9.0"],
    ] as const) {
      const found = await find(name, { ...plain, ...options });
      expect([found.version, String((await found.files(signal)).get("mark"))]).toEqual([
        version,
        version,
      ]);
    }
    await expect(find(ref, { ...plain, version: "3.0.0" })).rejects.toThrow(
      /no version matches 3\.0\.0; it has 2\.0\.0, 1\.10\.0\+b1, 1\.9\.0$/,
    );
    await expect(find(`${ref}:1.9.0`, { version: "2.0.0" })).rejects.toThrow(/given twice/);
    await expect(find(ref)).rejects.toThrow(/does not speak TLS; pass --plain-http/);
  });

  it("must hold a chart", async () => {
    await registry.push("plain:1.0.0", { file: "kind: ConfigMap" });
    await expect(find(`oci://${registry.host}/plain`, plain)).rejects.toThrow(/not a Helm chart/);
  });

  it("is read to the last page of its tags, but not on to another host", async () => {
    await pushCharts(`${registry.host}/paged`, shop("2.0.0"));
    const other = await startFront(registry);
    let next = "/v2/paged/shop/tags/list?last=1.0.0";
    const { host } = await startFront(registry, ({ url, response, forward }) =>
      url.pathname.endsWith("/list") && !url.search
        ? response.writeHead(200, { link: `<${next}>; rel="next"` }).end('{"tags":["1.0.0"]}')
        : forward(),
    );
    expect(await markOf(`oci://${host}/paged/shop`, plain)).toBe("2.0.0");
    next = `http://${other.host}${next}`;
    await expect(find(`oci://${host}/paged/shop`, plain)).rejects.toThrow(/another host/);
    expect(other.seen).toEqual([]);
  });

  it("takes the login of helm, else of docker or its credential helper", async () => {
    await pushCharts(`${registry.host}/private`, shop("1.0.0"));
    const { host } = await startFront(registry, ({ request, response, forward }) =>
      request.headers.authorization === basic("secret")
        ? forward()
        : response.writeHead(401, { "www-authenticate": 'Basic realm="charts"' }).end(),
    );
    const warnings: string[] = [];
    const pull = () => markOf(`oci://${host}/private/shop`, plain, (it) => warnings.push(it));
    const docker = (config: object) =>
      writeFile(join(home, "docker/config.json"), JSON.stringify(config));
    await mkdir(join(home, "docker"));
    await docker({ auths: { [host]: {} }, credsStore: "keelson-test" });
    await expect(pull()).rejects.toThrow(/401; check the name, or log in with: helm registry/);
    expect(warnings).toEqual([expect.stringContaining("keelson-test is not on PATH")]);

    const helper = `#!/bin/sh\n[ "$1 $(cat)" = "get ${host}" ] && echo '{"Username":"robot","Secret":"secret"}'`;
    await writeFile(join(home, "docker-credential-keelson-test"), helper, { mode: 0o755 });
    vi.stubEnv("PATH", home + delimiter + process.env.PATH);
    expect(await pull()).toBe("1.0.0");
    await docker({ credHelpers: { [host]: "keelson-test" }, credsStore: "another" });
    expect(await pull()).toBe("1.0.0");
    await docker({ auths: { [host]: { auth: btoa("robot:stale") } } });
    await expect(pull()).rejects.toThrow(/401; check that the login is valid/);

    const config = `--registry-config=${join(home, "registry/config.json")}`;
    await runHelm(home, "registry", "login", host, "--plain-http", "-u=robot", "-p=secret", config);
    expect(await pull()).toBe("1.0.0");
    expect(warnings).toHaveLength(1);
  });
});

it("looks for helm's settings where helm does", async () => {
  vi.stubEnv("HOME", home);
  const printed = await runHelm(home, "env");
  const { repositories, registry } = helmConfigPaths({});
  expect(printed).toContain(`HELM_REPOSITORY_CONFIG="${repositories}"`);
  expect(printed).toContain(`HELM_REGISTRY_CONFIG="${registry}"`);
});

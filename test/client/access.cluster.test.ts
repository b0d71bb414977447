import { execFile } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import * as http from "node:http";
import * as https from "node:https";
import { connect, createServer } from "node:net";
import { inspect, promisify } from "node:util";
import { describe, expect, it } from "vitest";
import type { KubeClient } from "../../src/client/kube-client.js";
import { newAuthority, serverCertificate } from "../../src/sandbox/certificate.js";
import { listen, refusingPort } from "../support/ports.js";
import { certificateKubeconfig, freshNamespace, sharedSandbox } from "../support/sandbox.js";
import {
  atEnd,
  clientFor,
  configMap,
  entriesOf,
  failureOf,
  folderOf,
  gather,
  kubeconfigOf,
} from "./fixtures.js";

const { cluster, user } = entriesOf(sharedSandbox());
const ca = atob(cluster["certificate-authority-data"]);
const apiVersion = "client.authentication.k8s.io/v1";

async function whoAmI(client: KubeClient) {
  const review = { apiVersion: "authentication.k8s.io/v1", kind: "SelfSubjectReview" };
  return ((await client.create(review)).status as { userInfo: { username: string } }).userInfo;
}

async function certificateOf(name: string) {
  const entry = entriesOf({ kubeconfig: await certificateKubeconfig(sharedSandbox(), name) }).user;
  return { cert: atob(entry["client-certificate-data"]), key: atob(entry["client-key-data"]) };
}

/** A plugin that answers with each status in turn, and then keeps to the last. */
function plugin(...statuses: object[]) {
  const path = folderOf({
    runs: "",
    "plugin.cjs": `
      const fs = require("fs"), statuses = ${JSON.stringify(statuses)};
      const run = fs.readFileSync(process.env.RUNS, "utf8").split("\\n").length - 1;
      fs.appendFileSync(process.env.RUNS, process.env.KUBERNETES_EXEC_INFO + "\\n");
      const status = statuses[run] ?? statuses.at(-1);
      console.log(JSON.stringify({ apiVersion: "${apiVersion}", kind: "ExecCredential", status }));`,
  });
  const env = [{ name: "RUNS", value: path("runs") }];
  return {
    exec: { apiVersion, command: process.execPath, args: [path("plugin.cjs")], env },
    runs: () => readFileSync(path("runs"), "utf8").split("\n").filter(Boolean),
  };
}

describe.concurrent("credentials", () => {
  it("presents certificate files, and follows their rotation", async () => {
    const [first, second] = [await certificateOf("first"), await certificateOf("second")];
    const config = kubeconfigOf(
      { server: cluster.server, "certificate-authority": "pki/ca" },
      { "client-certificate": "pki/cert", "client-key": "pki/key" },
    );
    const path = folderOf({ config, "pki/ca": ca, "pki/cert": first.cert, "pki/key": first.key });
    const client = await clientFor(path("config"), { timing: { reread: 0 } });
    expect((await whoAmI(client)).username).toBe("first");
    writeFileSync(path("pki/cert"), second.cert);
    expect((await failureOf(whoAmI(client))).message).toContain("do not match");
    writeFileSync(path("pki/key"), second.key);
    expect((await whoAmI(client)).username).toBe("second");
  });

  it("says whose token was rejected, and reads a token file again", async () => {
    const path = folderOf({ config: kubeconfigOf(cluster, { tokenFile: "t" }), t: "CANARY" });
    const client = await clientFor(path("config"));
    const error = await failureOf(whoAmI(client));
    expect(error.code).toBe("Unauthorized");
    expect(error.message).toContain('rejected the credentials of user "u" in context "main"');
    expect(inspect([error, client], { depth: null, showHidden: true })).not.toContain("CANARY");
    writeFileSync(path("t"), `${user.token}\r\n`);
    expect((await whoAmI(client)).username).toBe("sandbox-admin");
  });

  it("keeps the last token while its file is missing", async () => {
    const path = folderOf({ config: kubeconfigOf(cluster, { tokenFile: "t" }), t: user.token });
    const client = await clientFor(path("config"), { timing: { reread: 0 } });
    await whoAmI(client);
    rmSync(path("t"));
    expect((await whoAmI(client)).username).toBe("sandbox-admin");
  });

  it("impersonates as the kubeconfig says", async () => {
    const extra = { "example.com/Scope": ["x", "y"] };
    const as = { as: "a", "as-uid": "7", "as-groups": ["g"], "as-user-extra": extra };
    expect(await whoAmI(await clientFor(kubeconfigOf(cluster, { ...user, ...as })))).toEqual({
      username: "a",
      uid: "7",
      groups: ["g", "system:authenticated"],
      extra,
    });
  });

  it("runs a plugin once for concurrent callers, and once more after a 401", async () => {
    const { exec, runs } = plugin({ token: "revoked" }, user);
    const client = await clientFor(
      kubeconfigOf(cluster, { exec: { ...exec, provideClusterInfo: true } }),
    );
    await Promise.all([1, 2, 3, 4].map(() => whoAmI(client)));
    await whoAmI(client);
    expect(runs()).toHaveLength(2);
    expect(JSON.parse(runs()[0]!)).toEqual({
      apiVersion,
      kind: "ExecCredential",
      spec: { interactive: false, cluster },
    });
  });

  it("runs a plugin again when its credential expires, and takes a certificate", async () => {
    const { cert, key } = await certificateOf("plugged");
    const { exec, runs } = plugin(
      { ...user, expirationTimestamp: "2001-01-01T00:00:00Z" },
      { clientCertificateData: cert, clientKeyData: key },
    );
    const client = await clientFor(kubeconfigOf(cluster, { exec }));
    expect((await whoAmI(client)).username).toBe("plugged");
    expect(runs()).toHaveLength(2);
  });

  it.for([
    [{ command: "keelson-absent", installHint: "Get it." }, "was not found. Get it."],
    [{ args: ["-e", "console.error('log in'); process.exit(3)"] }, "status 3: log in"],
    [{ args: ["-p", "'CANARY'"] }, "something other than JSON"],
    [{ args: ["-p", "'{}'"] }, "did not print an ExecCredential"],
    [{ interactiveMode: "Always" }, "needs a terminal"],
    [{ args: ["-e", "setInterval(() => {}, 1000)"], deadline: 100 }, "did not finish in 100ms"],
  ] as const)("explains a plugin that fails: %j", async ([settings, message]) => {
    const exec = { apiVersion, command: process.execPath, ...settings };
    const timing = "deadline" in settings ? { exec: settings.deadline } : {};
    const error = await failureOf(
      whoAmI(await clientFor(kubeconfigOf(cluster, { exec }), { timing })),
    );
    expect(error.message).toContain(message);
    expect(inspect(error)).not.toContain("CANARY");
  });
});

describe.concurrent("routes", () => {
  const failureWith = async (settings: object, timing = {}) =>
    failureOf(whoAmI(await clientFor(kubeconfigOf({ ...cluster, ...settings }, user), { timing })));

  it("verifies the server's authority and name, and says what to do", async () => {
    const untrusted = { "certificate-authority-data": btoa(newAuthority().certificate) };
    expect(await failureWith(untrusted)).toMatchObject({
      retryable: false,
      message: expect.stringContaining("check the kubeconfig's certificate-authority"),
    });
    const misnamed = await failureWith({ "tls-server-name": "other.invalid" });
    expect(misnamed.message).toContain("set tls-server-name");
    for (const settings of [
      { ...cluster, "tls-server-name": "localhost" },
      { server: cluster.server, "insecure-skip-tls-verify": true },
    ]) {
      expect((await whoAmI(await clientFor(kubeconfigOf(settings, user)))).username).toBeDefined();
    }
  });

  it("gives up on a server that is silent or refuses, naming it", async () => {
    const silent = createServer((socket) => socket.on("error", () => {}).resume());
    const server = `https://127.0.0.1:${await listen(silent)}`;
    expect(await failureWith({ server }, { connect: 100 })).toMatchObject({
      code: "Unreachable",
      message: `cannot reach ${server}: no answer in 100ms`,
    });
    silent.close();
    const { port, release } = await refusingPort();
    atEnd(release);
    const closed = `https://127.0.0.1:${port}`;
    const refused = await failureWith({ server: closed }, { retry: 600_000 });
    expect(refused.message).toBe(`cannot reach ${closed}: connection refused`);
  });

  it("tunnels through a proxy with a password, and asks for compression there", async () => {
    const target = new URL(cluster.server);
    let received = 0;
    const proxy = http.createServer().on("connect", ({ url, headers }, socket) => {
      socket.on("error", () => {});
      const allowed = headers["proxy-authorization"] === `Basic ${btoa("me:p@ss")}`;
      if (!allowed || url !== target.host) return socket.end("HTTP/1.1 407 No\r\n\r\n");
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      const onward = connect(Number(target.port), target.hostname).on("error", () => {});
      socket.pipe(onward).pipe(socket);
      onward.on("data", (chunk) => (received += chunk.length));
    });
    const address = `127.0.0.1:${await listen(proxy)}`;
    atEnd(() => proxy.close());
    const proxied = { ...cluster, "proxy-url": `http://me:p%40ss@${address}` };
    const client = await clientFor(kubeconfigOf(proxied, user));
    const namespace = await freshNamespace();
    const k = "x".repeat(900_000);
    await client.apply(configMap(namespace, "m", { k }), { metadataOnly: true });
    const before = received;
    const { items } = await client.list("ConfigMap", {
      namespace,
      fieldSelector: "metadata.name=m",
    });
    expect(items[0]?.data?.k === k).toBe(true);
    expect(received - before).toBeGreaterThan(0);
    expect(received - before).toBeLessThan(100_000);

    const error = await failureWith({ "proxy-url": `http://me:CANARY@${address}` });
    expect(error.message).toContain("HTTP 407");
    expect(inspect(error)).not.toContain("CANARY");
  });

  it.for(["http", "https"])(
    "works through an HTTP/1.1 %s gateway with a prefix",
    async (scheme, { expect }) => {
      const authority = newAuthority();
      const { certificate: cert, key } = serverCertificate(authority.key);
      const gateway = scheme === "http" ? http.createServer() : https.createServer({ cert, key });
      const logins = new Set();
      gateway.on("request", (request, response) => {
        logins.add(request.headers.authorization);
        if (!request.url!.startsWith("/k8s/one/")) return response.writeHead(404).end();
        const headers = { ...request.headers, authorization: `Bearer ${user.token}` };
        const url = cluster.server + request.url!.slice("/k8s/one".length);
        const onward = https.request(url, { method: request.method, headers, ca }, (answer) => {
          response.writeHead(answer.statusCode!, answer.headers).flushHeaders();
          answer.on("error", () => {}).pipe(response);
        });
        request.pipe(onward.on("error", () => {}));
        response.on("close", () => response.writableEnded || onward.destroy());
      });
      const server = `${scheme}://127.0.0.1:${await listen(gateway)}/k8s/one/`;
      atEnd(() => gateway.close());
      const settings = { server, "certificate-authority-data": btoa(authority.certificate) };
      const client = await clientFor(kubeconfigOf(settings, { token: "t" }));
      const namespace = await freshNamespace();
      const fieldSelector = "metadata.name=m";
      const { events, ended } = gather(client.watch("ConfigMap", { namespace, fieldSelector }));
      await expect.poll(() => events).toHaveLength(1);
      await client.apply(configMap(namespace, "m", { k: "é" }));
      await expect.poll(() => events[1]).toMatchObject({ object: { data: { k: "é" } } });
      gateway.closeAllConnections();
      await client.apply(configMap(namespace, "m", { k: "2" }));
      await expect.poll(() => events[2]).toMatchObject({ object: { data: { k: "2" } } });
      expect([...logins]).toEqual([scheme === "http" ? undefined : "Bearer t"]);
      await client.close();
      await ended;
    },
  );

  it("lets a process exit without close(), and not before its answers", async () => {
    const source = (name: string) => new URL(`../../src/client/${name}.ts`, import.meta.url);
    const script = `
      const { KubeClient } = await import("${source("kube-client")}");
      const { loadConfig } = await import("${source("config/kubeconfig")}");
      const client = new KubeClient(await loadConfig(), { timing: { idle: 600000 } });
      for (const name of ["default", "kube-system"])
        console.log((await client.get("Namespace", { name })).metadata.name);`;
    const output = await promisify(execFile)(
      process.execPath,
      ["--import", "tsx", "--input-type=module", "-e", script],
      { env: { ...process.env, KUBECONFIG: sharedSandbox().kubeconfig }, timeout: 60_000 },
    );
    expect(output.stdout).toBe("default\nkube-system\n");
  });
});

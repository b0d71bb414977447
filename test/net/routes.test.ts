// Trust and proxies, for API servers and for registries.
import dns from "node:dns";
import * as http from "node:http";
import { createSecureServer } from "node:http2";
import * as https from "node:https";
import { delimiter } from "node:path";
import { inspect } from "node:util";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { loadConfig } from "../../src/client/config/kubeconfig.js";
import { defaultTiming } from "../../src/client/http/timing.js";
import { Transport } from "../../src/client/http/transport.js";
import { ArtifactStore } from "../../src/oci/artifact-store.js";
import { digestOf } from "../../src/oci/digest.js";
import { failureOf, folderOf, kubeconfigOf } from "../client/fixtures.js";
import { textsOf } from "../oci/front.js";
import { certificateAuthority } from "../support/certificates.js";
import { serve, startProxy } from "../support/proxy.js";

const company = await certificateAuthority({ commonName: "company" });
const other = await certificateAuthority({ commonName: "other" });
const names = ["127.0.0.1", "::1", "api.test", "registry.test", "token.test", "blobs.test"];
const identity = await company.issue({ names });
const damaged = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
const path = folderOf({
  "bundle.pem": `# A comment\n${other.cert}${damaged}${company.cert}`.replaceAll("\n", "\r\n"),
  "other.pem": other.cert,
  "certs/any name": company.cert,
  "certs/folder/file": "",
});

beforeEach(() => {
  for (const name of ["SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"]) vi.stubEnv(name, "");
  for (const name of ["HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"]) {
    vi.stubEnv(name, "").stubEnv(name.toLowerCase(), "");
  }
  const { lookup } = dns;
  vi.spyOn(dns, "lookup").mockImplementation((_host, ...rest) => lookup("127.0.0.1", ...rest));
});
afterEach(() => void vi.unstubAllEnvs().restoreAllMocks());

describe("an API server", () => {
  /** Asks a server that says how it was addressed, and by whom. */
  async function ask(cluster: object = {}, user: object = {}, host = "api.test") {
    const options = { ...identity, requestCert: true, rejectUnauthorized: false };
    const server = createSecureServer(options, ({ authority, socket }, response) => {
      const client = socket.getPeerCertificate().subject?.CN;
      response.end(JSON.stringify({ host: authority.replace(/:\d+$/, ""), client }));
    });
    const document = kubeconfigOf(
      { server: `https://${host}:${await serve(server)}`, ...cluster },
      user,
    );
    const kubeconfig = { exportConfig: () => JSON.stringify(document) };
    const transport = new Transport(await loadConfig({ kubeconfig }), defaultTiming);
    const request = { method: "GET", path: "/", headers: {}, signals: [], repeatable: true };
    return transport.json(request).finally(() => transport.close());
  }
  const naming = ({ cert }: { cert: string }) => ({ "certificate-authority-data": btoa(cert) });

  it.each([
    { SSL_CERT_FILE: path("bundle.pem") },
    { SSL_CERT_DIR: [path("absent"), path("certs")].join(delimiter) },
    { SSL_CERT_FILE: path("absent"), SSL_CERT_DIR: path("certs") },
    { SSL_CERT_FILE: path("other.pem"), NODE_EXTRA_CA_CERTS: path("bundle.pem") },
  ])("with no authority in its kubeconfig is trusted through variables %#", async (env) => {
    expect(await failureOf(ask())).toMatchObject({
      code: "InvalidConfig",
      message: expect.stringContaining("or set SSL_CERT_FILE"),
    });
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    expect(await ask()).toEqual({ host: "api.test" });
  });

  it("that the system trusts gets the client certificate of its own user only", async () => {
    vi.stubEnv("SSL_CERT_FILE", path("bundle.pem"));
    const { cert, key } = await other.issue({ commonName: "me" });
    const user = { "client-certificate-data": btoa(cert), "client-key-data": btoa(key) };
    expect([(await ask({}, user)).client, (await ask()).client]).toEqual(["me", undefined]);
  });

  it("with an authority in its kubeconfig is trusted through no other", async () => {
    vi.stubEnv("SSL_CERT_FILE", path("bundle.pem"));
    await expect(ask(naming(other))).rejects.toThrow(
      "check the kubeconfig's certificate-authority",
    );
  });

  it("is reached through an HTTPS proxy that the system trusts", async () => {
    const proxy = await startProxy({ identity: await other.issue({ names }), login: "me:pw" });
    vi.stubEnv("HTTPS_PROXY", proxy.url);
    for (const cluster of [naming(company), naming(other), { "insecure-skip-tls-verify": true }]) {
      await expect(ask(cluster)).rejects.toThrow(`certificate of the proxy ${proxy.host}`);
    }
    expect(proxy.seen).toEqual([]);
    vi.stubEnv("SSL_CERT_FILE", path("other.pem"));
    expect(await ask(naming(company))).toEqual({ host: "api.test" });
    expect(proxy.seen).toEqual([expect.stringMatching(/^CONNECT api\.test:/)]);
  });

  it("may share its authority with the proxy that its kubeconfig names", async () => {
    const { url } = await startProxy({ identity });
    expect(await ask({ ...naming(company), "proxy-url": url })).toEqual({ host: "api.test" });
  });

  it("says that it is the proxy that has no TLS", async () => {
    const { host } = await startProxy();
    await expect(ask({ "proxy-url": `https://${host}` })).rejects.toThrow("its URL with http://");
  });

  it("at an IPv6 address is named with brackets", async () => {
    const proxy = await startProxy();
    const cluster = { ...naming(company), "proxy-url": proxy.url };
    expect(await ask(cluster, {}, "[::1]")).toEqual({ host: "[::1]" });
    expect(proxy.seen).toEqual([expect.stringMatching(/^CONNECT \[::1\]:\d+$/)]);
  });
});

describe("a registry", () => {
  const layer = "kind: Shop\n";

  /** One server as the registry, its token server and its storage, each under its own name. */
  async function startHosted(scheme: string) {
    const server = scheme === "https" ? https.createServer(identity) : http.createServer();
    const port = await serve(server);
    const at = (name: string) => `${scheme}://${name}.test:${port}`;
    const headerNames = new Set<string>();
    let connections = 0;
    server.on("connection", () => connections++);
    server.on("request", ({ headers, url }, response) => {
      for (const name of Object.keys(headers)) headerNames.add(name);
      if (headers.host.startsWith("token.")) return response.end('{"token":"t"}');
      if (headers.host.startsWith("blobs.")) return response.end(layer);
      if (headers.authorization !== "Bearer t") {
        return response
          .writeHead(401, { "www-authenticate": `Bearer realm="${at("token")}"` })
          .end();
      }
      if (url.includes("/blobs/")) return response.writeHead(307, { location: at("blobs") }).end();
      response.end(JSON.stringify({ layers: [{ digest: digestOf(layer), size: layer.length }] }));
    });
    const access = { plainHTTP: scheme === "http" };
    const pull = async () =>
      textsOf(await new ArtifactStore().pull(`registry.test:${port}/shop:1`, access));
    return { pull, headerNames, connections: () => connections };
  }
  const pulled = [["layer-1.yaml", layer]];
  const hostsIn = (seen: string[]) => [...new Set(seen.map((it) => it.replace(/:\d.*/, "")))];

  it("is trusted as the system says, and its connections are used again", async () => {
    const { pull, connections } = await startHosted("https");
    await expect(pull()).rejects.toThrow(/cannot verify the certificate .* set SSL_CERT_FILE/);
    vi.stubEnv("SSL_CERT_DIR", path("certs"));
    expect(await pull()).toEqual(pulled);
    const before = connections();
    expect(await pull()).toEqual(pulled);
    expect(connections() - before).toBeLessThan(5);
  });

  it.each([undefined, identity])(
    "is tunnelled to, with its token and blobs %#",
    async (identity) => {
      const { pull, headerNames } = await startHosted("https");
      const proxy = await startProxy({ identity, login: "me:pw" });
      vi.stubEnv("SSL_CERT_FILE", path("bundle.pem")).stubEnv("https_proxy", proxy.url);
      expect(await pull()).toEqual(pulled);
      expect(hostsIn(proxy.seen)).toEqual(
        ["registry", "token", "blobs"].map((it) => `CONNECT ${it}.test`),
      );
      expect(headerNames).not.toContain("proxy-authorization");
    },
  );

  it("without TLS has its requests forwarded, except to a host in NO_PROXY", async () => {
    const { pull } = await startHosted("http");
    const proxy = await startProxy({ login: "me:pw" });
    vi.stubEnv("HTTP_PROXY", proxy.url).stubEnv("NO_PROXY", "token.test");
    expect(await pull()).toEqual(pulled);
    expect(hostsIn(proxy.seen)).toEqual(["GET http://registry.test", "GET http://blobs.test"]);
  });

  it.each(["http", "https"])("over %s says that the proxy refuses its password", async (scheme) => {
    const { pull } = await startHosted(scheme);
    const { host } = await startProxy({ login: "me:pw" });
    vi.stubEnv(`${scheme}_proxy`, `http://me:CANARY@${host}`);
    const error = await failureOf(pull());
    expect(error.message).toContain("(HTTP 407); check the user and password");
    expect(inspect(error)).not.toContain("CANARY");
  });
});

import { delimiter } from "node:path";
import { inspect } from "node:util";
import fc from "fast-check";
import { dump } from "js-yaml";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { loadInlineConfig } from "../../../src/client/config/inline-kubeconfig.js";
import {
  inClusterConfig,
  listContexts,
  loadConfig,
} from "../../../src/client/config/kubeconfig.js";
import { KeelsonError } from "../../../src/objects/errors.js";
import { failureOf, folderOf, kubeconfigOf } from "../fixtures.js";

const pem = "-----BEGIN CERTIFICATE-----\nCANARY\n-----END CERTIFICATE-----\n";
const exec = { apiVersion: "client.authentication.k8s.io/v1beta1", command: "aws" };
const load = (config: string | Buffer | object) =>
  loadConfig({ kubeconfig: folderOf({ config })("config") });

beforeEach(() => {
  for (const name of ["KUBECONFIG", "KUBERNETES_SERVICE_HOST"]) vi.stubEnv(name, "");
  vi.stubEnv("HOME", folderOf({})());
});
afterEach(() => vi.unstubAllEnvs());

describe("loadConfig", () => {
  it("merges KUBECONFIG: the first entry wins whole, with paths from its own folder", async () => {
    const path = folderOf({
      "a/config": { users: [{ name: "u", user: { exec: { ...exec, command: "./login" } } }] },
      "b/config": kubeconfigOf(
        { "certificate-authority": "ca" },
        { token: "t" },
        { namespace: "n" },
      ),
      "b/ca": pem,
      "c/config": { "current-context": "late", contexts: [{ name: "late" }] },
    });
    const files = ["absent", "a/config", "b/config", "c/config"].map(path);
    vi.stubEnv("KUBECONFIG", ["", ...files].join(delimiter));
    const config = await loadConfig();
    expect(config).toMatchObject({ context: "main", namespace: "n" });
    expect(config.access().authority).toBe(pem);
    expect(config.access().login).toEqual({
      exec: expect.objectContaining({ command: path("a/login") }),
    });
    expect(await listContexts()).toEqual(["late", "main"]);
    await expect(loadConfig({ context: "x" })).rejects.toThrow(
      'has no context "x"; choose one of "late", "main"',
    );
  });

  it("falls back to the home folder, and never to an address", async () => {
    await expect(loadConfig()).rejects.toThrow("no cluster is configured");
    vi.stubEnv("HOME", folderOf({ ".kube/config": kubeconfigOf() })());
    expect((await loadConfig()).server).toBe("https://127.0.0.1:1");
    vi.stubEnv("KUBECONFIG", folderOf({})("absent"));
    await expect(loadConfig()).rejects.toThrow("no file in KUBECONFIG exists");
  });

  it("reads a Pod's service account", async () => {
    const path = folderOf({ token: "t", "ca.crt": pem, namespace: "team-a\n" });
    const env = { KUBERNETES_SERVICE_HOST: "::1", KUBERNETES_SERVICE_PORT: "6443" };
    const config = await inClusterConfig(env, path());
    expect(config).toMatchObject({ server: "https://[::1]:6443", namespace: "team-a" });
    expect(config?.access()).toEqual({ authority: pem, login: { tokenFile: path("token") } });
    expect(await inClusterConfig(env, path("absent"))).toBeUndefined();
  });

  it("reads what @kubernetes/client-node exports inside a Pod", async () => {
    const provider = { name: "tokenFile", config: { tokenFile: "/run/token" } };
    const exported = kubeconfigOf({}, { "auth-provider": provider }, { name: "main" });
    const config = await loadConfig({
      kubeconfig: { exportConfig: () => JSON.stringify(exported) },
    });
    expect(config.access().login).toEqual({ tokenFile: "/run/token" });
  });

  it("reads a file as PowerShell saves it", async () => {
    const text = `\ufeff${dump(kubeconfigOf({}, { token: "t" })).replaceAll("\n", "\r\n")}`;
    expect((await load(Buffer.from(text, "utf16le"))).access().login.token).toBe("t");
  });

  it("shows no credential when printed", async () => {
    const user = {
      token: "CANARY",
      "client-certificate-data": btoa(pem),
      "client-key-data": btoa(pem),
    };
    const config = await load(kubeconfigOf({ "proxy-url": "http://a:CANARY@127.0.0.1:1" }, user));
    const printed = JSON.stringify(config) + inspect(config, { depth: null, showHidden: true });
    expect(printed).toContain("127.0.0.1");
    expect(printed).not.toContain("CANARY");
  });

  it.for<[string | object, string]>([
    ["users:\n- user:\n    token: CANARY: x\n", "config:3: not valid YAML"],
    ["kind: Secret", "not a kubeconfig"],
    ["a: 1\n---\nb: 2", "several YAML documents"],
    ["", "sets no current-context"],
    ["users: [{name: a}, {name: a}]", 'user "a" is defined twice'],
    [kubeconfigOf({}, {}, { user: "gone" }), 'its user "gone" is not defined'],
    [kubeconfigOf({}, {}, { namespace: 123 }), "namespace must be text"],
    [kubeconfigOf({ server: "" }), "server is not set"],
    [kubeconfigOf({ server: "https://a:CANARY@127.0.0.1" }), "must not hold credentials"],
    [kubeconfigOf({ "certificate-authority": "absent" }), "absent does not exist"],
    [kubeconfigOf({ "certificate-authority-data": "CANARY" }), "not PEM in base64"],
    [kubeconfigOf({ "insecure-skip-tls-verify": "false!" }), "must be true or false"],
    [kubeconfigOf({ "proxy-url": "socks5://a:CANARY@127.0.0.1" }), "SOCKS"],
    [kubeconfigOf({}, { "auth-provider": { name: "gcp" } }), "use an exec plugin"],
    [kubeconfigOf({}, { "client-certificate": "a" }), "needs client-key"],
    [kubeconfigOf({}, { "as-groups": ["g"] }), "need a user"],
    [kubeconfigOf({}, { exec: { command: "a" } }), "apiVersion must be"],
  ])("explains mistake %# without quoting the file", async ([content, message]) => {
    const error = await failureOf(load(content));
    expect(error).toMatchObject({
      code: "InvalidConfig",
      message: expect.stringContaining(message),
    });
    expect(inspect(error)).not.toContain("CANARY");
  });

  it("does not echo content given in place of a path", async () => {
    const error = await failureOf(loadConfig({ kubeconfig: dump(kubeconfigOf()) }));
    expect(error.message).toBe("kubeconfig must be a file's path, not its content");
  });
});

describe("loadInlineConfig", () => {
  const inline = (cluster: object, user: object, options = {}) =>
    loadInlineConfig(dump(kubeconfigOf(cluster, user)), options);

  it.for<[object, object, string]>([
    [{ "certificate-authority": "/ca" }, {}, "certificate-authority"],
    [{ "insecure-skip-tls-verify": "yes" }, {}, "insecure-skip-tls-verify"],
    [{ server: "http://127.0.0.1:1" }, {}, "plain http server"],
    [{}, { "client-certificate": "/c" }, "client-certificate"],
    [{}, { "client-key": "/k" }, "client-key"],
    [{}, { tokenFile: "/t" }, "tokenFile"],
    [{}, { "auth-provider": { name: "tokenFile", config: { tokenFile: "/t" } } }, "auth-provider"],
    [{}, { exec }, "exec"],
  ])("refuses %j %j by name", ([cluster, user, name]) => {
    expect(() => inline(cluster, user)).toThrow(`${name} is not allowed`);
  });

  it("allows a plugin by command and leading arguments, but never its environment", () => {
    const allowing = (allowed: string, settings: object) => () =>
      inline({}, { exec: { ...exec, ...settings } }, { allowExec: [allowed] });
    const args = ["eks", "get-token", "--cluster-name", "a"];
    for (const allowed of ["aws", "aws eks get-token"]) {
      expect(allowing(allowed, { args, env: null })().access().login.exec).toMatchObject({
        args,
        interactiveMode: "Never",
      });
    }
    expect(allowing("aws eks get-token", { args: ["s3", "cp"] })).toThrow("exec is not allowed");
    expect(allowing("aws", { command: "/tmp/aws" })).toThrow("exec is not allowed");
    expect(allowing("aws eks", { command: "aws eks" })).toThrow("exec is not allowed");
    expect(allowing("aws", { env: [{ name: "PATH", value: "/tmp" }] })).toThrow("exec.env");
  });

  it("uses a certificate beside it only for a user who has none", () => {
    const beside = { certificate: "C", key: "K" };
    expect(inline({}, {}, beside).access().login).toEqual(beside);
    const own = { "client-certificate-data": btoa(pem), "client-key-data": btoa(pem) };
    expect(inline({}, own, beside).access().login).toEqual({ certificate: pem, key: pem });
  });

  it("refuses huge and deeply nested text", () => {
    expect(() => loadInlineConfig("#".repeat(2 ** 20 + 1))).toThrow("limit of 1 MiB");
    expect(() => loadInlineConfig("[".repeat(500_000))).toThrow("not valid YAML");
  });

  it.each([
    "a: &a [*a]",
    `a: &a ${"x".repeat(1e5)}\nb: [${Array(1e3).fill("*a")}]`,
    Array.from(
      { length: 30 },
      (_, i) => `a${i}: &a${i} [${Array(9).fill(i && `*a${i - 1}`)}]`,
    ).join("\n"),
  ])("refuses alias bomb %#", (text) => {
    expect(() => loadInlineConfig(text)).toThrow("with its aliases expanded");
  });

  it("whatever it is given, refuses clearly or names nothing on this machine", () => {
    const map = (...keys: string[]) =>
      fc.dictionary(fc.constantFrom(...keys), fc.oneof(fc.string(), fc.jsonValue()), {
        maxKeys: 2,
      });
    const clusters = map(
      "server",
      "proxy-url",
      "insecure-skip-tls-verify",
      "certificate-authority",
    );
    const users = map(
      "exec",
      "tokenFile",
      "client-key",
      "auth-provider",
      "as",
      "as-user-extra",
      "<<",
    );
    const damage = fc.option(fc.tuple(fc.nat(300), fc.nat(3), fc.string({ maxLength: 3 })), {
      freq: 2,
    });
    const outcomes = new Set();
    const property = fc.property(clusters, users, damage, (cluster, user, cut) => {
      let text = dump(kubeconfigOf(cluster, { token: "CANARY", ...user }));
      if (cut) text = text.slice(0, cut[0]) + cut[2] + text.slice(cut[0] + cut[1]);
      let config;
      try {
        config = loadInlineConfig(text);
      } catch (error) {
        outcomes.add("refused");
        expect(error).toBeInstanceOf(KeelsonError);
        expect(inspect(error)).not.toContain("CANARY");
        return;
      }
      outcomes.add("read");
      const { insecure, login } = config.access();
      expect(config.server).toMatch(/^https:/);
      expect(insecure || login.exec || login.tokenFile || login.keyFile).toBeFalsy();
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
    expect(outcomes.size).toBe(2);
  });
});

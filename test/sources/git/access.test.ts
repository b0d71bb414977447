import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, symlink, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { describe, expect, test } from "vitest";
import { findOnPath } from "../../../src/sources/programs/find-program.js";
import { sshKey } from "../../support/git-ssh.js";
import { startProxy } from "../../support/proxy.js";
import {
  asTenant,
  asUser,
  failureOf,
  over,
  scratchFolder,
  server,
  signal,
  stubEnv,
  transports,
} from "./opening.js";

const repository = server.repository();
const id = await repository.commit({ a: "1" });
const { httpsUrl, sshUrl } = repository;
const { httpsLogin, sshLogin } = server;
const { password, "ca.crt": ca } = httpsLogin;

const works = async (opening: ReturnType<typeof asUser>) =>
  expect((await (await opening).refs(signal)).branches).toEqual({ main: id });
const failure = (code: string, text: string) => ({ code, message: expect.stringContaining(text) });

describe("a tenant", () => {
  test("shares a key only with those who have the same URL and credentials", async () => {
    const [own, same, ...others] = await Promise.all([
      asTenant(httpsUrl, httpsLogin),
      asTenant(httpsUrl, httpsLogin, "bank"),
      asTenant(httpsUrl, server.otherLogin),
      asTenant(httpsUrl, { username: "deployer", password }),
      asTenant(`${httpsUrl}/`, httpsLogin),
      asTenant(httpsUrl),
      asUser(httpsUrl),
    ]);
    expect(same.key).toBe(own.key);
    expect(new Set([own, ...others].map((it) => it.key)).size).toBe(6);
    expect([own, same, others[3]].map((it) => it.salt)).toEqual(["uid-shop", "uid-bank", ""]);
  });

  test("logs in with a Secret as Windows saves it", async () => {
    const saved = (login: Record<string, string>) =>
      Object.fromEntries(
        Object.entries(login).map(([key, text]) => [
          key,
          Buffer.from(`\ufeff${text.trim()}\n`.replaceAll("\n", "\r\n"), "utf16le"),
        ]),
      );
    await works(asTenant(httpsUrl, saved(httpsLogin)));
    await works(asTenant(sshUrl, saved(sshLogin)));
  });

  test("logs in with a bearer token, and as git if an SSH URL has no user", async () => {
    await works(asTenant(httpsUrl, { bearerToken: password, caFile: ca }));
    await works(asTenant(sshUrl.replace("git@", ""), sshLogin));
  });

  test("gets the operator's authorities and proxy", async () => {
    const proxy = await startProxy({ login: "operator:secret" });
    const url = httpsUrl.replace("127.0.0.1", "git.test");
    stubEnv({ HTTPS_PROXY: proxy.url, NODE_EXTRA_CA_CERTS: server.userEnv.GIT_SSL_CAINFO });
    await works(asTenant(url, { username: "deployer", password }));
    expect(proxy.seen).toContain(`CONNECT ${new URL(url).host}`);

    stubEnv({ HTTPS_PROXY: `http://${proxy.host}` });
    expect(await failureOf(asTenant(url, httpsLogin))).toMatchObject(failure("Unreachable", "407"));
  });

  test("gets neither the operator's login nor its files", async () => {
    stubEnv(server.userEnv);
    expect(await failureOf(asTenant(httpsUrl, { "ca.crt": ca }))).toMatchObject(
      failure("Unauthorized", "wants a login"),
    );
    await expect(asTenant(`file://${repository.path}`)).rejects.toThrow("not allowed");
  });

  test.each([
    [httpsUrl, { password }, "needs both of the keys"],
    [httpsUrl, { ...httpsLogin, bearerToken: "x" }, "remove one"],
    [httpsUrl, { bearerToken: "x\nHost: y" }, "one word"],
    [httpsUrl, { "ca.crt": "x" }, "no PEM certificate"],
    [httpsUrl, sshLogin, "needs an ssh:// URL"],
    [sshUrl, undefined, "SSH needs a secret"],
    [sshUrl, httpsLogin, "needs the key identity"],
    [sshUrl, { identity: sshLogin.identity }, "needs the key known_hosts"],
    [sshUrl, { ...sshLogin, identity: "ssh-ed25519 AAAA" }, "not a private key"],
  ])("is told what its Secret lacks (%#)", async (url, login, text) => {
    await expect(asTenant(url, login)).rejects.toThrow(text);
  });

  test.each(["RFC4716", "PEM", "PKCS8"])("is told of a passphrase on a %s key", async (format) => {
    const flags = ["-t", "ecdsa", "-m", format, "-N", "passphrase", "-a", "1"];
    const { key } = await sshKey(join(await scratchFolder(), "key"), flags);
    await expect(asTenant(sshUrl, { ...sshLogin, identity: key })).rejects.toThrow("a passphrase");
  });

  test("is told why the host refuses, in words that others may see", async () => {
    const other = await sshKey(join(await scratchFolder(), "key"));
    const [host, ...hostKey] = sshLogin.known_hosts.split(" ");
    const cut = sshLogin.identity.replace(/\n.*\n(-----END)/, "\n$1");
    const cases = [
      [httpsUrl, { ...httpsLogin, password: "hunter2" }, "Unauthorized", "refused the login"],
      [httpsUrl, { username: "deployer", password }, "InvalidConfig", "not trusted"],
      [`${httpsUrl}x`, httpsLogin, "NotFound", "repository was not found"],
      [`${sshUrl}x`, sshLogin, "NotFound", "repository was not found"],
      [sshUrl, { ...sshLogin, identity: other.key }, "Unauthorized", "refused the SSH key"],
      [sshUrl, { ...sshLogin, identity: cut }, "InvalidConfig", "cannot read the private key"],
      [sshUrl, { ...sshLogin, known_hosts: `x ${hostKey.join(" ")}` }, "InvalidConfig", "not in"],
      [
        sshUrl,
        { ...sshLogin, known_hosts: `${host} ${other.publicKey}` },
        "InvalidConfig",
        "chang",
      ],
    ] as const;
    for (const [url, login, code, text] of cases) {
      const error = await failureOf(asTenant(url, login));
      expect(error).toMatchObject({ ...failure(code, text), retryable: false });
      expect(error.message).toContain(url);
      expect(error.message).not.toMatch(/shop|Secret\/|hunter2/);
    }
  });

  test("is told which program is missing", async () => {
    const [folder, git] = [await scratchFolder(), findOnPath("git")];
    stubEnv({ PATH: folder });
    expect((await failureOf(over.https(repository))).message).toContain("git is not on PATH");
    await symlink(git, join(folder, "git"));
    expect((await failureOf(over.ssh(repository))).message).toContain("ssh is not on PATH");
    expect((await failureOf(asUser(sshUrl))).message).toContain("ssh is not on PATH");
  });

  test.each(transports)("leaves no login in arguments or on disk, over %s", async (transport) => {
    const folder = await scratchFolder();
    stubEnv({ TMPDIR: folder });
    const held = server.hang();
    const fetching = (await over[transport](repository)).commit(id, signal);
    await expect.poll(held).toBe(1);
    const processes = (await readdir("/proc")).filter((name) => /^\d+$/.test(name));
    const reading = processes.map((it) => readFile(`/proc/${it}/cmdline`, "utf8").catch(() => ""));
    const commands = (await Promise.all(reading)).join("\n");
    server.up();
    await fetching;

    expect(commands).toContain(repository[`${transport}Url`]);
    for (const secret of [password, btoa(`deployer:${password}`), sshLogin.identity.split("\n")[3]])
      expect(commands.includes(secret)).toBe(false);
    expect(await readdir(folder)).toEqual([]);
  });
});

describe("the user", () => {
  test("logs in with their own credential helper, or is told to set one up", async () => {
    stubEnv(server.userEnv);
    await works(asUser(httpsUrl));
    expect((await (await asUser(httpsUrl)).commit(id, signal)).tree.find("a")).toBeDefined();
    stubEnv({ GIT_CONFIG_GLOBAL: "/dev/null", LANGUAGE: "de" });
    expect(await failureOf(asUser(httpsUrl))).toMatchObject(failure("Unauthorized", "helper"));
  });

  test("reads a folder, by any kind of path", async () => {
    const { path } = repository;
    for (const url of [path, `file://${path}`, relative(process.cwd(), path)]) {
      await works(asUser(url));
      expect((await (await asUser(url)).commit(id, signal)).parents).toEqual([]);
    }
    expect(await failureOf(asUser(`${path}x`))).toMatchObject({ code: "NotFound" });
  });

  test("inside a hook, has nothing written to their repository and no hook run", async () => {
    const [own, folder] = [server.repository(), await scratchFolder()];
    await mkdir(join(folder, "hooks"));
    const hook = `#!/bin/sh\ntouch '${folder}/ran'\n`;
    await writeFile(join(folder, "hooks", "reference-transaction"), hook, { mode: 0o755 });
    await writeFile(join(folder, "config"), `[core]\nhooksPath = ${folder}/hooks\n`);
    const before = await readdir(own.path, { recursive: true });
    stubEnv({
      GIT_CONFIG_GLOBAL: join(folder, "config"),
      GIT_DEFAULT_HASH: "sha256",
      GIT_DIR: own.path,
      GIT_COMMON_DIR: own.path,
      GIT_WORK_TREE: own.path,
      GIT_INDEX_FILE: join(own.path, "index"),
      GIT_OBJECT_DIRECTORY: join(own.path, "objects"),
      GIT_SHALLOW_FILE: join(own.path, "shallow"),
    });
    await works(asUser(repository.path));
    const git = await asUser(repository.path);
    expect((await git.commit(id, signal)).tree.find("a")).toBeDefined();
    expect(await git.descendsFrom(id, "1".repeat(40), signal)).toBe(false);
    expect(await readdir(own.path, { recursive: true })).toEqual(before);
    expect(existsSync(join(folder, "ran"))).toBe(false);
  });
});

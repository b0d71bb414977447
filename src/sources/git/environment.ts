// The environment in which git reaches a host: a Secret's login and nothing else, or the user's own.
import { writeFile } from "node:fs/promises";
import { userInfo } from "node:os";
import { join } from "node:path";
import { proxyFromEnvironment } from "../../net/proxy.js";
import { systemTrust } from "../../net/trust.js";
import type { GitCredentials, HttpsCredentials, SshCredentials } from "./credentials.js";

export type Environment = Record<string, string | undefined>;

/** Hooks and CI set these, to point git at a repository that is not ours to write to. */
const repositoryVariables = [
  "GIT_ALTERNATE_OBJECT_DIRECTORIES",
  "GIT_COMMON_DIR",
  "GIT_CONFIG",
  "GIT_DIR",
  "GIT_GRAFT_FILE",
  "GIT_IMPLICIT_WORK_TREE",
  "GIT_INDEX_FILE",
  "GIT_NAMESPACE",
  "GIT_OBJECT_DIRECTORY",
  "GIT_PREFIX",
  "GIT_QUARANTINE_PATH",
  "GIT_REFERENCE_BACKEND",
  "GIT_SHALLOW_FILE",
  "GIT_WORK_TREE",
];

/** The paths start at the private folder, so no shell has to read its name. */
const sshOptions = [
  "-F /dev/null",
  "-i identity",
  "-o IdentitiesOnly=yes",
  "-o IdentityAgent=none",
  "-o PreferredAuthentications=publickey",
  "-o BatchMode=yes",
  "-o StrictHostKeyChecking=yes",
  "-o UserKnownHostsFile=known_hosts",
  "-o GlobalKnownHostsFile=/dev/null",
  "-o UpdateHostKeys=no",
];

/** Changes to the user's environment. Causes are told by git's English words. */
export const forUser: Environment = {
  ...Object.fromEntries(repositoryVariables.map((name) => [name, undefined])),
  LC_ALL: "C",
};

/** No configuration, and no transport with which to fetch a missing object. */
export function offline(): Environment {
  return {
    PATH: process.env.PATH,
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_TERMINAL_PROMPT: "0",
    GIT_ALLOW_PROTOCOL: "none",
  };
}

/** Writes the files that it names into `folder`. */
export async function forTenant(
  url: string,
  credentials: GitCredentials,
  folder: string,
): Promise<Environment> {
  const own = await (credentials.transport === "https"
    ? overHttps(new URL(url), credentials, folder)
    : overSsh(url, credentials, folder));
  return { ...offline(), GIT_ALLOW_PROTOCOL: credentials.transport, ...own };
}

async function overHttps(
  url: URL,
  { authorization, ca = "" }: HttpsCredentials,
  folder: string,
): Promise<Environment> {
  const system = (await systemTrust()).authorities.join("\n");
  const proxy = proxyFromEnvironment(url, process.env);
  return {
    GIT_SSL_CAINFO: await save(folder, "authorities", `${ca}\n${system}\n`),
    https_proxy: proxy?.href,
    GIT_HTTP_PROXY_AUTHMETHOD: "basic",
    GIT_PROXY_SSL_CAINFO: proxy && (await save(folder, "proxy-authorities", `${system}\n`)),
    // Unlike arguments, the environment is hidden from other users.
    GIT_CONFIG_COUNT: authorization ? "2" : "1",
    GIT_CONFIG_KEY_0: "http.followRedirects",
    GIT_CONFIG_VALUE_0: "false",
    GIT_CONFIG_KEY_1: `http.${url.origin}.extraHeader`,
    GIT_CONFIG_VALUE_1: authorization && `Authorization: ${authorization}`,
  };
}

async function overSsh(
  url: string,
  { identity, knownHosts }: SshCredentials,
  folder: string,
): Promise<Environment> {
  await save(folder, "identity", identity);
  await save(folder, "known_hosts", knownHosts);
  // Otherwise the login would depend on the account that the controller runs as.
  const user = /^ssh:\/\/[^/@]*\//.test(url) ? ["-l git"] : [];
  const command = [...(await accountFor(folder)), "ssh", ...sshOptions, ...user];
  return { GIT_SSH_COMMAND: command.join(" "), GIT_SSH_VARIANT: "ssh" };
}

/** ssh does not start under a UID without an account, as a Pod's may be. nss_wrapper makes one up. */
async function accountFor(folder: string): Promise<string[]> {
  try {
    userInfo();
    return [];
  } catch {
    const [uid, gid] = [process.getuid?.(), process.getgid?.()];
    await save(folder, "passwd", `keelson:x:${uid}:${gid}::/nonexistent:/bin/sh\n`);
    await save(folder, "group", `keelson:x:${gid}:\n`);
    return ["LD_PRELOAD=libnss_wrapper.so NSS_WRAPPER_PASSWD=passwd NSS_WRAPPER_GROUP=group"];
  }
}

async function save(folder: string, name: string, text: string): Promise<string> {
  await writeFile(join(folder, name), text, { mode: 0o600 });
  return join(folder, name);
}

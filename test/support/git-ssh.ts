// Serves repositories by OpenSSH's own sshd, one process for each connection, to the user `git`.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { chown, cp, mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import type { Socket } from "node:net";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { debianFiles } from "./debian.js";

const packages = ["openssh-server", "libwrap0", "libnsl2", "libnss-wrapper"];
const nobody = 65534;
/** Newer versions of sshd start these programs, by the setting that gives each one's path. */
const parts = { SshdSessionPath: "sshd-session", SshdAuthPath: "sshd-auth" };

/** Makes a key pair in `path` and `path.pub`, and gives both. */
export async function sshKey(path: string, flags = ["-t", "ed25519", "-N", ""]) {
  await promisify(execFile)("ssh-keygen", ["-q", "-C", "", "-f", path, ...flags]);
  return { key: await readFile(path, "utf8"), publicKey: await readFile(`${path}.pub`, "utf8") };
}

export async function gitOverSsh(parent: string) {
  const folder = join(parent, "ssh");
  const at = (name: string) => join(folder, name);
  await mkdir(folder);
  // As root, sshd would need an account and a folder of the system's.
  const account = process.getuid() === 0 ? { uid: nobody, gid: nobody } : undefined;
  const { uid, gid } = account ?? { uid: process.getuid(), gid: process.getgid() };

  // That user may be unable to read the cache.
  const files = await debianFiles("openssh-server", packages);
  for (const path of await readdir(files, { recursive: true })) {
    if (/(?:sbin|openssh)\/sshd[\w-]*$|\/lib\w+\.so[.\d]*$/.test(path))
      await cp(join(files, path), at(basename(path)), { dereference: true });
  }
  const [host, client] = await Promise.all([sshKey(at("host")), sshKey(at("client"))]);
  await chown(at("host"), uid, gid);
  const settings = [
    `HostKey ${at("host")}`,
    `AuthorizedKeysFile ${at("client.pub")}`,
    "AuthenticationMethods publickey",
    "KexAlgorithms curve25519-sha256",
    "StrictModes no",
    "DisableForwarding yes",
    `SetEnv GIT_CONFIG_NOSYSTEM=1 "PATH=${process.env.PATH}"`,
    ...Object.entries(parts).flatMap(([key, it]) => (existsSync(at(it)) ? `${key} ${at(it)}` : [])),
  ];
  await writeFile(at("config"), settings.join("\n"));
  await writeFile(at("passwd"), `git:x:${uid}:${gid}::${folder}:/bin/sh\n`);
  await writeFile(at("group"), `git:x:${gid}:\n`);
  await writeFile(at(".gitconfig"), "[safe]\ndirectory = *\n");
  const env = {
    LD_LIBRARY_PATH: folder,
    LD_PRELOAD: at("libnss_wrapper.so"),
    NSS_WRAPPER_PASSWD: at("passwd"),
    NSS_WRAPPER_GROUP: at("group"),
  };

  const running = new Set<Promise<unknown>>();
  return {
    identity: client.key,
    hostKey: host.publicKey,
    accept(socket: Socket) {
      const args = ["-i", "-e", "-f", at("config")];
      const options = { ...account, env, cwd: folder };
      const sshd = spawn(at("sshd"), args, { ...options, stdio: ["pipe", "pipe", "ignore"] });
      socket.pipe(sshd.stdin.on("error", () => {}));
      sshd.stdout.pipe(socket);
      socket.on("close", () => (sshd.stdin.destroy(), sshd.stdout.destroy()));
      const ended = once(sshd, "exit").finally(() => running.delete(ended));
      running.add(ended);
    },
    /** Resolves once the connections, which must be closed, have no process left. */
    ended: () => Promise.all(running),
  };
}

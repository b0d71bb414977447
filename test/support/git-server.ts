// A folder of bare repositories, served on loopback by the real git over HTTPS and by OpenSSH.
import { once } from "node:events";
import { chmod, mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bareRepository } from "./git-commits.js";
import { gitOverHttps } from "./git-https.js";
import { gitOverSsh } from "./git-ssh.js";
import { listen } from "./ports.js";

export type GitServer = Awaited<ReturnType<typeof startGitServer>>;
export type TestRepository = ReturnType<GitServer["repository"]>;

const users = { deployer: "deployers-git-password", reader: "readers-git-password" };

/**
 * HTTPS speaks Git's second protocol and can filter, as the large hosts do. SSH speaks the first
 * and cannot, as a plain sshd does. Repositories whose names start with `public` need no password.
 */
export async function startGitServer() {
  const folder = await mkdtemp(join(tmpdir(), "keelson-git-server-"));
  const root = join(folder, "repositories");
  await chmod(folder, 0o755);
  await mkdir(root);
  const [https, ssh] = await Promise.all([gitOverHttps(root, users), gitOverSsh(folder)]);

  let state: "up" | "down" | "hanging" = "up";
  const sockets = new Set<Socket>();
  const held: (() => void)[] = [];
  const servers = [https, ssh].map(({ accept }) =>
    createServer({ pauseOnConnect: true, noDelay: true }, (socket) => {
      sockets.add(socket);
      socket.on("error", () => {}).on("close", () => sockets.delete(socket));
      if (state === "down") socket.resetAndDestroy();
      else if (state === "hanging") held.push(() => socket.destroyed || accept(socket));
      else accept(socket);
    }),
  );
  const [httpsPort, sshPort] = await Promise.all(servers.map(listen));
  const down = () => {
    state = "down";
    for (const socket of sockets) socket.destroy();
  };

  const loginOf = (username: keyof typeof users) => ({
    username,
    password: users[username],
    "ca.crt": https.ca,
  });
  await writeFile(join(folder, "ca.crt"), https.ca);
  await writeFile(
    join(folder, "logins"),
    `https://deployer:${users.deployer}@127.0.0.1:${httpsPort}\n`,
  );
  const helper = `[credential]\nhelper = store --file '${join(folder, "logins")}'\n`;
  await writeFile(join(folder, "user-config"), helper);

  let made = 0;
  return {
    /** Makes an empty one, whose default branch is `main`. */
    repository(name = `repository-${++made}`, initFlags: string[] = []) {
      const path = join(root, `${name}.git`);
      return {
        httpsUrl: `https://127.0.0.1:${httpsPort}/${name}.git`,
        sshUrl: `ssh://git@127.0.0.1:${sshPort}${path}`,
        ...bareRepository(path, initFlags),
      };
    },
    /** Each login is the `stringData` of a Secret. */
    httpsLogin: loginOf("deployer"),
    otherLogin: loginOf("reader"),
    sshLogin: { identity: ssh.identity, known_hosts: `[127.0.0.1]:${sshPort} ${ssh.hostKey}` },
    /** With these, the user's own git logs in over HTTPS, and asks nothing. */
    userEnv: {
      GIT_CONFIG_GLOBAL: join(folder, "user-config"),
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_SSL_CAINFO: join(folder, "ca.crt"),
      GIT_TERMINAL_PROMPT: "0",
    },
    /** How many `polls` and `fetches` were served over HTTPS. A test may reset them. */
    seen: https.seen,
    /** Breaks every connection, until `up`. */
    down,
    /** Leaves new connections unanswered, until `up`. Gives a way to count them. */
    hang() {
      state = "hanging";
      return () => held.length;
    },
    up() {
      state = "up";
      for (const resume of held.splice(0)) resume();
    },
    async stop() {
      down();
      await Promise.all([...servers.map((server) => once(server.close(), "close")), ssh.ended()]);
      await rm(folder, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}

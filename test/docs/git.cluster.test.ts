import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { writeFiles } from "../support/charts.js";
import { commandPath } from "../support/command.js";
import { runningController } from "../support/controller.js";
import { startGitServer } from "../support/git-server.js";

let server;
beforeAll(async () => {
  server = await startGitServer();
  vi.stubEnv("SSL_CERT_FILE", server.userEnv.GIT_SSL_CAINFO);
});
afterAll(() => server.stop());
const world = runningController();

it("leads from an empty repository to a cluster that follows it, as docs/guides/deliver-from-git.md says", async () => {
  const { httpsUrl, path, git } = server.repository("shop");
  const page = await readFile("docs/guides/deliver-from-git.md", "utf8");
  const blocks = [...page.matchAll(/^```sh\n(.*?)^```/gms)].map(([, block]) => block);
  const cwd = await writeFiles({});
  const env = {
    ...server.userEnv,
    PATH: process.env.PATH,
    HOME: cwd,
    KUBECONFIG: world.hub.kubeconfig,
    SOPS_DISABLE_VERSION_CHECK: "1",
    URL: httpsUrl,
    GIT_USER: server.httpsLogin.username,
    GIT_TOKEN: server.httpsLogin.password,
  };
  // The server's logins may only read.
  const settings = [
    "user.name=Test",
    "user.email=test@example.com",
    `remote.origin.pushurl=${path}`,
  ];
  const script = [
    `keelson() { "$0" "${commandPath()}" "$@"; }`,
    `git() { command git ${settings.map((it) => `-c '${it}'`).join(" ")} "$@"; }`,
    ...blocks,
  ].join("\n");
  const { stdout } = await promisify(execFile)("sh", ["-ec", script, process.execPath], {
    cwd,
    env,
  });

  expect(stdout).toContain("+      - image: registry.example/shop:v2");
  expect(stdout).toContain(`shop/prod main@${(await git("rev-parse", "main~1")).slice(0, 7)}`);
  const { client } = world.admin;
  const web = await client.get("Deployment", { namespace: "shop", name: "web" });
  expect(web.spec.template.spec.containers[0].image).toBe("registry.example/shop:v1");
  const { data } = await client.get("Secret", { namespace: "shop", name: "db" });
  expect(atob(data.password)).toBe("change-me");
  expect(await git("show", "main:prod/secret.yaml")).not.toContain(data.password);
});

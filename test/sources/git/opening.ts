// Opens repositories as the controller and the command do, against one server for the test file.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, onTestFinished, vi } from "vitest";
import { GitRepository } from "../../../src/sources/git/git-repository.js";
import { gitLimits, type GitLimits } from "../../../src/sources/git/limits.js";
import { startGitServer, type TestRepository } from "../../support/git-server.js";

export const server = await startGitServer();
export const { signal } = new AbortController();

const standardLimits = { ...gitLimits };
afterAll(() => server.stop());
afterEach(() => {
  server.up();
  vi.unstubAllEnvs();
  Object.assign(gitLimits, standardLimits);
});

export const lowerLimits = (limits: Partial<GitLimits>) => Object.assign(gitLimits, limits);

/** The Secret is `login`, and its UID is made from the namespace. */
export function asTenant(
  url: string,
  login?: Record<string, string | Buffer>,
  namespace = "shop",
): Promise<GitRepository> {
  const entries = Object.entries(login ?? {});
  const data = Object.fromEntries(entries.map(([k, v]) => [k, Buffer.from(v).toString("base64")]));
  const client = { find: async () => ({ metadata: { uid: `uid-${namespace}` }, data }) } as never;
  const context = { signal, cluster: { client, namespace } };
  return GitRepository.open({ url, secret: login && "login" }, context);
}

export function asUser(url: string): Promise<GitRepository> {
  return GitRepository.open({ url }, { signal, local: true });
}

export const over = {
  https: (it: TestRepository) => asTenant(it.httpsUrl, server.httpsLogin),
  ssh: (it: TestRepository) => asTenant(it.sshUrl, server.sshLogin),
};

export const transports = ["https", "ssh"] as const;

/** The error of a poll. */
export async function failureOf(opening: Promise<GitRepository>) {
  const polling = opening.then((repository) => repository.refs(signal));
  return polling.then(
    () => Promise.reject(new Error("the poll succeeded")),
    (error) => error,
  );
}

export function stubEnv(env: Record<string, string>): void {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
}

export async function scratchFolder(): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), "keelson git-"));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

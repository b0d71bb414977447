// Publishes charts with the real helm: to a repository over HTTP, and to a registry.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import * as http from "node:http";
import * as https from "node:https";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import type { Identity } from "./certificates.js";
import { writeChart, type InlineChart } from "./charts.js";
import { listen } from "./ports.js";
import { program } from "./programs.js";

/** A folder that is removed after the test. */
export async function scratchFolder(): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), "keelson-helm-"));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

/** Runs helm with `home` for all its settings, and none of the user's. Resolves with its output. */
export async function runHelm(home: string, ...args: string[]): Promise<string> {
  const options = { cwd: home, env: { HOME: home }, maxBuffer: 2 ** 28 };
  return (await promisify(execFile)(await program("helm"), args, options)).stdout;
}

/** Needs no test's hook, so it serves concurrent tests too. */
async function inFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), "keelson-helm-"));
  return work(folder).finally(() => rm(folder, { recursive: true, force: true }));
}

/** Packs each chart into `folder`. Resolves with the paths of the archives. */
export function packCharts(folder: string, ...charts: InlineChart[]): Promise<string[]> {
  return inFolder(async (root) => {
    const sources = await Promise.all(charts.map((it, at) => writeChart(it, join(root, `${at}`))));
    const output = await runHelm(root, "package", ...sources, "--destination", folder);
    return Array.from(output.matchAll(/saved it to: (.*)/g), ([, path]) => path!);
  });
}

/** Pushes each chart to `oci://TARGET/NAME`, where `target` is a plain HTTP host and a path. */
export function pushCharts(target: string, ...charts: InlineChart[]): Promise<void> {
  return inFolder(async (folder) => {
    for (const path of await packCharts(folder, ...charts)) {
      await runHelm(folder, "push", path, `oci://${target}`, "--plain-http");
    }
  });
}

interface RepositoryOptions {
  /** The Authorization header that it demands. */
  login?: string;
  tls?: Identity & https.ServerOptions;
}

/** A chart repository for one test, at `url`. */
export async function startChartRepository({ login, tls }: RepositoryOptions = {}) {
  const folder = await scratchFolder();
  const requests: { file: string; query: string; status: number; authorization?: string }[] = [];
  const redirects = new Map<string, string>();
  const server = tls ? https.createServer(tls) : http.createServer();
  server.on("request", async ({ url, headers }, response) => {
    const { pathname, search } = new URL(url, "http://host");
    const file = basename(pathname);
    const body = await readFile(join(folder, file)).catch(() => undefined);
    const etag = body && `"${createHash("sha1").update(body).digest("hex")}"`;
    const answer = (status: number, sent = {}, content?: Buffer) => {
      requests.push({ file, query: search, status, authorization: headers.authorization });
      response.writeHead(status, sent).end(content);
    };
    if (login && headers.authorization !== login) answer(401);
    else if (redirects.has(file)) answer(302, { location: redirects.get(file) });
    else if (!body || pathname !== `/charts/${file}`) answer(404);
    else if (headers["if-none-match"] === etag) answer(304);
    else answer(200, { etag }, body);
  });
  const url = `${tls ? "https" : "http"}://127.0.0.1:${await listen(server)}/charts`;
  onTestFinished(() => server.close().closeAllConnections());
  const index = (...flags: string[]) => runHelm(folder, "repo", "index", folder, ...flags);
  return {
    url,
    folder,
    requests,
    /** From a file's name to the URL that it is sent on to. */
    redirects,
    index,
    async publish(...charts: InlineChart[]) {
      await packCharts(folder, ...charts);
      await index();
    },
  };
}

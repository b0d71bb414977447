// A proxy in front of a real registry, which records requests and injects faults.
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";

import { onTestFinished } from "vitest";
import { credentialsFor } from "../../src/oci/docker-config.js";
import type { ArtifactEntries } from "../../src/oci/entries.js";
import { parseReference } from "../../src/oci/reference.js";
import { registerFault } from "../support/faults.js";
import { listen } from "../support/ports.js";

export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  url: URL;
  isBlob: boolean;
  /** Answers as the registry does, with the body changed by `edit`. */
  forward(edit?: (body: Buffer) => Buffer): Promise<unknown>;
}

/**
 * A server in front of a registry, for one test. `handle` fires when it does anything other than
 * forward a request at once and unchanged, and the test fails unless it fires.
 */
export async function startFront(
  registry: { host: string },
  handle?: (exchange: Exchange) => unknown,
) {
  const fired = handle && registerFault("the registry's fault");
  const seen: { path: string; authorization: string | undefined }[] = [];
  const methods: string[] = [];
  const server = createServer((request, response) => {
    const url = new URL(request.url!, `http://${request.headers.host}`);
    seen.push({ path: url.pathname, authorization: request.headers.authorization });
    methods.push(request.method!);
    let untouched = false;
    const forward: Exchange["forward"] = async (edit) => {
      untouched = !edit;
      const answer = await fetch(`http://${registry.host}${url.pathname}`);
      const digest = answer.headers.get("docker-content-digest");
      const body = Buffer.from(await answer.arrayBuffer());
      response
        .writeHead(answer.status, digest ? { "docker-content-digest": digest } : {})
        .end(edit ? edit(body) : body);
    };
    if (!handle) return void forward();
    handle({ request, response, url, isBlob: url.pathname.includes("/blobs/"), forward });
    if (!untouched) fired();
  });
  const host = `127.0.0.1:${await listen(server)}`;
  onTestFinished(() => server.close().closeAllConnections());
  return { host, seen, methods };
}

export const plain = { plainHTTP: true };

export function login(host: string, password: string) {
  return withConfig(host, { [host]: { username: "robot", password } });
}

/** The docker config with these entries, and the access that it gives to `team/shop`. */
export function withConfig(host: string, auths: object) {
  const dockerConfig = JSON.stringify({ auths });
  const logins = credentialsFor(dockerConfig, parseReference(`${host}/team/shop`));
  return { ...plain, dockerConfig, logins };
}

export function basic(password: string): string {
  return `Basic ${btoa(`robot:${password}`)}`;
}

/** Each path, in order, with a file's text or else with its entry. */
export function textsOf({ entries }: { entries: ArtifactEntries }) {
  return [...entries]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([path, entry]) => [path, "content" in entry ? String(entry.content) : entry]);
}

import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  url: URL;
  isBlob: boolean;
  /** Answers as the registry does, with the body changed by `edit`. */
  forward(edit?: (body: Buffer) => Buffer): Promise<unknown>;
}

/** A server in front of a registry, for one test. It records what it was asked. */
export async function startFront(
  registry: { host: string },
  handle: (exchange: Exchange) => unknown = ({ forward }) => forward(),
) {
  const seen: { path: string; authorization: string | undefined }[] = [];
  const server = createServer((request, response) => {
    const url = new URL(request.url!, `http://${request.headers.host}`);
    seen.push({ path: url.pathname, authorization: request.headers.authorization });
    const forward = async (edit = (body: Buffer) => body) => {
      const answer = await fetch(`http://${registry.host}${url.pathname}`);
      const digest = answer.headers.get("docker-content-digest");
      const body = edit(Buffer.from(await answer.arrayBuffer()));
      response
        .writeHead(answer.status, digest ? { "docker-content-digest": digest } : {})
        .end(body);
    };
    handle({ request, response, url, isBlob: url.pathname.includes("/blobs/"), forward });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  return { host: `127.0.0.1:${(server.address() as AddressInfo).port}`, seen, stop };
}

export const plain = { plainHTTP: true };

export function login(host: string, password: string) {
  const auths = { [host]: { username: "robot", password } };
  return { ...plain, dockerConfig: JSON.stringify({ auths }) };
}

export function basic(password: string): string {
  return `Basic ${btoa(`robot:${password}`)}`;
}

export function textsOf({ files }: { files: { name: string; content: Uint8Array }[] }) {
  return files.map(({ name, content }) => [name, Buffer.from(content).toString()]);
}

// Serves the controller's `/healthz`, `/readyz` and `/metrics`.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { KeelsonError, messageOf } from "../objects/errors.js";

export async function serveProbes(
  address: { host?: string; port: number },
  probes: { isReady(): boolean; metrics(): Promise<string> },
): Promise<{ port: number; close(): void }> {
  const answer = async (path: string | undefined): Promise<[status: number, body: string]> => {
    if (path === "/healthz") return [200, "ok\n"];
    if (path === "/readyz") return probes.isReady() ? [200, "ok\n"] : [503, "starting\n"];
    return path === "/metrics" ? [200, await probes.metrics()] : [404, "not found\n"];
  };
  const server = createServer((request, response) => {
    answer(request.url?.split("?")[0]).then(
      ([status, body]) =>
        response.writeHead(status, { "content-type": "text/plain; version=0.0.4" }).end(body),
      () => response.writeHead(500).end(),
    );
  });
  await once(server.listen(address), "listening").catch((cause: unknown) => {
    const message = `cannot serve on --metrics-address: ${messageOf(cause)}`;
    throw new KeelsonError("InvalidInput", message, { cause });
  });
  const { port } = server.address() as AddressInfo;
  return { port, close: () => server.close().closeAllConnections() };
}

// A webhook on loopback, which keeps what it is sent.
import * as http from "node:http";
import * as https from "node:https";
import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { listen } from "../../support/ports.js";
import { eventually } from "../../support/scenario.js";

/** `answer` gets the response, and the number of the request, from 1. */
export async function startReceiver({
  answer = (response) => response.end(),
  tls = undefined,
} = {}) {
  const requests = [];
  const server = (tls ? https : http).createServer(tls ?? {}, async (request, response) => {
    const body = await text(request);
    const { method, url, headers } = request;
    answer(
      response,
      requests.push({ method, url, headers, body, json: JSON.parse(body), at: Date.now() }),
    );
  });
  const port = await listen(server);
  onTestFinished(() => void server.close().closeAllConnections());
  return {
    port,
    address: `http${tls ? "s" : ""}://127.0.0.1:${port}/hook/s3cr3t?sig=s3cr3t`,
    requests,
    events: () => requests.map(({ json }) => json.event),
    /** The request of that number, once it has come. */
    request: (number: number) =>
      eventually(
        () => (expect(requests.length).toBeGreaterThanOrEqual(number), requests[number - 1]),
      ),
  };
}

export const webhookSecret = (namespace: string, name: string, stringData: object) => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { namespace, name },
  stringData,
});

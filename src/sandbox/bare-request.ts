// Sends one request to a sandbox's API server, with no discovery and no retry.
import { request } from "node:https";

export interface Access {
  server: string;
  authority: string;
  token: string;
}

/** Returns the HTTP status, if any. Another server on the same port fails the TLS check. */
export function bareRequest(
  { server, authority, token }: Access,
  method: string,
  path: string,
  body?: object,
): Promise<number | undefined> {
  const content = body ? JSON.stringify(body) : "";
  const headers = {
    authorization: `Bearer ${token}`,
    "content-type": "application/json",
    "content-length": Buffer.byteLength(content),
  };
  const signal = AbortSignal.timeout(5000);
  return new Promise((resolve) => {
    request(server + path, { method, headers, ca: authority, agent: false, signal })
      .on("response", (response) => resolve(response.resume().statusCode))
      .on("error", () => resolve(undefined))
      .end(content);
  });
}

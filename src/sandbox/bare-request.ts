import { request } from "node:https";

/** Where a sandbox's API server is, and what to show it. */
export interface Access {
  server: string;
  authority: string;
  token: string;
}

/**
 * Sends one request, with no discovery and no retry. Gives the status of the answer, or undefined
 * if none came. Only our own server has a certificate from our authority, so no other is heard.
 */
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

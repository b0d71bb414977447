// Reads the page's requests, and writes JSON in reply.
import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { z } from "zod";
import { urlPassword } from "../../masking/log-masking.js";
import { mask } from "../../masking/text-masking.js";
import { invalidInput } from "../../objects/errors.js";

const largestBody = 4096;

export function parsed<T>(schema: z.ZodType<T>, given: unknown): T {
  const { data, error } = schema.safeParse(given);
  if (!error) return data;
  const fields = error.issues.map(({ path }) => path.join(".") || "content");
  throw invalidInput(`the request has no valid ${fields.join(", ")}`);
}

export async function readBody(request: IncomingMessage): Promise<unknown> {
  // Node reads no more than the declared length.
  if (!(Number(request.headers["content-length"]) <= largestBody))
    throw invalidInput(`the request must declare its length, of at most ${largestBody} bytes`);
  const text = Buffer.concat((await request.toArray()) as Buffer[]).toString();
  try {
    return JSON.parse(text) as unknown;
  } catch {
    throw invalidInput("the request is not JSON");
  }
}

/** Any name or message may quote a URL as someone typed it. */
function withoutPasswords(_key: string, value: unknown): unknown {
  return typeof value === "string" && value.includes("@")
    ? value.replace(urlPassword, `$1${mask}@`)
    : value;
}

export function sendJson(response: ServerResponse, status: number, value: object): void {
  response.writeHead(status, { "content-type": "application/json" });
  response.end(JSON.stringify(value, withoutPasswords));
}

/** Resolves once the reader has room for more, so that a slow one is sent fewer, larger changes. */
export async function sendLine(
  response: ServerResponse,
  value: object,
  signal: AbortSignal,
): Promise<void> {
  if (!response.headersSent) response.writeHead(200, { "content-type": "application/x-ndjson" });
  if (!response.write(`${JSON.stringify(value, withoutPasswords)}\n`))
    await once(response, "drain", { signal });
}

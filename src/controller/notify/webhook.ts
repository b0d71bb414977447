// Reads a webhook from its Secret, and posts to it once. No error quotes any part of its address.
import { createHmac } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { unescape } from "node:querystring";
import { within } from "../../async/timers.js";
import { retryAfterOf } from "../../client/http/headers.js";
import { DialError } from "../../net/dial-error.js";
import { request } from "../../net/request.js";
import { formatDuration } from "../../objects/duration.js";
import { hasCode, invalidInput } from "../../objects/errors.js";
import { KiB } from "../../objects/size.js";
import { decodeText } from "../../objects/text.js";
import { requireCertificate } from "../../sources/helm/chart-repository.js";
import { isAmong, type HostPattern } from "./hosts.js";
import type { Format } from "./notify-schema.js";

interface Webhook {
  address: URL;
  /** To sign with. */
  key?: Buffer;
  ca?: string;
}

export interface Failure {
  message: string;
  retryable?: boolean;
  /** In milliseconds. */
  retryAfter?: number;
}

const answerTimeout = 15_000;

/** From a Secret's `data`. Throws `InvalidInput`, also for a host that is not allowed. */
export function webhookOf(data: Record<string, string>, allowed: readonly HostPattern[]): Webhook {
  const [text, token, ca] = ["address", "token", "ca.crt"].map((key) => {
    const value = data[key];
    return value && decodeText(Buffer.from(value, "base64"), `its key ${key}`).trim();
  });
  if (!text) throw invalidInput("it needs the key address, with the webhook's URL");
  // The parser would drop a line break, and so join two lines into one address.
  const address = /^https?:\/\/\S+$/i.test(text) && URL.parse(text);
  if (!address) throw invalidInput("its address must be one URL, starting https:// or http://");
  if (!isAmong(allowed, address)) {
    const advice = "its operator can add the flag --allow-notify HOST";
    throw invalidInput(`the controller does not allow the host or port of its address; ${advice}`);
  }
  return {
    address,
    key: token === undefined ? undefined : signingKeyOf(token),
    ca: ca && requireCertificate(ca, "its key ca.crt"),
  };
}

/** Standard Webhooks writes a key as `whsec_` and base64. Any other text is the key itself. */
function signingKeyOf(token: string): Buffer {
  // No receiver could verify an HMAC that was made with a private key.
  if (/^wh[sp]k_/.test(token))
    throw invalidInput("its token is an Ed25519 key, which is not supported; give a whsec_ secret");
  const key = token.startsWith("whsec_")
    ? Buffer.from(token.slice(6), "base64")
    : Buffer.from(token);
  if (key.length === 0) throw invalidInput("its token is empty; give one, or remove the key");
  return key;
}

/** The headers of Standard Webhooks. The time is signed too, so a receiver can refuse a replay. */
export function signedHeaders(
  { id, body }: { id: string; body: string },
  key: Buffer | undefined,
  now: number,
): Record<string, string> {
  const time = String(Math.floor(now / 1000));
  const signature = key && createHmac("sha256", key).update(`${id}.${time}.${body}`);
  return {
    "webhook-id": id,
    "webhook-timestamp": time,
    ...(signature && { "webhook-signature": `v1,${signature.digest("base64")}` }),
  };
}

/** Follows no redirect, and passes on nothing of the body, which may quote the address. */
export async function post(
  { address, key, ca }: Webhook,
  { format, ...content }: { id: string; body: string; format: Format },
  signal: AbortSignal,
): Promise<Failure | undefined> {
  const { username, password } = address;
  const login = (username || password) && Buffer.from(unescape(`${username}:${password}`));
  const headers = {
    "content-type": "application/json",
    "user-agent": "keelson",
    ...signedHeaders(content, key, Date.now()),
    ...(login && { authorization: `Basic ${login.toString("base64")}` }),
  };
  const options = { method: "POST", headers, body: content.body, tls: { ca } } as const;
  try {
    return await within(answerTimeout, signal, async (limit) => {
      const answer = await request(address, { ...options, signal: limit });
      const status = await statusOf(answer, format).finally(() => answer.destroy());
      return failureOfStatus(status, retryAfterOf(answer.headers));
    });
  } catch (error) {
    return failureOfError(error);
  }
}

/** A connector of Teams answers 200 for a message that it dropped, with the real status in a text. */
async function statusOf(answer: IncomingMessage, format: Format): Promise<number> {
  if (format !== "Teams" || answer.statusCode !== 200) return answer.statusCode ?? 0;
  let text = "";
  for await (const chunk of answer) if ((text += String(chunk)).length > KiB) break;
  return Number(/Teams endpoint returned HTTP error (\d{3})/.exec(text)?.[1] ?? 200);
}

function failureOfStatus(status: number, retryAfter: number | undefined): Failure | undefined {
  if (status >= 200 && status < 300) return undefined;
  const message = `the receiver answered HTTP ${status}`;
  if (status === 408 || status === 429 || status >= 500)
    return { message, retryable: true, retryAfter };
  const advice =
    status < 400
      ? "redirects are not followed, so give the final address"
      : "check the address, the token and the format";
  return { message: `${message}; ${advice}` };
}

const lastingFaults: Partial<Record<DialError["fault"], string>> = {
  authority: "the receiver's certificate cannot be verified; put its authority into ca.crt",
  name: "the receiver's certificate is for another name",
  scheme: "the receiver does not speak TLS; write http:// if that is intended",
  proxy: "the controller's proxy cannot be used for the receiver; check HTTPS_PROXY and NO_PROXY",
};

/** The error's own message names the host, which some services keep the credential in. */
function failureOfError(error: unknown): Failure {
  const lasting = error instanceof DialError && lastingFaults[error.fault];
  if (lasting) return { message: lasting };
  const cause = (error as Error).cause ?? error;
  const { code = "" } = cause as NodeJS.ErrnoException;
  const message = hasCode(cause, "Timeout")
    ? `the receiver gave no answer within ${formatDuration(answerTimeout)}`
    : `the receiver cannot be reached${/^[A-Z_]+$/.test(code) ? ` (${code})` : ""}`;
  return { message, retryable: true };
}

// Reads a JSON response body, within a size limit.
import { promisify } from "node:util";
import { KeelsonError } from "../../objects/errors.js";
import { parseJson } from "../../objects/json.js";
import { formatSize, MiB } from "../../objects/size.js";
import type { Exchange, HttpResponse } from "./connection.js";

const largestBody = 256 * MiB;
/** An error can quote the request's object, of up to 3 MiB, more than once. */
const largestError = 8 * MiB;

/** Undefined if the body is not JSON: the parser's error would quote it. */
export async function readJson(
  exchange: Exchange,
  { status, headers, body }: HttpResponse,
  onProgress: () => void,
): Promise<unknown> {
  const limit = status < 300 ? largestBody : largestError;
  const chunks: Buffer[] = [];
  let size = 0;
  body.on("data", (chunk: Buffer) => {
    onProgress();
    if ((size += chunk.length) <= limit) chunks.push(chunk);
    else exchange.cancel(tooLarge(limit));
  });
  if (!body.destroyed) await new Promise((resolve) => body.on("end", resolve).on("close", resolve));
  const fault = exchange.fault();
  if (fault) throw fault;
  try {
    let bytes = Buffer.concat(chunks);
    if (headers["content-encoding"] === "gzip") {
      const { gunzip } = await import("node:zlib");
      bytes = await promisify(gunzip)(bytes, { maxOutputLength: limit });
    }
    return parseJson(bytes.toString());
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE") throw tooLarge(limit);
    return undefined;
  }
}

function tooLarge(limit: number): KeelsonError {
  const message = `the server's answer is larger than the limit of ${formatSize(limit)}`;
  return new KeelsonError("Unavailable", message, { retryable: false });
}

// Reads a kubeconfig, or a file that a kubeconfig names.
import { open } from "node:fs/promises";
import { messageOf } from "../../objects/errors.js";
import { formatSize, MiB } from "../../objects/size.js";
import { decodeText } from "../../objects/text.js";
import { configError } from "./connection-config.js";

const largestFile = 16 * MiB;

/** Undefined when the file does not exist. */
export async function findConfigFile(path: string, what: string): Promise<string | undefined> {
  try {
    // Read as a stream, since the path may be a pipe, which has no size to check.
    const stream = (await open(path)).createReadStream({ end: largestFile });
    const bytes = Buffer.concat((await stream.toArray()) as Buffer[]);
    if (bytes.length <= largestFile) return decodeText(bytes, path);
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw configError(`cannot read ${what} ${path}: ${messageOf(cause)}`, { cause });
  }
  throw configError(`${what} ${path} is larger than the limit of ${formatSize(largestFile)}`);
}

export async function readConfigFile(path: string, what: string): Promise<string> {
  const text = await findConfigFile(path, what);
  if (text === undefined) throw configError(`${what} ${path} does not exist`);
  return text;
}

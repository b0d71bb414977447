// Writes and reads the file of a saved plan. Its first line has a checksum of the rest, which is JSON.
import { createCipheriv, createDecipheriv, hash, randomBytes, scryptSync } from "node:crypto";
import { lstat, readFile, rm, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { withFileErrors } from "../../manifests/files.js";
import { inputError } from "../../manifests/limits.js";
import { replaceFile } from "../../manifests/replace-file.js";
import { KeelsonError, messageOf } from "../../objects/errors.js";
import { parseJson, stringifyJson, tryParseJson } from "../../objects/json.js";
import { isFields } from "../../objects/kube-object.js";
import { formatSize, MiB } from "../../objects/size.js";

/** Every plan has these. The property names are stored. */
export interface PlanHead {
  id: string;
  kind: "Set" | "Project";
}

interface Encrypted {
  /** In base64: scrypt's salt, the nonce and the tag of AES-256-GCM, and the gzipped plan. */
  encrypted: [salt: string, nonce: string, tag: string, data: string];
}

const keyVariable = "KEELSON_PLAN_KEY";
const format = 1;
const start = "keelson plan ";
const firstLine = new RegExp(`^${start}(\\d+) (\\w+)\\n`);
const largestPlan = 256 * MiB;
const tooLarge = `a plan is limited to ${formatSize(largestPlan)}`;
const scrypt = { N: 2 ** 16, r: 8, p: 1, maxmem: 128 * MiB };

export function newPlanId(): string {
  return randomBytes(8).toString("hex");
}

/** An earlier plan must not pass for the result of a run that failed. Any other file is left alone. */
export async function clearPlanFile(path: string): Promise<void> {
  await withFileErrors(dirname(path), undefined, () => stat(dirname(path)));
  const stats = await lstat(path).catch(() => undefined);
  const isPlan = async (): Promise<boolean> => (await read(path)).indexOf(start) === 0;
  if (path === "-" || (stats && !(stats.isFile() && (stats.size === 0 || (await isPlan())))))
    throw inputError(path, "it is no plan, and would be overwritten; name a new file");
  await writing(path, () => rm(path, { force: true }));
}

/** With a passphrase, any plan is encrypted, since only that shows a deliberate change. */
export async function writePlanFile<T extends PlanHead>(
  path: string,
  plan: T,
  parts: readonly { holdsSecrets: boolean }[],
  passphrase = process.env[keyVariable],
): Promise<void> {
  if (parts.some((it) => it.holdsSecrets) && !passphrase) {
    const message = `the plan holds Secret values, so it was not saved; set ${keyVariable} to a long random passphrase, here and where the plan is applied`;
    throw new KeelsonError("Refused", message);
  }
  const json = Buffer.from(stringifyJson(plan));
  const body = passphrase ? Buffer.from(JSON.stringify(encrypt(json, passphrase))) : json;
  const bytes = Buffer.concat([Buffer.from(`${start}${format} ${hash("sha256", body)}\n`), body]);
  if (Math.max(json.length, bytes.length) > largestPlan)
    throw inputError(path, `${tooLarge}; plan fewer clusters or sets at a time`);
  await writing(path, () => replaceFile(path, bytes, 0o600));
}

export async function readPlanFile<T extends PlanHead>(
  path: string,
  kind: T["kind"],
  passphrase = process.env[keyVariable],
): Promise<T> {
  const bytes = await read(path);
  const [line = "", version, checksum] = firstLine.exec(bytes.toString("latin1", 0, 100)) ?? [];
  const body = bytes.subarray(line.length);
  if (Number(version) > format)
    throw inputError(path, `the plan has format ${version}, from a newer Keelson; upgrade Keelson`);
  const isWhole = Number(version) === format && checksum === hash("sha256", body);
  const stored = isWhole && tryParseJson(body.toString());
  if (!isPlanFile<T>(stored)) {
    const problem =
      "it is no plan, or was changed or cut short; a plan must be copied byte for byte";
    throw inputError(path, problem);
  }
  const plan = "encrypted" in stored ? (decrypt(stored, passphrase, path) as T) : stored;
  if (passphrase && plan === stored)
    throw inputError(
      path,
      `the plan was made without ${keyVariable}, so anyone may have written it; make it again with the passphrase, or unset that`,
    );
  if (plan.kind === kind) return plan;
  const command = plan.kind === "Set" ? "keelson apply" : "keelson project apply";
  throw inputError(path, `it is the plan of a ${plan.kind.toLowerCase()}, for ${command}`);
}

function isPlanFile<T extends PlanHead>(stored: unknown): stored is T | Encrypted {
  return (
    isFields(stored) &&
    ("encrypted" in stored || stored.kind === "Set" || stored.kind === "Project")
  );
}

function read(path: string): Promise<Buffer> {
  return withFileErrors(path, undefined, async () => {
    const stats = await stat(path);
    if (!stats.isFile()) throw inputError(path, "a plan must be a regular file");
    if (stats.size > largestPlan) throw inputError(path, tooLarge);
    return readFile(path);
  });
}

function writing(path: string, operation: () => Promise<void>): Promise<void> {
  return operation().catch((cause: unknown) => {
    throw inputError(path, `cannot write the plan: ${messageOf(cause)}`);
  });
}

/** A secret store may add a line end to the passphrase. */
function keyOf(passphrase: string, salt: Buffer): Buffer {
  return scryptSync(passphrase.replace(/[\r\n]+$/, ""), salt, 32, scrypt);
}

function encrypt(json: Buffer, passphrase: string): Encrypted {
  const [salt, nonce] = [randomBytes(16), randomBytes(12)];
  const cipher = createCipheriv("aes-256-gcm", keyOf(passphrase, salt), nonce);
  const data = Buffer.concat([cipher.update(gzipSync(json)), cipher.final()]);
  const parts = [salt, nonce, cipher.getAuthTag(), data].map((it) => it.toString("base64"));
  return { encrypted: parts as Encrypted["encrypted"] };
}

function decrypt({ encrypted }: Encrypted, passphrase: string | undefined, path: string): unknown {
  if (!passphrase) throw inputError(path, `the plan is encrypted; set ${keyVariable}`);
  try {
    const part = (index: 0 | 1 | 2 | 3): Buffer => Buffer.from(encrypted[index], "base64");
    const key = keyOf(passphrase, part(0));
    const decipher = createDecipheriv("aes-256-gcm", key, part(1), { authTagLength: 16 });
    const packed = [decipher.setAuthTag(part(2)).update(part(3)), decipher.final()];
    const json = gunzipSync(Buffer.concat(packed), { maxOutputLength: largestPlan });
    return parseJson(json.toString());
  } catch {
    throw inputError(path, `${keyVariable} is not the plan's passphrase, or the plan was changed`);
  }
}

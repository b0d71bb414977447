// Reads and writes `keelson.lock`, which holds the pins of a project's remote sources.
import { lstatSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dump } from "js-yaml";
import { z } from "zod";
import { inputError } from "../../manifests/limits.js";
import { readLocatedFile } from "../../manifests/located-file.js";
import { replaceFile } from "../../manifests/replace-file.js";
import {
  hasCode,
  invalidInput,
  KeelsonError,
  messageOf,
  withAddedLine,
} from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { MiB } from "../../objects/size.js";
import { refuseProblems } from "../file/problems.js";
import { checkSchema } from "../file/schema-problems.js";
import { keyOf, pinSchema, type LockedPin } from "./pins.js";

export const lockName = "keelson.lock";
export const lockCommand = "keelson project lock";

const format = 1;
const largestLock = 16 * MiB;
const lockSchema = z.strictObject({ format: z.literal(`${format}`), pins: z.array(pinSchema) });

/** Undefined if there is no lock. A damaged one is `InvalidInput`, and a newer one `Refused`. */
export async function readLock(
  path: string,
  signal?: AbortSignal,
): Promise<LockedPin[] | undefined> {
  // A link that leads nowhere is a damaged lock too.
  if (!lstatSync(path, { throwIfNoEntry: false })) return undefined;
  try {
    const file = await readLocatedFile(path, { signal, maxBytes: largestLock });
    const written = fieldAt(file.written, "format");
    if (typeof written === "string" && Number(written) > format) {
      throw new KeelsonError("Refused", `${path}: a newer release wrote it; upgrade Keelson`);
    }
    if (file.written === null) throw inputError(path, "the file is empty");
    const { data: { pins = [] } = {}, problems } = checkSchema(lockSchema, file.written);
    const first = new Map(pins.toReversed().map((it) => [keyOf(it), it]));
    const twice = pins.flatMap((it, at) =>
      first.get(keyOf(it)) === it
        ? []
        : [{ path: ["pins", at], message: "the source is pinned twice" }],
    );
    refuseProblems(file, [...problems, ...twice]);
    return pins;
  } catch (error) {
    if (!hasCode(error, "InvalidInput")) throw error;
    throw withAddedLine(error, `Restore the lock, or run \`${lockCommand}\` to pin every set anew`);
  }
}

/** No reader sees half of it. */
export async function writeLock(path: string, pins: readonly LockedPin[]): Promise<void> {
  const entries = pins.map(({ set, kind, from, wanted, ...rest }) => ({
    set,
    kind,
    from,
    wanted,
    ...rest,
  }));
  const body = dump({ format, pins: entries }, { lineWidth: -1, noRefs: true, quotingType: '"' });
  const text = `# Written by \`${lockCommand}\`. Commit it, and do not edit it.\n${body}`;
  const before = await readFile(path, "utf8").catch(() => undefined);
  // Git may have checked it out with Windows' line ends.
  if (before?.replaceAll("\r\n", "\n") === text) return;
  try {
    await replaceFile(path, text);
  } catch (error) {
    throw invalidInput(`cannot write ${path}: ${messageOf(error)}`);
  }
}

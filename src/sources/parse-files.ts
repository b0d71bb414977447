// Parses files held in memory: the keys of a ConfigMap or Secret, or the entries of an artifact.
import { createHash } from "node:crypto";
import { SharedTasks } from "../async/shared-tasks.js";
import { pacer } from "../async/timers.js";
import { InputBudget } from "../manifests/limits.js";
import { declaredIn, emptyFileWarning, skips } from "../manifests/omissions.js";
import { objectsIn } from "../manifests/parse.js";
import { isFields, type KubeObject } from "../objects/kube-object.js";
import { copyOrigin, setOmissions, setSensitive } from "../objects/origin.js";
import { Turns } from "./programs/turns.js";
import { SharedCopies } from "./shared-copies.js";
import { Decryptor } from "./sops/decryptor.js";
import type { SourceContext } from "./source.js";

export interface SourceFile {
  name: string;
  content: Uint8Array;
  /** Why the file is left out of the input. */
  skip?: keyof typeof skips;
}

interface Parsed {
  objects: KubeObject[];
  warnings: string[];
  /** A message for each file that holds no objects. */
  empty: string[];
}

/**
 * Records the empty and skipped files on the objects, so that a prune can refuse such input, and
 * the values that were decrypted.
 */
export async function parseFiles(
  files: readonly SourceFile[],
  prefix: string,
  context: SourceContext,
  decryptor: Pick<Decryptor, "decrypt" | "sensitive"> = new Decryptor(context),
): Promise<KubeObject[]> {
  const { onWarning, cluster, signal } = context;
  const plain: SourceFile[] = [];
  for (const { name, content } of files.filter(({ skip }) => !skip))
    plain.push({ name: prefix + name, content: await decryptor.decrypt(content, prefix + name) });
  const { objects, warnings, empty } = await (cluster
    ? parseShared(plain, cluster.namespace, signal)
    : parse(plain, signal));
  setSensitive(objects, decryptor.sensitive);
  const left = files.filter(({ skip }) => skip);
  if (empty.length + left.length > 0) {
    const skipped = function* (): ReturnType<typeof declaredIn> {
      for (const { name, content, skip } of left) {
        if (skip) yield* declaredIn(content, prefix + name, skips[skip]);
      }
    };
    setOmissions(objects, [{ empty, skipped }]);
  }
  for (const message of [...warnings, ...empty]) onWarning?.(message);
  return objects;
}

async function parse(files: readonly SourceFile[], signal: AbortSignal): Promise<Parsed> {
  const budget = new InputBudget();
  const pause = pacer(signal);
  const parsed: Parsed = { objects: [], warnings: [], empty: [] };
  const { objects, warnings, empty } = parsed;
  const onWarning = (message: string): void => void warnings.push(message);
  for (const { name, content } of files) {
    const before = objects.length;
    for (const object of objectsIn(content, { source: name, budget, onWarning })) {
      objects.push(object);
      await pause();
    }
    const message = objects.length === before && emptyFileWarning(content, name);
    if (message) empty.push(message);
  }
  return parsed;
}

const copies = new SharedCopies<Parsed>();
const parsing = new SharedTasks<Parsed>();
/** Keeps a shared copy for as long as any reader's objects are in use. */
const holders = new WeakMap<object, Parsed>();
/** Parses of more bytes take turns. They share one thread, so at once they only take more memory. */
const parsedAtOnce = 256 * 1024;
const turns = new Turns(2);

/**
 * The readers of one namespace share what they parse from the same plain text, which each has read
 * and decrypted with its own rights. Each gets its own top level and `metadata`, which carry what
 * is recorded about its read.
 */
async function parseShared(
  files: readonly SourceFile[],
  namespace: string,
  signal: AbortSignal,
): Promise<Parsed> {
  const hash = createHash("sha256");
  for (const { name, content } of files)
    hash.update(JSON.stringify([name, content.length])).update(content);
  const key = `${namespace} ${hash.digest("hex")}`;
  const isLarge = files.reduce((sum, it) => sum + it.content.length, 0) > parsedAtOnce;
  const work = async (signal: AbortSignal): Promise<Parsed> => {
    const parseAll = (): Promise<Parsed> => parse(files, signal);
    return copies.keep(key, await (isLarge ? turns.take(namespace, signal, parseAll) : parseAll()));
  };
  const shared = copies.get(key) ?? (await parsing.join([signal], work, key));
  const objects = shared.objects.map((object) => {
    const own = {
      ...object,
      ...(isFields(object.metadata) && { metadata: { ...object.metadata } }),
    };
    copyOrigin(object, own);
    holders.set(own, shared);
    return own;
  });
  return { ...shared, objects };
}

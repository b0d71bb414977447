// Reads manifests on the user's machine, and decrypts those that SOPS has encrypted.
import { readObjects, type ReadOptions } from "../manifests/read.js";
import type { KubeObject } from "../objects/kube-object.js";
import { setSensitive } from "../objects/origin.js";
import { localDecryptor } from "./sops/decryptor.js";

export type { ReadOptions };

/**
 * Reads the objects in files, folders and standard input (`-`), as `kubectl apply -f` does. A file
 * that SOPS encrypted is decrypted by the `sops` on PATH, with your keys.
 * Rejects with `InvalidInput` if any of them cannot be read, or none holds an object.
 *
 * The objects remember which inputs were empty, which files were left out and which values were
 * decrypted, so that applying them prunes nothing by mistake and shows no secret. A deep copy of
 * them does not.
 */
export async function readManifests(
  paths: string | readonly string[],
  options: ReadOptions = {},
): Promise<KubeObject[]> {
  const decryptor = localDecryptor(options.signal);
  const objects = await readObjects(paths, options, (...file) => decryptor.decrypt(...file));
  setSensitive(objects, decryptor.sensitive);
  return objects;
}

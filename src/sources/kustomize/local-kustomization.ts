// The library's way to read a local kustomization. The code that builds it is loaded on first use.
import type { ReadOptions } from "../../manifests/read.js";
import type { KubeObject } from "../../objects/kube-object.js";

/**
 * Builds a local kustomization and reads the result, as `kubectl apply -k` does. It runs
 * `kustomize` from PATH, or else `kubectl kustomize`. Files that SOPS has encrypted are decrypted
 * first, by `sops`. Rejects if the result holds no object.
 */
export async function readKustomization(
  folder: string,
  { onWarning, signal }: Pick<ReadOptions, "onWarning" | "signal"> = {},
): Promise<KubeObject[]> {
  const { buildLocally } = await import("./local-build.js");
  return buildLocally(folder, signal ?? new AbortController().signal, onWarning);
}

// Builds a kustomization on the user's own disk, with their environment and logins.
import { execFile, type ExecFileException } from "node:child_process";
import { readdir } from "node:fs/promises";
import { join, posix, resolve } from "node:path";
import { withFileErrors } from "../../manifests/files.js";
import { inputError, maxBytes } from "../../manifests/limits.js";
import { parseManifests } from "../../manifests/parse.js";
import { throwIfAborted } from "../../objects/errors.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { setOmissions, setSensitive } from "../../objects/origin.js";
import { formatSize } from "../../objects/size.js";
import { withPrivateFolder } from "../programs/private-folder.js";
import { Decryptor } from "../sops/decryptor.js";
import { localTree } from "../tree/local-tree.js";
import { findBuilder, noBuilder, warningsIn, type Builder } from "./builders.js";
import { checkFiles, noObjects } from "./hidden-mistakes.js";
import { causeIn } from "./kustomize-errors.js";
import { kustomizationNames } from "./names.js";
import { writeCopy, type Reached } from "./reached.js";
import { walk } from "./walk.js";

interface Outcome {
  /** Set if the build failed. Empty if the cause cannot be shown. */
  cause?: string;
  stdout: Buffer;
  stderr: string;
}

export async function buildLocally(
  folder: string,
  signal: AbortSignal,
  onWarning?: (message: string) => void,
): Promise<KubeObject[]> {
  const decryptor = new Decryptor({ local: true, signal, onWarning });
  const reached = await reachedFrom(folder, decryptor, signal);
  const builder = findBuilder();
  if (!builder) throw inputError(folder, noBuilder);
  const isEncrypted = [...reached.files.values()].some((it) => it.content !== it.stored);
  const { cause, stdout, stderr } = isEncrypted
    ? await buildCopy(builder, folder, reached, signal)
    : await buildInPlace(builder, folder, signal);
  throwIfAborted(signal);
  if (cause !== undefined) {
    const advice = `run "${builder.name} ${builder.verb}" on the folder to see more`;
    throw inputError(folder, `${builder.name} failed${cause && `: ${cause}`}; ${advice}`);
  }
  for (const warning of warningsIn(stderr)) onWarning?.(`${folder}: ${warning}`);
  const objects = parseManifests(stdout, { source: `${folder} (built)`, onWarning });
  if (objects.length === 0) throw inputError(folder, noObjects);
  const empty = await checkFiles(reached, signal);
  for (const message of empty) onWarning?.(message);
  if (empty.length > 0) setOmissions(objects, [{ empty }]);
  setSensitive(objects, decryptor.sensitive);
  return objects;
}

async function reachedFrom(
  folder: string,
  decryptor: Decryptor,
  signal: AbortSignal,
): Promise<Reached> {
  const names = await withFileErrors(folder, signal, () => readdir(folder));
  const { tree, pathOf } = localTree(folder);
  const start = tree.find(pathOf(folder));
  if (start?.type !== "folder" || !kustomizationNames.some((name) => names.includes(name))) {
    const advice = names.includes("Chart.yaml")
      ? "give a Helm chart with --chart"
      : "read plain files with -f";
    throw inputError(folder, `the folder has no kustomization.yaml; ${advice}`);
  }
  const nameOf = (path: string): string =>
    join(folder, posix.relative(`/${start.path}`, `/${path}`));
  return walk(tree, start, { decryptor, signal, nameOf, trusted: true });
}

function buildInPlace(
  { path, verb }: Builder,
  folder: string,
  signal: AbortSignal,
): Promise<Outcome> {
  return new Promise((done) => {
    const options = { encoding: "buffer", maxBuffer: maxBytes, signal } as const;
    // An absolute path can be taken for neither a flag nor a repository's address.
    execFile(path, [verb, resolve(folder)], options, (error, stdout, messages) => {
      const stderr = messages.toString();
      done({ cause: error ? causeOf(error, stderr) : undefined, stdout, stderr });
    }).stdin?.end();
  });
}

function causeOf({ code }: ExecFileException, stderr: string): string {
  if (code === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER") {
    return `its output is past the limit of ${formatSize(maxBytes)}`;
  }
  return typeof code === "string" ? `it could not be started (${code})` : causeIn(stderr);
}

/** Files are decrypted before the build, whose output would fail their MAC. */
function buildCopy(
  { path, verb }: Builder,
  subject: string,
  reached: Reached,
  signal: AbortSignal,
): Promise<Outcome> {
  return withPrivateFolder({ subject, signal }, async (place) => {
    const root = await writeCopy(reached, place.folder, place.signal);
    const options = { asUser: true, limits: { output: maxBytes, messages: maxBytes } };
    const ended = await place.run(path, [verb, join(root, reached.folder)], options);
    return ended.status === 0
      ? ended
      : { ...ended, cause: causeIn(ended.stderr.replaceAll(root, "")) };
  });
}

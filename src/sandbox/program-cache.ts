// Keeps installed programs in the user's cache folder.
import { existsSync } from "node:fs";
import { mkdir, rename } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { KeelsonError, messageOf } from "../objects/errors.js";
import { Workspace } from "./workspace.js";

export interface CacheOptions {
  onProgress?: (message: string) => void;
  signal?: AbortSignal;
}

/** Puts programs into `<target>/bin`, and may use the workspace for anything else. */
export type Installer = (target: string, workspace: Workspace) => Promise<void>;

/**
 * Returns the programs' folder, installing them if needed. One atomic rename adds the entry, so
 * concurrent or killed installers leave no partial one.
 */
export async function cachedPrograms(name: string, install: Installer): Promise<string> {
  const cache = resolve(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "keelson");
  const entry = join(cache, `${name}-${process.platform}-${process.arch}`);
  const programs = join(entry, "bin");
  if (existsSync(programs)) return programs;

  let workspace: Workspace | undefined;
  try {
    workspace = await Workspace.create(join(cache, "installing-"));
    await mkdir(workspace.path("entry", "bin"), { recursive: true });
    await install(workspace.path("entry"), workspace);
    await rename(workspace.path("entry"), entry).catch((error: unknown) => {
      if (!existsSync(programs)) throw error;
    });
    return programs;
  } catch (cause) {
    if (cause instanceof KeelsonError) throw cause;
    const advice = "set XDG_CACHE_HOME to a folder with room that you can write to";
    const message = `cannot install ${name} into ${cache}: ${messageOf(cause)}; ${advice}`;
    throw new KeelsonError("InvalidConfig", message, { cause });
  } finally {
    await workspace?.close();
  }
}

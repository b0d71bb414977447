// Reads what `helm repo add` and `helm registry login` have stored on the user's machine.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { readDataFile } from "../../manifests/data-file.js";
import { fieldAt } from "../../objects/field-path.js";
import { isFields } from "../../objects/kube-object.js";

/** An entry of repositories.yaml. Helm writes "" for what is not set. */
export interface AddedRepository {
  name: string;
  url: string;
  username?: string;
  password?: string;
  caFile?: string;
  certFile?: string;
  keyFile?: string;
  insecure_skip_tls_verify?: string;
}

export function helmConfigPaths(
  env = process.env,
  platform = process.platform,
): { repositories: string; registry: string } {
  const bySystem: Record<string, string | undefined> = {
    darwin: join(homedir(), "Library", "Preferences"),
    win32: env.APPDATA,
  };
  const base = env.XDG_CONFIG_HOME || (bySystem[platform] ?? join(homedir(), ".config"));
  const home = env.HELM_CONFIG_HOME || join(base, "helm");
  return {
    repositories: env.HELM_REPOSITORY_CONFIG || join(home, "repositories.yaml"),
    registry: env.HELM_REGISTRY_CONFIG || join(home, "registry", "config.json"),
  };
}

export async function addedRepositories(signal: AbortSignal): Promise<AddedRepository[]> {
  const path = helmConfigPaths().repositories;
  if (!existsSync(path)) return [];
  const listed = fieldAt(await readDataFile(path, { scalars: "text", signal }), "repositories");
  return [listed]
    .flat()
    .filter(isFields)
    .map((entry) => Object.entries(entry).filter(([, value]) => typeof value === "string"))
    .map((fields) => ({ name: "", url: "", ...Object.fromEntries(fields) }));
}

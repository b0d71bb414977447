// Finds the user's own logins for a registry: in docker's config files, and by credential helpers.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { readBytes } from "../manifests/files.js";
import { InputBudget } from "../manifests/limits.js";
import { KeelsonError, throwIfAborted } from "../objects/errors.js";
import { fieldAt } from "../objects/field-path.js";
import { printable } from "../objects/printable.js";
import { basicLogin, loginsIn } from "./docker-config.js";
import { parseRecord } from "./json-record.js";
import { isDockerHub, type Reference } from "./reference.js";

/** Long enough to unlock a keychain. */
const helperTimeout = 60_000;

interface Context {
  signal: AbortSignal;
  onWarning?: (message: string) => void;
}

export function dockerConfigPath(): string {
  return join(process.env.DOCKER_CONFIG || join(homedir(), ".docker"), "config.json");
}

/** The Authorization headers from the first file that has any for the repository. */
export async function localLogins(
  paths: readonly string[],
  reference: Reference,
  context: Context,
): Promise<string[]> {
  // The name under which `docker login` stores the Docker Hub.
  const server = isDockerHub(reference.host) ? "https://index.docker.io/v1/" : reference.host;
  for (const path of paths.filter((path) => existsSync(path))) {
    const content = await readBytes(path, new InputBudget(), context.signal);
    const config = content.length === 0 ? {} : parseRecord(content);
    if (!config) throw new KeelsonError("InvalidConfig", `${path} is not a JSON object`);
    const helper = fieldAt(config, "credHelpers", server) ?? config.credsStore;
    const logins = [
      helper && typeof helper === "string" ? await askHelper(helper, server, context) : undefined,
      ...loginsIn(config, reference),
    ].filter((login) => login !== undefined);
    if (logins.length > 0) return logins;
  }
  return [];
}

/** A helper that fails only warns, since most charts need no login. Its output is never shown. */
async function askHelper(
  name: string,
  server: string,
  { signal, onWarning }: Context,
): Promise<string | undefined> {
  const program = `docker-credential-${name}`;
  const [error, output] = await new Promise<[{ code?: unknown } | null, string]>((resolve) => {
    const options = { signal, timeout: helperTimeout, killSignal: "SIGKILL" as const };
    const child = execFile(program, ["get"], options, (error, stdout) => resolve([error, stdout]));
    child.stdin?.on("error", () => undefined).end(server);
  });
  throwIfAborted(signal);
  if (error && /credentials not found/i.test(output)) return undefined;
  const { Username: user, Secret: secret } = (error ? undefined : parseRecord(output)) ?? {};
  if (typeof user === "string" && typeof secret === "string" && user !== "<token>") {
    return secret === "" ? undefined : basicLogin(user, secret);
  }
  const problem = error?.code === "ENOENT" ? "is not on PATH" : "gave no user name and password";
  onWarning?.(`${printable(program)} ${problem}, so its login for ${server} is not used`);
  return undefined;
}

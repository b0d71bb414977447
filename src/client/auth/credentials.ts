// Loads and caches a kubeconfig user's token or client certificate.
import type { Signals } from "../../async/interruption.js";
import { SharedTasks } from "../../async/shared-tasks.js";
import { readConfigFile } from "../config/config-file.js";
import type { Credential, Login } from "../config/connection-config.js";
import { bearer } from "../http/headers.js";
import type { Timing } from "../http/timing.js";

export class Credentials {
  readonly #renewal = new SharedTasks<Credential>();
  #current: Credential | undefined;

  constructor(
    private readonly login: Login,
    private readonly owner: string,
    private readonly timing: Timing,
  ) {}

  get(signals: Signals): Credential | Promise<Credential> {
    if (this.#current && Date.now() < this.#current.expires) return this.#current;
    return this.#renewal.join(
      signals,
      async (signal) => (this.#current = await this.#renew(signal)),
    );
  }

  /** Drops a credential after a 401. Returns whether renewing may give another. */
  reject(credential: Credential): boolean {
    const { exec, tokenFile, certificateFile } = this.login;
    if (!exec && !tokenFile && !certificateFile) return false;
    if (this.#current === credential) this.#current = undefined;
    return true;
  }

  async #renew(signal: AbortSignal): Promise<Credential> {
    const { login, owner, timing } = this;
    if (login.exec) {
      const { runExecPlugin } = await import("./exec-plugin.js");
      return runExecPlugin(login.exec, timing.exec, signal);
    }
    try {
      return await readCredential(login, owner, timing);
    } catch (error) {
      // As in kubectl, the last credential stays in use while its file cannot be read.
      if (!this.#current) throw error;
      return this.#current;
    }
  }
}

async function readCredential(login: Login, owner: string, timing: Timing): Promise<Credential> {
  const { certificateFile, keyFile, basic } = login;
  const token = await readToken(login);
  let authorization = basic && `Basic ${Buffer.from(basic).toString("base64")}`;
  if (token !== undefined) authorization = bearer(token, owner);
  return {
    authorization,
    certificate: certificateFile
      ? await readConfigFile(certificateFile, "the client certificate")
      : login.certificate,
    key: keyFile ? await readConfigFile(keyFile, "the client key") : login.key,
    expires: Date.now() + timing.reread,
  };
}

/** As in kubectl, the file wins over an inline token whenever it can be read. */
async function readToken({ token, tokenFile }: Login): Promise<string | undefined> {
  if (!tokenFile) return token;
  const reading = readConfigFile(tokenFile, "the token file");
  return token === undefined ? reading : reading.catch(() => token);
}

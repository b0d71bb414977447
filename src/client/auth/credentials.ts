import type { Signals } from "../../async/interruption.js";
import { SharedTask } from "../../async/shared-task.js";
import { readConfigFile } from "../config/config-file.js";
import type { Login } from "../config/connection-config.js";
import { bearer } from "../http/headers.js";
import type { Timing } from "../http/timing.js";

export interface Credential {
  authorization?: string;
  certificate?: string;
  key?: string;
  /** When to get a new one, in milliseconds since the epoch. */
  expires: number;
}

/** Gets credentials when they are first needed, once for concurrent callers, and keeps them. */
export class Credentials {
  readonly #login: Login;
  readonly #renewal: SharedTask<Credential>;
  #current: Credential | undefined;

  constructor(login: Login, owner: string, timing: Timing) {
    this.#login = login;
    this.#renewal = new SharedTask(async (signal) => {
      if (!login.exec) return (this.#current = await this.#reread(owner, timing));
      const { runExecPlugin } = await import("./exec-plugin.js");
      return (this.#current = await runExecPlugin(login.exec, timing.exec, signal));
    });
  }

  get(signals: Signals): Credential | Promise<Credential> {
    const current = this.#current;
    return current && Date.now() < current.expires ? current : this.#renewal.join(signals);
  }

  /** Drops a credential that the server refused. Returns whether another may be had. */
  reject(credential: Credential): boolean {
    const { exec, tokenFile, certificateFile } = this.#login;
    if (!exec && !tokenFile && !certificateFile) return false;
    if (this.#current === credential) this.#current = undefined;
    return true;
  }

  /** As in kubectl, what was read last serves while its file cannot be read. */
  async #reread(owner: string, timing: Timing): Promise<Credential> {
    try {
      return await readCredential(this.#login, owner, timing);
    } catch (error) {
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

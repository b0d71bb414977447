// Loads and caches a kubeconfig user's token or client certificate.
import { hash } from "node:crypto";
import type { Signals } from "../../async/interruption.js";
import { SharedTasks } from "../../async/shared-tasks.js";
import { readConfigFile } from "../config/config-file.js";
import type { Credential, Login } from "../config/connection-config.js";
import { bearer } from "../http/headers.js";
import type { Timing } from "../http/timing.js";
import type { LoginListener } from "./login-event.js";

interface Cache {
  renewal: SharedTasks<Credential>;
  current?: Credential;
}

const mostSharedCaches = 1000;

/** As in client-go, these outlive their clients, so that a later connection needs no new login. */
const sharedCaches = new Map<string, Cache>();

/** A plugin's answer depends on its settings, any cluster among them, and its environment. */
function cacheOf({ exec }: Login): Cache {
  const fresh: Cache = { renewal: new SharedTasks() };
  if (!exec || exec.untrusted) return fresh;
  const key = hash("sha256", JSON.stringify([exec, process.env]));
  const cache = sharedCaches.get(key) ?? fresh;
  sharedCaches.delete(key);
  sharedCaches.set(key, cache);
  const [oldest = ""] = sharedCaches.keys();
  if (sharedCaches.size > mostSharedCaches) sharedCaches.delete(oldest);
  return cache;
}

export class Credentials {
  #cache: Cache | undefined;

  constructor(
    private readonly login: Login,
    private readonly owner: string,
    private readonly timing: Timing,
    private readonly onLogin?: LoginListener,
  ) {}

  get(signals: Signals): Credential | Promise<Credential> {
    const cache = (this.#cache ??= cacheOf(this.login));
    if (cache.current && Date.now() < cache.current.expires) return cache.current;
    return cache.renewal.join(
      signals,
      async (signal) => (cache.current = await this.#renew(signal)),
    );
  }

  /** Drops a credential after a 401. Returns whether renewing may give another. */
  reject(credential: Credential): boolean {
    const { exec, tokenFile, certificateFile } = this.login;
    if (!exec && !tokenFile && !certificateFile) return false;
    if (this.#cache?.current === credential) this.#cache.current = undefined;
    return true;
  }

  async #renew(signal: AbortSignal): Promise<Credential> {
    const { login, owner, timing, onLogin } = this;
    if (login.exec) {
      const { runInTurn } = await import("./exec-turns.js");
      return runInTurn(login.exec, { timing, onLogin, signal });
    }
    try {
      return await readCredential(login, owner, timing);
    } catch (error) {
      // As in kubectl, the last credential stays in use while its file cannot be read.
      if (!this.#cache?.current) throw error;
      return this.#cache.current;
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

// Sends the requests for one OCI repository, and answers the registry's demands for a login.
import { KeelsonError } from "../objects/errors.js";
import { parseChallenges, type Challenge } from "./challenges.js";
import {
  download,
  nextUrl,
  refusalOf,
  tlsFor,
  type Answer,
  type DownloadOptions,
} from "./download.js";
import { parseRecord } from "./json-record.js";
import { maxTokenBytes, pastLimit } from "./limits.js";

export type RegistrySettings = Pick<DownloadOptions, "tls" | "remedies">;

/** An answer that might have been another with another credential. */
class Refusal extends KeelsonError {}

interface Login {
  /** Absent for anonymous access. */
  credential?: string;
  /** What the last challenge was answered with. */
  authorization?: string;
}

export class RegistrySession {
  /** In the order to try them. */
  #logins: Login[];

  constructor(
    readonly base: URL,
    private readonly repository: string,
    credentials: readonly string[],
    private readonly settings: RegistrySettings,
  ) {
    this.#logins =
      credentials.length > 0 ? credentials.map((credential) => ({ credential })) : [{}];
  }

  async get(path: string, options: DownloadOptions): Promise<Answer> {
    const answer = await this.ask(path, options);
    if (answer instanceof KeelsonError) throw answer;
    return answer;
  }

  /** Like a kubelet, tries each credential until one works. Else returns the likeliest refusal. */
  async ask(path: string, options: DownloadOptions): Promise<Answer | KeelsonError> {
    const refusals: KeelsonError[] = [];
    for (const login of this.#logins) {
      try {
        const answer = await this.#askAs(login, new URL(path, this.base), {
          ...this.settings,
          ...options,
        });
        this.#logins = [login, ...this.#logins.filter((other) => other !== login)];
        return answer;
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        refusals.push(error);
      }
    }
    // That one credential is wrong says the least.
    return refusals.reduce((best, next) => (weightOf(next) > weightOf(best) ? next : best));
  }

  async #askAs(login: Login, url: URL, options: DownloadOptions): Promise<Answer> {
    let answer = await download(url, { ...options, authorization: login.authorization });
    // The target of a redirect must not choose where the credential is sent.
    if (answer.status === 401 && answer.url.origin === url.origin) {
      login.authorization = await this.#authorize(login, answer, options.signal);
      answer = await download(url, { ...options, authorization: login.authorization });
    }
    if (answer.status !== 200) throw this.#refusal(answer);
    return answer;
  }

  /** Returns the Authorization header for the challenge of a 401. */
  async #authorize({ credential }: Login, answer: Answer, signal: AbortSignal): Promise<string> {
    const challenges = parseChallenges(answer.headers["www-authenticate"] ?? "");
    const bearer = challenges.find((it) => it.scheme === "bearer" && it.parameters.has("realm"));
    if (bearer) return `Bearer ${await this.#token(bearer, credential, signal)}`;
    if (credential && challenges.some((it) => it.scheme === "basic")) return credential;
    throw this.#refusal(answer);
  }

  async #token(
    { parameters }: Challenge,
    credential: string | undefined,
    signal: AbortSignal,
  ): Promise<string> {
    const url = nextUrl(this.base, parameters.get("realm") ?? "");
    const service = parameters.get("service");
    if (service) url.searchParams.set("service", service);
    const scopes = parameters.get("scope") || `repository:${this.repository}:pull`;
    url.searchParams.delete("scope");
    for (const scope of scopes.split(" ")) url.searchParams.append("scope", scope);
    const answer = await download(url, {
      tls: tlsFor(url, this.base, this.settings.tls),
      remedies: this.settings.remedies,
      authorization: credential,
      limit: { bytes: maxTokenBytes, error: () => pastLimit("the token", maxTokenBytes) },
      signal,
    });
    if (answer.status !== 200) throw this.#refusal(answer);
    const granted = parseRecord(answer.body);
    const token = granted?.token || granted?.access_token;
    if (typeof token === "string" && /^[!-~]+$/.test(token)) return token;
    throw new Refusal("Unauthorized", `${url.host} answered without a usable token`);
  }

  #refusal(answer: Answer): Refusal {
    const {
      badLogin = "check that the pull secret is valid and may read this repository",
      noLogin = `check the repository's name, or give a pull secret with an entry for ${this.base.host}`,
    } = this.settings.remedies ?? {};
    const login = this.#logins.some((it) => it.credential) ? badLogin : noLogin;
    return new Refusal(...refusalOf(answer, { login, missing: "check that it was pushed" }));
  }
}

function weightOf(refusal: KeelsonError): number {
  return ["Unauthorized", "Forbidden", "Rejected", "NotFound", "Unavailable"].indexOf(refusal.code);
}

// Finds a repository's credentials in an image pull secret. Credential helpers are never run.
import { KeelsonError } from "../objects/errors.js";
import { isFields, type Fields } from "../objects/kube-object.js";
import { parseRecord } from "./json-record.js";
import { maxCredentials } from "./limits.js";
import { isDockerHub, type Reference } from "./reference.js";

/**
 * An Authorization header for each entry that covers the repository, the most specific first.
 * Takes a `.dockerconfigjson` or a `.dockercfg`.
 */
export function credentialsFor(dockerConfig: string, reference: Reference): string[] {
  const config = parseRecord(dockerConfig);
  if (!config) throw invalid("is not a JSON object");
  const found = loginsIn(config, reference);
  const usable = new Set(found.filter((login) => login !== undefined));
  if (found.length > 0 && usable.size === 0) {
    throw invalid(`has no user name and password for ${reference.host}`);
  }
  return [...usable].slice(0, maxCredentials);
}

/** As {@link credentialsFor}, with undefined for an entry that holds no password. */
export function loginsIn(config: Fields, reference: Reference): (string | undefined)[] {
  const entries = isFields(config.auths) ? config.auths : config;
  return Object.keys(entries)
    .map((key) => ({ key, ...scopeOf(key) }))
    .filter((scope) => covers(scope, reference))
    .sort((a, b) => b.path.length - a.path.length || wildcards(a.host) - wildcards(b.host))
    .map(({ key }) => credentialOf(entries[key]));
}

export function basicLogin(username: string, password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;
}

function credentialOf(entry: unknown): string | undefined {
  const { auth, username, password, identitytoken }: Fields = isFields(entry) ? entry : {};
  const hasLogin = typeof username === "string" && typeof password === "string";
  const login = Buffer.from(hasLogin ? `${username}:${password}` : "");
  const pair = typeof auth === "string" && auth !== "" ? Buffer.from(auth, "base64") : login;
  if (identitytoken || !pair.includes(":")) return undefined;
  return `Basic ${pair.toString("base64")}`;
}

interface Scope {
  host: string;
  path: string[];
}

/** A key is a host, perhaps with a scheme, and then an API version or the start of a repository. */
function scopeOf(key: string): Scope {
  const [host = "", ...rest] = key.replace(/^https?:\/\//i, "").split("/");
  const path = rest.filter((part, index) => part !== "" && !(index === 0 && /^v[12]$/.test(part)));
  return { host: host.toLowerCase(), path };
}

function covers({ host, path }: Scope, reference: Reference): boolean {
  const components = reference.repository.split("/");
  return sameHost(host, reference.host) && path.every((part, index) => part === components[index]);
}

/** As for a kubelet, `*` stands for any part of one label of a host, and never for its port. */
function sameHost(pattern: string, host: string): boolean {
  if (isDockerHub(pattern)) return isDockerHub(host);
  const wanted = pattern.split(/(?=:)|\./);
  const labels = host.split(/(?=:)|\./);
  return (
    wanted.length === labels.length &&
    labels.every((label, index) => fits(label, wanted[index] ?? ""))
  );
}

function fits(label: string, pattern: string): boolean {
  const [start = "", ...rest] = pattern.split("*");
  const end = rest.pop();
  if (end === undefined || label.startsWith(":")) return label === pattern;
  let at = start.length;
  for (const part of rest) {
    const found = label.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return label.startsWith(start) && label.slice(at).endsWith(end);
}

function wildcards(pattern: string): number {
  return pattern.split("*").length - 1;
}

function invalid(problem: string): KeelsonError {
  const advice = "make it with 'kubectl create secret docker-registry'";
  return new KeelsonError("InvalidConfig", `the pull secret ${problem}; ${advice}`);
}

// Reads the login for a Git repository from a Secret, under the keys that Flux uses.
import { invalidInput } from "../../objects/errors.js";
import { requireCertificate } from "../helm/chart-repository.js";
import { basicLoginIn, readLoginSecret, type LoginSecret } from "../login-secret.js";
import type { SourceContext } from "../source.js";

export interface HttpsCredentials {
  transport: "https";
  /** The value of the header. */
  authorization?: string;
  ca?: string;
}

export interface SshCredentials {
  transport: "ssh";
  identity: string;
  knownHosts: string;
}

export type GitCredentials = HttpsCredentials | SshCredentials;

/** `uid` is the Secret's, or empty. */
export async function readCredentials(
  { url, secret }: { url: string; secret?: string },
  context: SourceContext,
): Promise<{ credentials: GitCredentials; uid: string }> {
  const isHttps = url.startsWith("https://");
  if (!secret) {
    if (isHttps) return { credentials: { transport: "https" }, uid: "" };
    throw invalidInput(`${url}: SSH needs a secret with the keys identity and known_hosts`);
  }
  const found = await readLoginSecret(secret, context);
  return { credentials: (isHttps ? forHttps : forSsh)(found), uid: found.uid };
}

function forHttps(secret: LoginSecret): HttpsCredentials {
  const { subject, textOf } = secret;
  const token = textOf("bearerToken");
  const caKey = textOf("ca.crt") ? "ca.crt" : "caFile";
  const ca = textOf(caKey) || undefined;
  if (ca) requireCertificate(ca, `${subject}: ${caKey}`);
  const login = basicLoginIn(secret);
  if (token && login) {
    throw invalidInput(`${subject} has both a password and a bearerToken; remove one`);
  }
  if (token && /[^!-~]/.test(token)) {
    throw invalidInput(`${subject}: bearerToken must be one word of ASCII characters`);
  }
  if (!login && !token && !ca) {
    const advice = textOf("identity") ? "; its identity needs an ssh:// URL" : "";
    throw invalidInput(`${subject} has none of the keys username, bearerToken and ca.crt${advice}`);
  }
  return { transport: "https", authorization: token ? `Bearer ${token}` : login, ca };
}

function forSsh({ subject, textOf }: LoginSecret): SshCredentials {
  const [identity, knownHosts] = ["identity", "known_hosts"].map((key) => textOf(key)?.trim());
  if (!identity) {
    throw invalidInput(`${subject} needs the key identity, with a private key, for an SSH URL`);
  }
  if (!knownHosts) {
    const advice = "get the host's keys with ssh-keyscan, and check them";
    throw invalidInput(`${subject} needs the key known_hosts for an SSH URL; ${advice}`);
  }
  if (!/^-----BEGIN [A-Z ]*PRIVATE KEY-----\n/.test(identity)) {
    throw invalidInput(`${subject}: identity is not a private key in OpenSSH's or PEM format`);
  }
  if (hasPassphrase(identity)) {
    const advice = "remove it with ssh-keygen -p, or make a key without one";
    throw invalidInput(`${subject}: identity has a passphrase, which is not supported; ${advice}`);
  }
  return { transport: "ssh", identity: `${identity}\n`, knownHosts: `${knownHosts}\n` };
}

/** PEM says so in words. OpenSSH's format starts with the name of its cipher. */
function hasPassphrase(key: string): boolean {
  if (/^(?:-----BEGIN |Proc-Type: 4,)ENCRYPTED/m.test(key)) return true;
  const content = Buffer.from(key.split("\n")[1] ?? "", "base64").toString("latin1");
  return /^openssh-key-v1\0{4}.(?!none)/s.test(content);
}

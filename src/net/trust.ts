// The certificate authorities that this machine trusts. By itself, Node knows only its own.
import { readdir, readFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import tls, { createSecureContext, type SecureContext } from "node:tls";

/** Where Linux distributions keep their authorities, and so where kubectl looks. */
const systemFiles = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/pki/tls/cacert.pem",
  "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];
const systemFolders = ["/etc/ssl/certs", "/etc/pki/tls/certs"];

/** From 22.15, Node can read the stores of macOS and Windows. */
const { getCACertificates } = tls as { getCACertificates?: (type: string) => string[] };

export const trustAdvice = "add its authority to the system's trust store, or set SSL_CERT_FILE";

interface Trust {
  authorities: string[];
  /** Shared, since making one parses every authority. */
  context: SecureContext;
}

let loaded: { key: string; trust: Promise<Trust> } | undefined;

/** Read once, unless the variables that name them change. */
export function systemTrust(): Promise<Trust> {
  const { SSL_CERT_FILE, SSL_CERT_DIR, NODE_EXTRA_CA_CERTS } = process.env;
  const key = JSON.stringify([SSL_CERT_FILE, SSL_CERT_DIR, NODE_EXTRA_CA_CERTS]);
  if (loaded?.key !== key) loaded = { key, trust: readTrust(process.env) };
  return loaded.trust;
}

/** As in Go, a given certificate is trusted even when it is not a root. */
export function contextTrusting(
  ca: string | string[] | undefined,
  identity?: { cert: string | undefined; key: string | undefined },
): SecureContext {
  return createSecureContext({ ...identity, ca, allowPartialTrustChain: true });
}

/** As in kubectl, a file that cannot be read adds nothing, and a damaged entry spoils no other. */
async function readTrust(env: NodeJS.ProcessEnv): Promise<Trust> {
  const paths = env.SSL_CERT_FILE ? [env.SSL_CERT_FILE] : [...systemFiles];
  if (env.NODE_EXTRA_CA_CERTS) paths.push(env.NODE_EXTRA_CA_CERTS);
  for (const folder of env.SSL_CERT_DIR ? env.SSL_CERT_DIR.split(delimiter) : systemFolders) {
    for (const name of await readdir(folder).catch(() => [])) paths.push(join(folder, name));
  }
  const texts = [
    ...(getCACertificates?.("default") ?? tls.rootCertificates),
    ...(getCACertificates?.("system") ?? []),
    ...(await Promise.all(paths.map((path) => readFile(path, "latin1").catch(() => "")))),
  ];
  const found = texts.join("\n").match(/-----BEGIN [A-Z ]*CERTIFICATE-----[^-]+-----END.*-----/g);
  // Most are found several times, with lines of different lengths.
  const authorities = [...new Map(found?.map((pem) => [pem.replace(/\s/g, ""), pem])).values()];
  return { authorities, context: contextTrusting(authorities) };
}

import { KeyObject, webcrypto } from "node:crypto";
import type { IncomingMessage } from "node:http";
import * as http from "node:http";
import * as https from "node:https";
import { isIP } from "node:net";
import { text } from "node:stream/consumers";

// @peculiar/x509 does not load without decorator metadata. Its classes record none that they need.
Reflect.getMetadata ??= Reflect.getOwnMetadata ??= Reflect.defineMetadata ??= () => undefined;
const x509 = await import("@peculiar/x509");

/** A certificate and its private key, both PEM, under the names that `node:tls` gives them. */
export interface Identity {
  cert: string;
  key: string;
}

export interface Profile {
  /** DNS names, IP addresses and URIs, told apart by their look. */
  names?: string[];
  commonName?: string;
  /** By default both. */
  usages?: ("clientAuth" | "serverAuth")[];
  /** Whether it may issue certificates. */
  authority?: boolean;
  notBefore?: Date;
  notAfter?: Date;
}

export interface Issuer extends Identity {
  issue(profile?: Profile): Promise<Issuer>;
}

const algorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const day = 86_400_000;

/** A self-signed authority. Any two have the same name, so only their signatures differ. */
export function certificateAuthority(profile: Profile = {}): Promise<Issuer> {
  return certify({ commonName: "test-ca", authority: true, ...profile });
}

async function certify(profile: Profile, signer?): Promise<Issuer> {
  const { names = [], commonName = "test", usages = ["clientAuth", "serverAuth"] } = profile;
  const { notBefore = new Date(Date.now() - day), notAfter = new Date(Date.now() + day) } = profile;
  const keys = await webcrypto.subtle.generateKey(algorithm, true, ["sign", "verify"]);
  const self = { issuer: `CN=${commonName}`, signingKey: keys.privateKey };
  const alternatives = names.map((value) => ({
    type: isIP(value) ? "ip" : value.includes("://") ? "url" : "dns",
    value,
  }));
  const extensions = [
    new x509.BasicConstraintsExtension(!!profile.authority, undefined, true),
    new x509.ExtendedKeyUsageExtension(usages.map((usage) => x509.ExtendedKeyUsage[usage])),
    await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ...(names.length > 0 ? [new x509.SubjectAlternativeNameExtension(alternatives)] : []),
  ];
  const certificate = await x509.X509CertificateGenerator.create({
    ...(signer ?? self),
    subject: self.issuer,
    publicKey: keys.publicKey,
    signingAlgorithm: algorithm,
    notBefore,
    notAfter,
    extensions,
  });
  return {
    cert: `${certificate.toString("pem")}\n`,
    key: KeyObject.from(keys.privateKey).export({ type: "pkcs8", format: "pem" }).toString(),
    issue: (next = {}) => certify(next, self),
  };
}

/** The header with which Envoy passes a client's certificate on. */
export function forwarded({ cert }: { cert: string }) {
  const element = `Hash=00;Cert="${encodeURIComponent(cert)}";Subject="CN=test"`;
  return { "x-forwarded-client-cert": element };
}

/** The body of a v1 event. */
export const eventFor = (namespace: string, name: string) => ({
  owner: { Namespace: namespace, Name: name },
  watched: { Namespace: "shop", Name: "web" },
  watchedGvk: { group: "apps", version: "v1", kind: "Deployment" },
});

/** Posts to a listener on loopback: over TLS if given the `ca` of its certificate. */
export async function sendEvent(
  port: number,
  body: object | string,
  options: https.RequestOptions = {},
) {
  const defaults = { method: "POST", path: "/v1/keelson/event", agent: false };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    (options.ca ? https : http)
      .request({ ...defaults, ...options, host: "127.0.0.1", port }, resolve)
      .on("error", reject)
      .end(typeof body === "string" ? body : JSON.stringify(body));
  });
  const { date, ...headers } = response.headers;
  return { status: response.statusCode, headers, body: await text(response) };
}

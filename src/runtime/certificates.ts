// Parses and checks X.509 client certificates, from PEM text or a proxy's header.
import { X509Certificate } from "node:crypto";
import { isIP } from "node:net";

const pemBlock = /-----BEGIN CERTIFICATE-----[^-]*(?:-----END CERTIFICATE-----)?/g;
const clientAuthentication = "1.3.6.1.5.5.7.3.2";

/** The certificates in PEM text. None at all if any is damaged. */
export function certificatesIn(pem: string): X509Certificate[] {
  try {
    return (pem.match(pemBlock) ?? []).map((block) => new X509Certificate(block));
  } catch {
    return [];
  }
}

export function isCurrent({ validFrom, validTo }: X509Certificate): boolean {
  const now = Date.now();
  return Date.parse(validFrom) <= now && now <= Date.parse(validTo);
}

/** Whether a valid CA signed the certificate directly, and both allow client authentication. */
export function isClientOf(certificate: X509Certificate, authority: X509Certificate): boolean {
  return (
    authority.ca &&
    isCurrent(authority) &&
    [certificate, authority].every(servesClients) &&
    certificate.checkIssued(authority) &&
    certificate.verify(authority.publicKey)
  );
}

/** Node's `keyUsage` is the extended key usage. A certificate without one may be used for anything. */
function servesClients(certificate: X509Certificate): boolean {
  return (certificate.keyUsage as string[] | undefined)?.includes(clientAuthentication) ?? true;
}

/** Whether a DNS, URI or IP name equals `name`. Wildcards and the common name count for nothing. */
export function hasName(certificate: X509Certificate, name: string): boolean {
  if (isIP(name) && !name.includes("%") && certificate.checkIP(name)) return true;
  // Node writes a name that holds a comma or a quote as a JSON string, with the comma escaped.
  return (certificate.subjectAltName ?? "").split(", ").some((entry) => {
    const [, type, written] = /^(DNS|URI):(.+)$/.exec(entry) ?? [];
    if (!written) return false;
    const value = written.startsWith('"') ? (JSON.parse(written) as string) : written;
    return type === "DNS" ? lowerAscii(value) === lowerAscii(name) : value === name;
  });
}

function lowerAscii(text: string): string {
  return text.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
}

/** One `key=value` and what ends it. A quoted value may hold separators, and `\"` for a quote. */
const pair = /[ \t]*([\w-]+)=(?:"((?:[^"\\]|\\.)*)"[ \t]*|([^",;]*))([,;]|$)/gy;

/**
 * The `Cert` of an X-Forwarded-Client-Cert header, as Envoy writes it. Each proxy appends an
 * element, so only the last is from the trusted proxy; the sender may have written the others.
 * Undefined unless the header is well formed and that element has exactly one `Cert`.
 */
export function forwardedCertificate(header: string): string | undefined {
  let values: string[] = [];
  for (const [, key = "", quoted, bare = "", end] of header.matchAll(pair)) {
    if (key.toLowerCase() === "cert") values.push(quoted ?? bare);
    if (end === ",") values = [];
    if (end === "") return values.length === 1 ? decode(values.join()) : undefined;
  }
  return undefined;
}

function decode(value: string): string | undefined {
  try {
    // Form encoding writes a space as "+", which anywhere else in PEM is a digit of base64.
    return decodeURIComponent(value).replace(/(-----(?:BEGIN|END))\+/g, "$1 ");
  } catch {
    return undefined;
  }
}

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

export function isCurrent({ validFrom, validTo }: X509Certificate, now: number): boolean {
  return Date.parse(validFrom) <= now && now <= Date.parse(validTo);
}

/** Whether a current authority signed the certificate itself, and both may vouch for a client. */
export function isClientOf(
  certificate: X509Certificate,
  authority: X509Certificate,
  now: number,
): boolean {
  return (
    authority.ca &&
    isCurrent(authority, now) &&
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
export function bearsName(certificate: X509Certificate, name: string): boolean {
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

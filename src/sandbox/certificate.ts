import { createPublicKey, generateKeyPairSync, randomBytes, sign } from "node:crypto";

// Node reads X.509 but cannot write it. The API server can make its own certificate, but only
// with RSA keys, which are slow to generate, and with no authority to sign for clients.

/** A certificate and its private key, both PEM. */
export interface KeyPair {
  certificate: string;
  key: string;
}

const authorityName = "keelson-sandbox-ca";
const day = 86_400_000;

/** Object identifiers from RFC 5280 and RFC 5758, DER-encoded. */
const oids = {
  commonName: "550403",
  organization: "55040a",
  keyUsage: "551d0f",
  subjectAltName: "551d11",
  basicConstraints: "551d13",
  extendedKeyUsage: "551d25",
  serverAuth: "2b06010505070301",
  clientAuth: "2b06010505070302",
  ecdsaWithSha256: "2a8648ce3d040302",
};

export function newKey(): string {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  return privateKey.export({ type: "sec1", format: "pem" }).toString();
}

export function newAuthority(): KeyPair {
  const key = newKey();
  const isAuthority = der(0x01, Buffer.of(0xff));
  const signsCertificates = der(0x03, Buffer.of(2, 0b100));
  return certify(key, nameOf(authorityName), key, [
    extension("basicConstraints", sequence(isAuthority)),
    extension("keyUsage", signsCertificates),
  ]);
}

/** A certificate for `localhost` and `127.0.0.1`. */
export function serverCertificate(authorityKey: string): KeyPair {
  const names = sequence(der(0x82, Buffer.from("localhost")), der(0x87, Buffer.of(127, 0, 0, 1)));
  return certify(newKey(), nameOf("keelson-sandbox"), authorityKey, [
    extension("subjectAltName", names),
    extension("extendedKeyUsage", sequence(oid("serverAuth"))),
  ]);
}

export function clientCertificate(authorityKey: string, user: string, groups: string[]): KeyPair {
  return certify(newKey(), nameOf(user, groups), authorityKey, [
    extension("extendedKeyUsage", sequence(oid("clientAuth"))),
  ]);
}

function certify(key: string, subject: Buffer, signer: string, extensions: Buffer[]): KeyPair {
  const algorithm = sequence(oid("ecdsaWithSha256"));
  const body = sequence(
    der(0xa0, der(0x02, Buffer.of(2))), // Version 3.
    der(0x02, Buffer.of(1), randomBytes(15)), // The leading 1 keeps the serial number positive.
    algorithm,
    nameOf(authorityName),
    sequence(time(Date.now() - day), time(Date.now() + 365 * day)),
    subject,
    createPublicKey(key).export({ type: "spki", format: "der" }),
    der(0xa3, sequence(...extensions)),
  );
  const signed = sequence(body, algorithm, der(0x03, Buffer.of(0), sign("sha256", body, signer)));
  const lines = signed.toString("base64").replace(/.{1,64}/g, "$&\n");
  return { certificate: `-----BEGIN CERTIFICATE-----\n${lines}-----END CERTIFICATE-----\n`, key };
}

function nameOf(commonName: string, organizations: string[] = []): Buffer {
  const part = (type: keyof typeof oids, text: string): Buffer =>
    der(0x31, sequence(oid(type), der(0x0c, Buffer.from(text))));
  return sequence(
    ...organizations.map((name) => part("organization", name)),
    part("commonName", commonName),
  );
}

function extension(type: keyof typeof oids, value: Buffer): Buffer {
  return sequence(oid(type), der(0x04, value));
}

function time(milliseconds: number): Buffer {
  const digits = new Date(milliseconds).toISOString().replace(/\D/g, "").slice(2, 14);
  return der(0x17, Buffer.from(`${digits}Z`));
}

function oid(name: keyof typeof oids): Buffer {
  return der(0x06, Buffer.from(oids[name], "hex"));
}

function sequence(...members: Buffer[]): Buffer {
  return der(0x30, ...members);
}

function der(tag: number, ...parts: Buffer[]): Buffer {
  const content = Buffer.concat(parts);
  const size = content.length;
  const length = size < 128 ? [size] : size < 256 ? [0x81, size] : [0x82, size >> 8, size & 0xff];
  return Buffer.concat([Buffer.of(tag, ...length), content]);
}

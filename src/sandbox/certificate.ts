// Issues the sandbox's certificates. kube-apiserver can make its own, but only with RSA keys,
// which are slow to generate, and with no authority to sign for clients.
import {
  createPublicKey,
  generateKeyPairSync,
  randomBytes,
  sign,
  X509Certificate,
} from "node:crypto";
import { AsnConvert, OctetString } from "@peculiar/asn1-schema";
import * as x509 from "@peculiar/asn1-x509";

// @peculiar/x509 is simpler to call, but needs a polyfill on Reflect in the user's process.

/** Both are PEM. */
interface KeyPair {
  certificate: string;
  key: string;
}

const authorityName = "keelson-sandbox-ca";
const day = 86_400_000;
const oids = {
  commonName: "2.5.4.3",
  organization: "2.5.4.10",
  ecdsaSha256: "1.2.840.10045.4.3.2",
};

export function newKey(): string {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  return privateKey.export({ type: "sec1", format: "pem" }).toString();
}

export function newAuthority(): KeyPair {
  return issue(nameOf(authorityName), {
    [x509.id_ce_basicConstraints]: new x509.BasicConstraints({ cA: true }),
    [x509.id_ce_keyUsage]: new x509.KeyUsage(x509.KeyUsageFlags.keyCertSign),
  });
}

export function serverCertificate(authorityKey: string): KeyPair {
  const names = [{ dNSName: "localhost" }, { iPAddress: "127.0.0.1" }];
  const extensions = {
    [x509.id_ce_subjectAltName]: new x509.GeneralNames(names.map((it) => new x509.GeneralName(it))),
    [x509.id_ce_extKeyUsage]: new x509.ExtendedKeyUsage([x509.id_kp_serverAuth]),
  };
  return issue(nameOf("keelson-sandbox"), extensions, authorityKey);
}

export function clientCertificate(authorityKey: string, user: string, groups: string[]): KeyPair {
  const usage = new x509.ExtendedKeyUsage([x509.id_kp_clientAuth]);
  return issue(nameOf(user, groups), { [x509.id_ce_extKeyUsage]: usage }, authorityKey);
}

/** Without `signer`, the certificate is self-signed. */
function issue(subject: x509.Name, extensions: Record<string, object>, signer?: string): KeyPair {
  const key = newKey();
  const publicKey = createPublicKey(key).export({ type: "spki", format: "der" });
  const signatureAlgorithm = new x509.AlgorithmIdentifier({ algorithm: oids.ecdsaSha256 });
  const [notBefore, notAfter] = [new Date(Date.now() - day), new Date(Date.now() + 365 * day)];
  const encoded = Object.entries(extensions).map(
    ([extnID, value]) => new x509.Extension({ extnID, extnValue: new OctetString(der(value)) }),
  );
  const tbsCertificate = new x509.TBSCertificate({
    version: x509.Version.v3,
    // The leading 1 keeps the serial number positive.
    serialNumber: Uint8Array.of(1, ...randomBytes(15)).buffer,
    signature: signatureAlgorithm,
    issuer: nameOf(authorityName),
    validity: new x509.Validity({ notBefore, notAfter }),
    subject,
    subjectPublicKeyInfo: AsnConvert.parse(publicKey, x509.SubjectPublicKeyInfo),
    extensions: new x509.Extensions(encoded),
  });
  const signatureValue = Uint8Array.from(sign("sha256", der(tbsCertificate), signer ?? key)).buffer;
  const signed = new x509.Certificate({ tbsCertificate, signatureAlgorithm, signatureValue });
  return { certificate: new X509Certificate(der(signed)).toString(), key };
}

function nameOf(commonName: string, organizations: string[] = []): x509.Name {
  const part = (type: string, utf8String: string): x509.RelativeDistinguishedName =>
    new x509.RelativeDistinguishedName([
      new x509.AttributeTypeAndValue({ type, value: new x509.AttributeValue({ utf8String }) }),
    ]);
  const groups = organizations.map((name) => part(oids.organization, name));
  return new x509.Name([...groups, part(oids.commonName, commonName)]);
}

function der(value: object): Buffer {
  return Buffer.from(AsnConvert.serialize(value));
}

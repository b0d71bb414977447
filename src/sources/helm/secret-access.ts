// Reaches a repository with a Secret's login and nothing else, as the controller must.
import { invalidInput } from "../../objects/errors.js";
import { decodeText } from "../../objects/text.js";
import { digestOf } from "../../oci/digest.js";
import { basicLogin, credentialsFor } from "../../oci/docker-config.js";
import { Downloads } from "../../oci/downloads.js";
import { signingKeys, type SignedBy } from "../signing-keys.js";
import { getRequired } from "../source-object.js";
import { granted, type SourceContext } from "../source.js";
import { requireCertificate, type RepositoryAccess } from "./chart-repository.js";

const authority = "put its authority into the source's secret, as ca.crt";
const badLogin = "check that the login in the source's secret is valid and may read this chart";
const noLogin = "check the name, or give the source a secret with username and password";

const remedies: RepositoryAccess["remedies"] = {
  http: { authority, badLogin, noLogin, scheme: "write http:// if that is intended" },
  oci: { authority, badLogin, noLogin },
};

export async function secretAccess(
  { secret, plainHTTP, signedBy }: { secret?: string; plainHTTP?: boolean; signedBy?: SignedBy },
  context: SourceContext,
): Promise<RepositoryAccess> {
  const { artifacts, namespace } = granted(context, "cluster");
  const keys = await signingKeys(signedBy, context);
  const access = { plainHTTP, keys, remedies, downloads: artifacts?.downloads ?? new Downloads() };
  if (!secret) return access;
  const { data = {} } = await getRequired(context, "Secret", secret);
  const subject = `Secret/${namespace}/${secret}`;
  const textOf = (key: string): string | undefined =>
    data[key] && decodeText(Buffer.from(data[key], "base64"), `${subject}: ${key}`);
  // `echo` and editors end a file with a line break, which no login has.
  const [username, password] = ["username", "password"].map((key) =>
    textOf(key)?.replace(/\r?\n$/, ""),
  );
  const [ca, config] = [textOf("ca.crt"), textOf(".dockerconfigjson") ?? textOf(".dockercfg")];
  if ((username === undefined) !== (password === undefined)) {
    throw invalidInput(`${subject} needs both of the keys username and password, or neither`);
  }
  if (username === undefined && !ca && !config) {
    throw invalidInput(`${subject} has none of the keys username, ca.crt and .dockerconfigjson`);
  }
  return {
    ...access,
    login: username === undefined ? undefined : basicLogin(username, password ?? ""),
    registryLogins: (reference) => (config ? credentialsFor(config, reference) : []),
    identity: digestOf(config ?? ""),
    tls: { ca: ca && requireCertificate(ca, `${subject}: ca.crt`) },
  };
}

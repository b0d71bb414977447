// Reaches a repository with a Secret's login and nothing else, as the controller must.
import { invalidInput } from "../../objects/errors.js";
import { digestOf } from "../../oci/digest.js";
import { credentialsFor } from "../../oci/docker-config.js";
import { Downloads } from "../../oci/downloads.js";
import { basicLoginIn, readLoginSecret } from "../login-secret.js";
import { signingKeys, type SignedBy } from "../signing-keys.js";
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
  const { artifacts } = granted(context, "cluster");
  const keys = await signingKeys(signedBy, context);
  const access = { plainHTTP, keys, remedies, downloads: artifacts?.downloads ?? new Downloads() };
  if (!secret) return access;
  const found = await readLoginSecret(secret, context);
  const { subject, textOf } = found;
  const login = basicLoginIn(found);
  const [ca, config] = [textOf("ca.crt"), textOf(".dockerconfigjson") ?? textOf(".dockercfg")];
  if (!login && !ca && !config) {
    throw invalidInput(`${subject} has none of the keys username, ca.crt and .dockerconfigjson`);
  }
  return {
    ...access,
    login,
    registryLogins: (reference) => (config ? credentialsFor(config, reference) : []),
    identity: digestOf(config ?? ""),
    tls: { ca: ca && requireCertificate(ca, `${subject}: ca.crt`) },
  };
}

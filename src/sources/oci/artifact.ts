// Opens an OCI artifact as a tree of files, with the logins and keys that the context grants.
import { ArtifactStore, repositoryOf, type RegistryAccess } from "../../oci/artifact-store.js";
import type { ArtifactEntries } from "../../oci/entries.js";
import { dockerConfigPath, localLogins } from "../../oci/local-logins.js";
import { parseReference, withDigest, type Reference } from "../../oci/reference.js";
import { helmConfigPaths } from "../helm/helm-config.js";
import { secretAccess } from "../helm/secret-access.js";
import { signingKeys } from "../signing-keys.js";
import type { SourceContext } from "../source.js";
import { MemoryTree } from "../tree/file-tree.js";
import type { OciSpec } from "./oci-spec.js";

/** With `signedBy`, neither method gives what is not signed. */
interface OpenArtifact {
  /** A cache key: the repository and the credentials. */
  key: string;
  /** The digest that the reference names now. */
  resolve(): Promise<string>;
  /** Callers share the tree, and must not change its contents. */
  pull(digest?: string): Promise<{ digest: string; tree: MemoryTree }>;
}

type Logins = Pick<RegistryAccess, "logins" | "tls" | "remedies">;

/** A tree lasts as long as the store keeps its entries. */
const trees = new WeakMap<ArtifactEntries, MemoryTree>();

/** Reads Secrets and files, and asks no registry yet. */
export async function openArtifact(
  { ref, pullSecret, plainHTTP, signedBy }: OciSpec,
  context: SourceContext,
): Promise<OpenArtifact> {
  const reference = parseReference(ref);
  const keys = await signingKeys(signedBy, context);
  const logins = await (context.local && !pullSecret
    ? ofUser(reference, context)
    : ofSecret(reference, pullSecret, context));
  const access = { ...logins, keys, plainHTTP, signal: context.signal };
  const store = context.artifacts ?? context.cluster?.artifacts ?? new ArtifactStore();
  return {
    key: repositoryOf(reference, access).key,
    resolve: () => store.resolve(ref, access),
    async pull(wanted) {
      const { digest, entries } = await store.pull(wanted ? withDigest(ref, wanted) : ref, access);
      const tree = trees.get(entries) ?? new MemoryTree(entries);
      trees.set(entries, tree);
      return { digest, tree };
    },
  };
}

async function ofUser(reference: Reference, context: SourceContext): Promise<Logins> {
  return {
    logins: await localLogins([dockerConfigPath(), helmConfigPaths().registry], reference, context),
    remedies: {
      badLogin: "check that the login is valid and may read this repository",
      noLogin: `check the name, or log in with: docker login ${reference.host}`,
      scheme: "pass --plain-http (plainHTTP in the library) if that is intended",
    },
  };
}

async function ofSecret(
  reference: Reference,
  secret: string | undefined,
  context: SourceContext,
): Promise<Logins> {
  const access = await secretAccess({ secret }, context);
  const inConfig = (await access.registryLogins?.(reference)) ?? [];
  return {
    logins: access.login ? [...inConfig, access.login] : inConfig,
    tls: access.tls,
    remedies: { authority: "put its authority into the pull secret, as ca.crt" },
  };
}

// Finds an artifact's cosign signatures in its repository, and requires one by a given key.
// No transparency log is asked.
import { KeelsonError, throwIfAborted } from "../objects/errors.js";
import { fieldAt } from "../objects/field-path.js";
import { digestOf, isDigest } from "./digest.js";
import type { Downloads } from "./downloads.js";
import { contentError, maxFailedRequests, maxSignatureBytes, maxSignatures } from "./limits.js";
import type { Layer } from "./manifest.js";
import type { PublicKey } from "./public-keys.js";
import type { Repository } from "./repository.js";
import {
  bundleType,
  judgeBundle,
  judgeLegacy,
  legacyType,
  signaturePredicate,
  type Verdict,
} from "./signature-formats.js";

/** Any one of the keys suffices. */
interface Signed {
  repository: Repository;
  digest: string;
  keys: readonly PublicKey[];
}

type Finding = Exclude<Verdict, "valid"> | "tooMany" | "unlisted";

/** The first that was found is reported. No key's place is named, as tenants share a search. */
const problems: Record<Finding, string> = {
  tooMany: `has more than ${maxSignatures} signatures or attachments, and none of those read is a valid signature; remove some`,
  tampered: "has a signature whose payload was changed after signing; find out who changed it",
  copied: "has a signature that was made for another artifact; find out who copied it",
  attestation:
    "has an attestation by a given key, which is not a signature; sign it with cosign sign",
  otherKey: "is signed, but by none of the given keys; check the keys, and who pushed it",
  unreadable: "has a signature that is damaged or too large; sign it again",
  unlisted: "has no signature that can be found, as its list of referrers is damaged or too long",
};

export function idOfKeys(keys: readonly PublicKey[]): string {
  return digestOf(JSON.stringify(keys.map(({ id }) => id).sort()));
}

export function isKnownSigned(signed: Signed, downloads: Downloads): boolean {
  return downloads.get(keyOf(signed)) !== undefined;
}

/** Only a success is kept, so a signature that comes after its artifact is seen at the next try. */
export async function requireSignature(
  signed: Signed,
  downloads: Downloads,
  signal: AbortSignal | undefined,
): Promise<void> {
  if (isKnownSigned(signed, downloads)) return;
  const key = keyOf(signed);
  await downloads.share(key, signal, (signal) => new Search(signed, signal).run());
  downloads.keep(key, true, [key]);
}

function keyOf({ repository, digest, keys }: Signed): string {
  return `signed ${repository.key} ${digest} ${idOfKeys(keys)}`;
}

class Search {
  readonly #findings = new Set<Finding>();
  /** Requests whose answer could have held a valid signature. */
  readonly #failures: KeelsonError[] = [];
  readonly #seen = new Set<string>();

  constructor(
    private readonly signed: Signed,
    private readonly signal: AbortSignal,
  ) {}

  async run(): Promise<void> {
    const { repository, digest } = this.signed;
    for await (const verdict of this.#verdicts()) {
      if (verdict === "valid") return;
      if (verdict) this.#findings.add(verdict);
    }
    if (this.#failures.length > 0) throw this.#failure();
    const [, problem] =
      Object.entries(problems).find(([it]) => this.#findings.has(it as Finding)) ?? [];
    const advice = `sign it with: cosign sign --key cosign.key ${repository.name}@${digest}`;
    throw contentError(problem ? `${digest} ${problem}` : `it has no signature; ${advice}`);
  }

  async *#verdicts(): AsyncGenerator<Verdict | undefined> {
    const { repository, digest } = this.signed;
    const tag = digest.replace(":", "-");
    yield* this.#bundles(
      await this.#read(() => repository.referrers(digest, this.signal), "unlisted"),
    );
    // Also where the registry lists referrers: it may not have when the artifact was signed.
    yield* this.#bundles(await this.#read(() => repository.index(tag, this.signal), "unlisted"));
    yield* this.#legacy(`${tag}.sig`);
  }

  async *#bundles(referrers: unknown[] = []): AsyncGenerator<Verdict | undefined> {
    const { digest, keys } = this.signed;
    const listed = referrers
      .toReversed()
      .sort((a, b) => promiseOf(b) - promiseOf(a))
      .map((it) => fieldAt(it, "digest"))
      .filter(isDigest);
    for (const referrer of this.#bounded(
      [...new Set(listed)].filter((it) => !this.#seen.has(it)),
    )) {
      this.#seen.add(referrer);
      const [layer] = await this.#layers(referrer, bundleType);
      const content = layer && (await this.#blob(layer));
      if (content) yield judgeBundle(content, digest, keys);
    }
  }

  async *#legacy(tag: string): AsyncGenerator<Verdict> {
    const { digest, keys } = this.signed;
    // The newest is the last.
    for (const layer of this.#bounded((await this.#layers(tag, legacyType)).reverse())) {
      const payload = await this.#blob(layer);
      if (payload) yield judgeLegacy(payload, layer.signature, digest, keys);
    }
  }

  #bounded<T>(candidates: T[]): T[] {
    if (candidates.length > maxSignatures) this.#findings.add("tooMany");
    return candidates.slice(0, maxSignatures);
  }

  async #layers(version: string, type: string): Promise<Layer[]> {
    const found = await this.#read(() =>
      this.signed.repository.storedManifest(version, this.signal),
    );
    return found?.layers.filter(({ mediaType }) => mediaType === type) ?? [];
  }

  async #blob(layer: Layer): Promise<Buffer | undefined> {
    const read = (): Promise<Buffer> => this.signed.repository.blob(layer, this.signal);
    const content = layer.size > maxSignatureBytes ? undefined : await this.#read(read);
    if (!content) this.#findings.add("unreadable");
    return content;
  }

  /** Undefined for what is absent, malformed or not served, none of which may hide the rest. */
  async #read<T>(request: () => Promise<T>, ifMalformed?: Finding): Promise<T | undefined> {
    try {
      return await request();
    } catch (error) {
      throwIfAborted(this.signal);
      if (!(error instanceof KeelsonError)) throw error;
      if (ifMalformed && error.code === "InvalidInput") this.#findings.add(ifMalformed);
      if (["NotFound", "InvalidInput", "Rejected"].includes(error.code)) return undefined;
      if (this.#failures.push(error) >= maxFailedRequests) throw this.#failure();
      return undefined;
    }
  }

  #failure(): KeelsonError {
    const { code, message } = this.#failures.reduce((best, it) => (it.retryable ? it : best));
    return new KeelsonError(code, `its signatures cannot be read: ${message}`);
  }
}

/** How likely a referrer is a signature. It only orders them: some registries give a wrong type. */
function promiseOf(descriptor: unknown): number {
  const predicate = fieldAt(descriptor, "annotations", "dev.sigstore.bundle.predicateType");
  if (predicate !== undefined) return predicate === signaturePredicate ? 3 : 0;
  const type = fieldAt(descriptor, "artifactType");
  if (type === bundleType) return 2;
  return type === undefined || type === "application/vnd.oci.empty.v1+json" ? 1 : 0;
}

// Runs sops: as the user would, or for a tenant with nothing but their age keys.
import { devNull } from "node:os";
import { inputError } from "../../manifests/limits.js";
import { digestOfJson } from "../../objects/digest.js";
import { hasCode, invalidInput, KeelsonError, withPlace } from "../../objects/errors.js";
import { printable } from "../../objects/printable.js";
import { findOnPath } from "../programs/find-program.js";
import { withPrivateFolder } from "../programs/private-folder.js";
import { Turns } from "../programs/turns.js";
import { renderLimits } from "../renderer/limits.js";
import { withRenderer, type Output } from "../renderer/renderer.js";
import { granted, type SourceContext } from "../source.js";
import { ageBlockOf } from "./age-block.js";
import { readAgeKeys } from "./age-keys.js";
import type { Envelope } from "./envelope.js";
import { failureOf } from "./sops-errors.js";

/** Each costs a run of sops, during which the source holds one of the controller's workers. */
const maxEncryptedFiles = 1000;
/** Work may be shared by files of different names, so the name is added to an error afterwards. */
const subject = "cannot decrypt";

export class Sops {
  /** sops may ask the user for a passphrase, which two runs cannot do at once. */
  readonly #terminal = new Turns(1);
  #keys?: Promise<string>;
  #files = 0;

  constructor(private readonly context: SourceContext) {}

  /** The tenant's, read once. */
  keys(): Promise<string> {
    const { decryption } = this.context;
    if (decryption?.keys) return Promise.resolve(decryption.keys);
    if (decryption) return (this.#keys ??= readAgeKeys(this.context, decryption.secret));
    const message =
      "the file is encrypted with SOPS, but spec.decryption is not set; name a Secret with its age key in spec.decryption.secret";
    return Promise.reject(invalidInput(message));
  }

  async decrypt(envelope: Envelope): Promise<Buffer> {
    const { local } = this.context;
    const output = await (local ? this.#asUser(envelope) : this.#forTenant(envelope));
    if (output.succeeded) return output.stdout;
    throw failureOf(output.stderr, envelope, !local);
  }

  async #asUser(envelope: Envelope): Promise<Output> {
    const { place, text } = envelope;
    const { signal } = this.context;
    const { output, messages } = renderLimits;
    const options = { asUser: true, input: text, limits: { output, messages } };
    const { status, ...printed } = await this.#terminal.take(undefined, signal, () =>
      withPrivateFolder({ subject: printable(place), signal }, (folder) =>
        folder.run(program(place), argumentsFor(envelope), options),
      ),
    );
    return { succeeded: status === 0, ...printed };
  }

  async #forTenant(envelope: Envelope): Promise<Output> {
    const { namespace: tenant, artifacts } = granted(this.context, "cluster");
    const { place } = envelope;
    const args = argumentsFor(envelope);
    if (++this.#files > maxEncryptedFiles) {
      throw inputError(
        place,
        `the source is past the limit of ${maxEncryptedFiles} encrypted files; encrypt several documents in one file`,
      );
    }
    const keys = await at(place, this.keys());
    const input = envelope.withBlock(ageBlockOf(envelope));
    const downloads = artifacts?.downloads;
    const key = `sops ${digestOfJson([keys, args, input])}`;
    const kept = downloads?.get<Output>(key);
    if (kept) return kept;

    const path = program(place);
    const run = async (signal: AbortSignal): Promise<Output> => {
      const options = { subject, advice: "split the file", signal, tenant, limits: renderLimits };
      const env = { SOPS_AGE_KEY: keys };
      const output = await withRenderer(options, (renderer) =>
        renderer.run(path, args, { env, input, failsWithAnyStatus: true }),
      );
      if (output.succeeded) downloads?.keep(key, output, [output.stdout, output.stderr]);
      return output;
    };
    const { signal } = this.context;
    return at(place, downloads ? downloads.share(key, signal, run, tenant) : run(signal));
  }
}

function program(place: string): string {
  const path = findOnPath("sops");
  if (path) return path;
  throw new KeelsonError(
    "InvalidConfig",
    `${place}: the file is encrypted with SOPS, and sops is not on PATH; see https://getsops.io/docs/#download`,
  );
}

/** A .sops.yaml only says how to encrypt, yet a broken one would stop sops. */
function argumentsFor({ format, isExcerpt }: Envelope): string[] {
  const output = isExcerpt ? ["json", "--ignore-mac"] : [format];
  return ["--config", devNull, "decrypt", "--input-type", format, "--output-type", ...output];
}

/** Names the file in an error. */
async function at<T>(place: string, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    const isOfFile = hasCode(error, "InvalidInput", "InvalidConfig", "NotFound");
    throw isOfFile ? withPlace(error, place) : error;
  }
}

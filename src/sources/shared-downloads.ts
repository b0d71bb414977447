// Shares the results of fetching, decrypting and building among all sources with the same inputs.
import type { SharedWork } from "../async/shared-tasks.js";
import { hasCode } from "../objects/errors.js";
import { Downloads } from "../oci/downloads.js";
import type { SourceContext } from "./source.js";

/** Milliseconds for which invalid input is not tried again. A limit of time may be met later. */
const refusalLasts = 60_000;

type Outcome<T> = { value: T } | { error: Error; until: number };

export class SharedDownloads {
  constructor(
    private readonly downloads: Downloads,
    private readonly tenant?: string,
  ) {}

  /** Shares `work`, and keeps its result. The key must fix that result, and cover its credentials. */
  async once<T>(
    key: string,
    signal: AbortSignal,
    work: SharedWork<T>,
    partsOf: (value: T) => readonly { length: number }[],
  ): Promise<T> {
    const { downloads, tenant } = this;
    const kept = downloads.get<Outcome<T>>(key);
    if (kept && "value" in kept) return kept.value;
    if (kept && kept.until > Date.now()) throw kept.error;
    const keeping: SharedWork<T> = async (signal) => {
      try {
        const value = await work(signal);
        downloads.keep(key, { value }, partsOf(value));
        return value;
      } catch (error) {
        if (hasCode(error, "InvalidInput"))
          downloads.keep(key, { error, until: Date.now() + refusalLasts }, [error.message]);
        throw error;
      }
    };
    return downloads.share(key, signal, keeping, tenant);
  }
}

/** Outside the controller, nothing outlasts one run. */
export function downloadsOf({
  cluster,
  artifacts = cluster?.artifacts,
}: SourceContext): SharedDownloads {
  return new SharedDownloads(artifacts?.downloads ?? new Downloads(), cluster?.namespace);
}

// Finds a chart in a repository or a registry, and downloads it only when its files are needed.
import { invalidInput, KeelsonError, throwIfAborted } from "../../objects/errors.js";
import { printable } from "../../objects/printable.js";
import { digestOf } from "../../oci/digest.js";
import { parseReference } from "../../oci/reference.js";
import { idOfKeys } from "../../oci/signatures.js";
import { identityOf, type FoundChart } from "./chart-files.js";
import type { ChartRepository, ChartVersion, RepositoryAccess } from "./chart-repository.js";
import type { ChartFiles } from "./chart.js";
import { HttpRepository } from "./http-repository.js";
import { OciRepository } from "./oci-repository.js";
import { isFullVersion } from "./version-range.js";

export interface RemoteChart {
  /** Without a login. */
  repo: string;
  name: string;
  version?: string;
  /** With it and an exact version, no server is asked for an unsigned chart before its files are needed. */
  digest?: string;
  /** With `digest`, the manifest whose signature counts. By default that of the version's tag. */
  manifestDigest?: string;
}

interface Downloaded {
  /** As Chart.yaml has it. */
  version: string;
  digest: string;
  files: ChartFiles;
}

/** With keys, the chart is verified before this returns, and the signed manifest is named. */
export async function findChart(
  wanted: RemoteChart,
  access: RepositoryAccess,
  signal: AbortSignal,
): Promise<FoundChart & Pick<ChartVersion, "manifestDigest">> {
  const { downloads, keys } = access;
  const repository = await openRepository(wanted, access);
  // The query is left out, as it may be a token.
  const subject = printable(`the chart ${wanted.name} from ${wanted.repo.replace(/[?#].*/s, "")}`);

  /** Shares the work, and names the chart in any error. */
  async function shared<T>(
    what: string,
    signal: AbortSignal,
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    try {
      return await downloads.share(`${repository.key} ${what}`, signal, work);
    } catch (error) {
      throwIfAborted(signal);
      if (!(error instanceof KeelsonError)) throw error;
      throw new KeelsonError(error.code, `cannot get ${subject}: ${error.message}`);
    }
  }

  const download = (found: ChartVersion, signal: AbortSignal): Promise<Downloaded> =>
    shared(`download ${found.digest ?? found.version}`, signal, async (signal) => {
      const keyOf = (digest?: string): string => `${repository.key} files ${digest}`;
      const kept = downloads.get<Downloaded>(keyOf(found.digest));
      if (kept) return kept;
      const archive = await repository.archive(found, signal);
      const { unpackChart } = await import("./chart-archive.js");
      const files = await unpackChart(archive, "its archive", signal);
      const { version } = identityOf(files, "its archive");
      const result = { version, digest: found.digest ?? digestOf(archive), files };
      downloads.keep(keyOf(result.digest), result, [...files].flat());
      return result;
    });

  async function verify(found: ChartVersion): Promise<Pick<ChartVersion, "manifestDigest">> {
    if (!keys) return {};
    // `openRepository` gives no other with keys.
    const registry = repository as OciRepository;
    const what = `verify ${JSON.stringify(found)} ${idOfKeys(keys)}`;
    return { manifestDigest: await shared(what, signal, (it) => registry.verify(found, keys, it)) };
  }

  const found = wanted.digest
    ? {
        version: wanted.version ?? "",
        digest: wanted.digest,
        manifestDigest: wanted.manifestDigest,
      }
    : await shared(`find ${wanted.version}`, signal, (it) => repository.find(wanted.version, it));
  const signed = await verify(found);
  const name = wanted.name.replace(/.*\//, "");
  if (found.digest && (wanted.digest ? found.version : isFullVersion(found.version))) {
    const files: FoundChart["files"] = async (signal) => (await download(found, signal)).files;
    return { name, version: found.version, digest: found.digest, files, ...signed };
  }
  // The index has no digest, or the tag is no version: only the chart itself can tell.
  const { version: own, digest, files } = await download(found, signal);
  const version = isFullVersion(found.version) ? found.version : own;
  return { name, version, digest, files: () => Promise.resolve(files), ...signed };
}

async function openRepository(
  { repo, name }: RemoteChart,
  access: RepositoryAccess,
): Promise<ChartRepository> {
  if (repo.startsWith("oci://")) {
    if (/[:@]/.test(name)) throw invalidInput("a chart's name holds no version; give that apart");
    return OciRepository.open(parseReference(`${repo.replace(/\/+$/, "")}/${name}`), access);
  }
  if (access.keys) {
    throw invalidInput(
      "only a chart in an oci:// repository has a cosign signature; name one, or leave signedBy (--signed-by) out",
    );
  }
  const url = URL.parse(repo);
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) {
    return new HttpRepository(url, name, access);
  }
  // Not quoted: a mistaken one may hold a password.
  throw invalidInput("a chart's repository must be a URL with https://, http:// or oci://");
}

// Calls a resolver, and turns what it returns into objects or a chart, by reading the source that it names.
import { digestOfJson } from "../../objects/digest.js";
import { ignoring, invalidInput } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import type { Inventory } from "../../sets/inventory/inventory.js";
import type { ObjectSet } from "../../sets/object-set.js";
import { isObjectSource, type ObjectSource } from "../../sources/object-source.js";
import { call } from "./hooks.js";
import type { ResolvedSpec } from "./options.js";
import type { ReconcileRequest } from "./reconcile-scope.js";
import type { WatchedKind } from "./shared-watches.js";
import type { SourceReads } from "./source-reads.js";

type Resolved = ResolvedSpec<readonly object[] | ObjectSource>;

export async function resolve(
  request: ReconcileRequest,
  set: Pick<ObjectSet, "name"> & Partial<Pick<ObjectSet, "inventory">>,
  watched?: WatchedKind[],
): Promise<Resolved> {
  const { options, draft, knownRevision, signal } = request;
  // The run that follows meets these errors too, and they are not the source's.
  const readInventory = async (): Promise<Inventory | undefined> =>
    set.inventory?.({ signal }).catch(ignoring("Forbidden", "Refused"));
  const context = { ...draft.context({ set, signal }, watched), knownRevision, readInventory };
  const spec = await call(options.resolveSpec, request, context);
  const objects = fieldAt(spec, "objects");
  if (Array.isArray(objects) || isObjectSource(objects)) return spec;
  throw invalidInput("resolveSpec must return { objects }, with a list of objects or a source");
}

export async function loadSpec(
  spec: Resolved,
  reads: SourceReads,
  { lastRead, signal }: ReconcileRequest,
): Promise<ResolvedSpec> {
  const { objects: source, revision, warnings = [] } = spec;
  if (!isObjectSource(source)) return { ...spec, objects: source };
  const read = await reads.read(source, (lastRead.since ??= performance.now()), signal);
  const { content } = read;
  const { objects, chart, folder } = content;
  const title = content.title ?? (chart && { name: chart.name, version: chart.version });
  // A chart's digest covers its decrypted files, and would confirm a guess at them.
  const files = chart && [title, chart.sensitive?.length ? "" : chart.digest];
  const state = content.files ?? content.revision ?? files;
  return {
    ...{ ...spec, objects, chart, folder, title, isFromSource: true },
    revision: revision ?? content.revision,
    sourceDigest: state && digestOfJson(state),
    warnings: [...warnings, ...read.warnings],
  };
}

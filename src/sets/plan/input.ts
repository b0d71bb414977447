// Reads and validates a set's input, and tells its members from its hooks.
import { toDesired, withScope, type Desired } from "../../apply/input/desired.js";
import { plainCopy, requireList, shortDigestOf } from "../../apply/input/plain-data.js";
import { parsed } from "../../apply/input/unparsed.js";
import { unlessOutage } from "../../apply/refusals.js";
import type { Run } from "../../apply/run.js";
import { sensitiveIn } from "../../masking/copy-masking.js";
import { KeelsonError } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { idOf, subjectOf, type ObjectRef } from "../../objects/identity.js";
import { isCustom, secretKind } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { copyOrigin, sensitiveOf, setOmissions } from "../../objects/origin.js";
import { withoutSecretValues } from "../../objects/secret-values.js";
import { describeTitle, type Content, type SourceContext } from "../../sources/source.js";
import { declareChart } from "../charts/declare-chart.js";
import type { HistoryReader } from "../history/history-reader.js";
import { asRollback } from "../history/input-as-rollback.js";
import { isFromCrds } from "../history/revision-content.js";
import { declareStored, type StoredInput } from "../history/stored-input.js";
import { eventNamesOf, isHelmHook, isNeverApplied } from "../hooks/hook-annotations.js";
import type { ApplyOptions } from "../options.js";
import type { SetIdentity } from "../set-identity.js";
import { customized } from "./customize.js";
import type { Declaration } from "./declaration.js";
import { withOwnerReferences } from "./owner-references.js";
import { refuseUnbuiltFolder } from "./unbuilt-folder.js";

export type SetContent = readonly object[] | Content | StoredInput | { declaration: Declaration };

/** Reads a set's content while the run reads the cluster. */
export type ReadContent = (
  context: Pick<SourceContext, "signal" | "documentReader">,
) => Promise<SetContent>;

export type SetInput = SetContent | ReadContent;

/** Objects of its `content` may be unparsed. */
export interface DesiredSet extends Omit<Declaration, "adoption"> {
  members: Desired[];
  /** The hooks that do not share a member's name. */
  hooks: DeclaredHook[];
  hookObjects: KubeObject[];
  /** Covers what is declared, but for the values of Secrets and the order of the members. */
  digest: string;
  adoption?: DesiredSet;
  /** The digests and names of the Jobs that a rollback has taken out of `members`. */
  finishedJobs?: string[];
  skippedJobs?: ObjectRef[];
}

/** A hook, and why it is no member. */
export interface DeclaredHook {
  id: string;
  ref: ObjectRef;
  message: string;
  /** It runs at its events. Otherwise it is only left out. */
  runs?: true;
}

export async function readDesiredSet(
  run: Run,
  set: SetIdentity,
  input: SetContent,
  reader: HistoryReader,
  options: ApplyOptions,
): Promise<DesiredSet> {
  const given = fieldAt<Declaration>(input, "declaration");
  const declared = given
    ? await declareAgain(run, set, given, reader)
    : fieldAt(input, "storedRevision")
      ? await declareStored(run, set, reader, input as StoredInput, options)
      : await declareContent(run, set, input as Content | readonly object[], reader, options);
  const message = options.message ?? declared.message;
  const desired = await desiredSetOf(run, set, { ...declared, message }, options);
  return options.reconcile?.isRollback ? asRollback(desired, reader) : desired;
}

/** A Helm release is taken over once: by the run that creates the inventory. */
async function declareAgain(
  run: Run,
  set: SetIdentity,
  declared: Declaration,
  reader: HistoryReader,
): Promise<Declaration> {
  const contents = [declared, declared.adoption].flatMap((it) => it?.content ?? []);
  run.mask.add(sensitiveIn(contents, set.namespace));
  const stored = await reader.stored;
  return stored && !stored.inventory.deleted ? { ...declared, adoption: undefined } : declared;
}

async function declareContent(
  run: Run,
  set: SetIdentity,
  input: Content | readonly object[],
  reader: HistoryReader,
  options: ApplyOptions,
): Promise<Declaration> {
  const isLoaded = Array.isArray(fieldAt(input, "objects"));
  const {
    objects: read,
    chart,
    title,
    folder,
  } = (isLoaded ? input : { objects: input }) as Content;
  requireList(read);
  const { patches = [], variables = {} } = options;
  const values = [...sensitiveOf([...read, ...patches, variables]), ...(chart?.sensitive ?? [])];
  const sensitive = values.length > 0 ? [...new Set(values)] : undefined;
  const needsWhole = !!sensitive || patches.length > 0 || options.hooks;
  const objects = needsWhole ? read.map(parsed) : read;
  run.mask.add(sensitiveIn([{ objects, sensitive }], set.namespace));
  if (folder) refuseUnbuiltFolder(run, folder, await reader.history(), options);
  const marks = {
    ...(folder && { builtFolder: folder.isBuilt ? folder.path : undefined }),
    ...(options.reconcile?.spec && { spec: options.reconcile.spec }),
  };
  const followed = options.reconcile && title?.ref ? title : undefined;
  if (chart) {
    const declared = await declareChart(chart, title?.commit, { run, set, reader, options });
    const { content } = declared;
    if (chart.empty?.length) setOmissions(content.objects, [{ empty: chart.empty }]);
    run.mask.add(sensitiveIn([content], set.namespace));
    const all = [...new Set([...values, ...(content.sensitive ?? [])])];
    const marked = sensitive ? { ...content, sensitive: all } : content;
    return { ...declared, marks, followed, content: marked };
  }
  const members = (await customized(run, set, objects, options)) as KubeObject[];
  return {
    content: { objects: members, sensitive, hasHooks: options.hooks || undefined },
    source: title ? describeTitle(title) : (options.source ?? "objects"),
    marks,
    followed,
  };
}

async function desiredSetOf(
  run: Run,
  set: SetIdentity,
  declared: Declaration,
  options: ApplyOptions,
): Promise<DesiredSet> {
  const { content } = declared;
  const { objects, chart, hasHooks, skipCrds } = content;
  const runs = (object: KubeObject): boolean =>
    !!hasHooks && isHelmHook(object) && !isFromCrds(content, object);
  const isHook = (object: KubeObject): boolean =>
    runs(object) || (!chart && isNeverApplied(object));
  const applied = objects.filter((it) => !isHook(it) && !(skipCrds && isFromCrds(content, it)));
  const hooks = applied.length < objects.length ? objects.filter(isHook) : [];
  if (applied.length === 0 && hooks.every(isNeverApplied) && !options.reconcile?.mayBeEmpty) {
    const what = hooks.length > 0 ? "only test, delete and rollback hooks" : "no objects";
    const message = `the input holds ${what}, so nothing was changed; to remove a set, delete it`;
    throw new KeelsonError("InvalidInput", message);
  }
  run.emit({ type: "phase", phase: "plan", total: applied.length });
  const members = withOwnerReferences(run, await toDesired(run, applied, set), options);
  // Only now is it known to be safe to walk. What is unparsed holds no Secret.
  run.mask.addSource(() => content);
  const inventoryId = idOf(set.inventory);
  if (members.some(({ id }) => id === inventoryId)) {
    const message = `${subjectOf(set.inventory)} is the set's inventory, and cannot be a member`;
    throw new KeelsonError("InvalidInput", message, { object: set.inventory });
  }
  for (const member of chart ? members : [])
    if (isFromCrds(content, member.object)) Object.assign(member, { keep: true, isFromCrds: true });

  for (const { namespace, name, path } of declared.rotated ?? []) {
    const id = idOf({ ...secretKind, namespace, name });
    const member = members.find((it) => it.id === id);
    if (member) member.ignore = [...member.ignore, path];
  }

  const asData = (object: KubeObject): KubeObject => {
    const isData = Object.getPrototypeOf(object) === Object.prototype && !object.toJSON;
    if (isData && object.apiVersion) return object;
    const copy = { ...(plainCopy(object) as KubeObject), ...run.client.scheme.kindOf(object) };
    copyOrigin(object, copy);
    return copy;
  };
  const hookObjects = hooks.map(asData);
  // Until its CRD is served, a custom resource is assumed to be namespaced.
  const digestInAnyScope = (member: Desired): string =>
    isCustom(member.ref) && member.ref.namespace === set.namespace
      ? withScope(run, member, false).digest
      : member.digest;
  return {
    ...declared,
    // Stored as they were given, so that a rollback gives them the same digests.
    content: { ...content, objects: objects.map(asData) },
    members,
    hooks: await identifyHooks(run, hookObjects, runs, set.namespace, members),
    hookObjects,
    digest: shortDigestOf([
      members.map(digestInAnyScope).sort(),
      hookObjects.map((hook) => plainCopy(withoutSecretValues(hook))),
      !!hasHooks,
    ]),
    adoption: declared.adoption && (await desiredSetOf(run, set, declared.adoption, options)),
  };
}

/** A hook may never be sent, so the cluster need not serve its kind. */
async function identifyHooks(
  run: Run,
  objects: readonly KubeObject[],
  runs: (object: KubeObject) => boolean,
  defaultNamespace: string,
  members: readonly Desired[],
): Promise<DeclaredHook[]> {
  const { client, signal } = run;
  const hooks = new Map<string, DeclaredHook>();
  for (const object of objects) {
    const kind = client.scheme.kindOf(object);
    const served = await client.discovery
      .findAnyVersion(kind, { signal, cached: true })
      .catch(unlessOutage);
    const name = fieldAt<string>(object, "metadata", "name") ?? "";
    const namespace = fieldAt<string>(object, "metadata", "namespace") || defaultNamespace;
    const ref = { ...kind, ...(served?.namespaced !== false && { namespace }), name };
    const fate = runs(object) ? "is no member" : "is never applied";
    const message = `it is a ${eventNamesOf(object).join(",")} hook, which ${fate}`;
    // A chart may bring an account or a role twice: for its release, and again for a hook.
    if (!members.some(({ id }) => id === idOf(ref)))
      hooks.set(idOf(ref), { id: idOf(ref), ref, message, runs: runs(object) || undefined });
    else if (!runs(object))
      run.emit({ type: "warning", message: `a second ${subjectOf(ref)} is left out: ${message}` });
  }
  return [...hooks.values()];
}

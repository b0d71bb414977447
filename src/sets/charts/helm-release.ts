// Reads the Helm release that has a set's name, and takes it out of Helm's sight once it is adopted.
import { plainCopy } from "../../apply/input/plain-data.js";
import { unlessOutage } from "../../apply/refusals.js";
import { patchMetadata } from "../../apply/requests.js";
import type { Run } from "../../apply/run.js";
import { InputBudget } from "../../manifests/limits.js";
import { parseObjects } from "../../manifests/parse.js";
import { describeProblem } from "../../objects/advice.js";
import { digestOfJson } from "../../objects/digest.js";
import { KeelsonError } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { idOf, refOf, subjectOf } from "../../objects/identity.js";
import { secretKind } from "../../objects/kinds.js";
import { isFields, type Fields, type KubeObject } from "../../objects/kube-object.js";
import { textOf } from "../../sources/helm/chart-layout.js";
import type { Chart } from "../../sources/helm/chart.js";
import { parseValues } from "../../sources/helm/values.js";
import type { ApplyOptions } from "../options.js";
import type { SetIdentity } from "../set-identity.js";
import { refuseOtherValues } from "./release-values.js";
import { decodeRelease, type StoredFile, type StoredRelease } from "./stored-release.js";

export interface HelmRelease {
  revision: number;
  /** The revision that the fields below are of. It is an earlier one if the last failed. */
  deployed: number;
  /** Its manifest, then its hooks. */
  objects: KubeObject[];
  hookIds: string[];
  notes?: string;
  values: Fields;
  chart: StoredRelease["chart"]["metadata"] & { defaults: Fields; files: StoredFile[] };
}

/** Undefined if there is no release of the set's name. Rejects unless it may be taken over as it is. */
export async function releaseToAdopt(
  run: Run,
  set: SetIdentity,
  chart: Chart,
  { adopt }: ApplyOptions,
): Promise<HelmRelease | undefined> {
  const listing = releaseSecretsOf(run, set);
  const secrets = (await (adopt ? listing : listing.catch(unlessOutage))) ?? [];
  const statusOf = (secret: KubeObject | undefined): string =>
    secret?.metadata.labels?.status ?? "";
  const [latest, deployed] = [
    secrets.at(-1),
    secrets.findLast((it) => statusOf(it) === "deployed"),
  ];
  if (!latest || statusOf(latest) === "uninstalled") return undefined;
  const subject = `the Helm release ${set.namespace}/${set.name}`;
  const refuse = (message: string): never => {
    throw new KeelsonError("Refused", message, { object: refOf(latest) });
  };
  if (!adopt) {
    const advice = { option: "adopt", effect: "takes it over" } as const;
    const message = `${subject} exists, so nothing was changed`;
    return refuse(describeProblem({ message, advice }, run.optionSyntax));
  }
  const status = statusOf(latest);
  // After any other failure the cluster holds a mixture of two revisions, or lacks its hooks' work.
  const isUntouched =
    status === "failed" &&
    /pre-upgrade hooks failed/.test((await readStored(run, latest)).info.description ?? "");
  if (!deployed || (deployed !== latest && !isUntouched)) {
    const way = deployed
      ? `helm rollback ${set.name} ${versionOf(deployed)}`
      : `helm uninstall ${set.name}`;
    const first =
      status === "failed"
        ? "let a helm upgrade succeed, or"
        : "wait for Helm, or if it was cut off,";
    return refuse(`${subject} is ${status}; ${first} run: ${way} -n ${set.namespace}`);
  }
  if (isUntouched) {
    const message = `the last upgrade of ${subject} failed in its first hooks, so revision ${versionOf(deployed)} is adopted`;
    run.emit({ type: "warning", message });
  }
  const release = { ...(await readRelease(run, set, deployed)), revision: versionOf(latest) };
  if (release.chart.name !== chart.name)
    refuse(
      `${subject} is of the chart ${release.chart.name}, not ${chart.name}; nothing was changed`,
    );
  if (chart.isHighest && release.chart.version !== chart.version)
    refuse(
      `${subject} is at ${release.chart.version}, and would be upgraded to ${chart.version}, so nothing was changed; say which you want with --chart-version`,
    );
  refuseOtherValues(set, release, chart);
  return release;
}

/** A folder may have been edited without a new version, and then the release's manifest is not its render. */
export async function isChartOf(
  { chart: used, values }: HelmRelease,
  chart: Chart,
  run: Run,
): Promise<boolean> {
  if (used.version !== chart.version) return false;
  const files = await chart.files(run.signal);
  const defaults = parseValues(files.get("values.yaml") ?? "", "values.yaml");
  const appVersion = parseValues(files.get("Chart.yaml") ?? "", "Chart.yaml").appVersion ?? "";
  const countOf = (names: string[]): number =>
    names.filter((name) => name.startsWith("templates/")).length;
  const isRead = (name: string): boolean => !/^(crds\/|\.|README|LICENSE)|\.(md|lock)$/.test(name);
  // Helm adds the subcharts' defaults to those that it stores, and with --reuse-values the user's.
  const holds = (own: unknown, stored: unknown, given: unknown): boolean =>
    isFields(own) && (given === undefined || isFields(given))
      ? Object.entries(own).every(([key, it]) =>
          holds(it, fieldAt(stored, key), isFields(given) ? given[key] : undefined),
        )
      : given !== undefined || digestOfJson([plainCopy(own)]) === digestOfJson([plainCopy(stored)]);
  return (
    holds(defaults, used.defaults, values) &&
    // YAML may have read the version as a number.
    (typeof appVersion === "number" ? Number(used.appVersion) : (used.appVersion ?? "")) ===
      appVersion &&
    countOf([...files.keys()]) === countOf(used.files.map(({ name }) => name)) &&
    used.files.every(
      ({ name, data }) =>
        !isRead(name) || textOf(files.get(name)) === textOf(Buffer.from(data ?? "", "base64")),
    )
  );
}

/** Helm finds its releases by this label, so `helm uninstall` can no longer delete the objects. */
export async function relabelRelease(run: Run, set: SetIdentity): Promise<void> {
  await run.map(await releaseSecretsOf(run, set), (secret) =>
    patchMetadata(run, secret, { labels: { owner: "keelson" } }),
  );
}

/** Changes with each upgrade, rollback or uninstall of the set's Helm release. */
export async function releaseVersionOf(run: Run, set: SetIdentity): Promise<string> {
  const { uid, resourceVersion } = (await releaseSecretsOf(run, set)).at(-1)?.metadata ?? {};
  return `${uid} ${resourceVersion}`;
}

/** Their metadata, oldest first. */
async function releaseSecretsOf({ client, signal }: Run, set: SetIdentity): Promise<KubeObject[]> {
  const labelSelector = `owner=helm,name=${set.name}`;
  const query = { namespace: set.namespace, labelSelector, metadataOnly: true, signal };
  return (await client.list(secretKind, query)).items.sort((a, b) => versionOf(a) - versionOf(b));
}

function versionOf({ metadata }: KubeObject): number {
  return Number(metadata.labels?.version);
}

async function readRelease(
  run: Run,
  set: SetIdentity,
  head: KubeObject,
): Promise<Omit<HelmRelease, "revision">> {
  const { manifest = "", hooks = [], config, info, chart } = await readStored(run, head);
  const budget = new InputBudget();
  const source = subjectOf(refOf(head));
  // A hook with a generated name has no object to find again.
  const hookObjects = hooks
    .filter((it) => !/^ {2}generateName:/m.test(it.manifest))
    .flatMap((it) => parseObjects(it.manifest, { source: it.path, budget }));
  // The scope of a hook's kind is not known here, so both ids count.
  const hookIds = hookObjects.flatMap((hook) =>
    [hook.metadata.namespace ?? set.namespace, undefined].map((namespace) =>
      idOf({ ...refOf(hook), namespace }),
    ),
  );
  return {
    objects: [...parseObjects(manifest, { source, budget }), ...hookObjects],
    deployed: versionOf(head),
    hookIds,
    notes: info.notes,
    values: config ?? {},
    chart: {
      ...chart.metadata,
      defaults: chart.values ?? {},
      files: [...(chart.templates ?? []), ...(chart.files ?? [])],
    },
  };
}

async function readStored({ client, signal }: Run, head: KubeObject): Promise<StoredRelease> {
  const secret = await client.get(secretKind, { ...refOf(head), signal });
  const release = decodeRelease(fieldAt<string>(secret, "data", "release") ?? "");
  if (release) return release;
  const object = refOf(secret);
  throw new KeelsonError("Refused", `${subjectOf(object)} holds no readable Helm release`, {
    object,
  });
}

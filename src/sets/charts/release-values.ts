// Refuses to adopt a Helm release with other values than its own, and shows how they differ.
import { plainCopy } from "../../apply/input/plain-data.js";
import { textsOf } from "../../masking/embedded-secrets.js";
import { secretSettingsIn, secretTestFor } from "../../masking/secret-settings.js";
import { mask } from "../../masking/text-masking.js";
import { KeelsonError } from "../../objects/errors.js";
import type { FieldPath } from "../../objects/field-path.js";
import { stringifyJson } from "../../objects/json.js";
import { isFields, type Fields, type KubeObject } from "../../objects/kube-object.js";
import { firstLines } from "../../objects/phrases.js";
import type { Chart } from "../../sources/helm/chart.js";
import type { SetIdentity } from "../set-identity.js";

interface Released {
  deployed: number;
  objects: readonly KubeObject[];
  values: Fields;
  chart: { defaults: Fields };
}

interface Difference {
  path: FieldPath;
  before: unknown;
  after: unknown;
}

const longestShown = 200;

export function refuseOtherValues(set: SetIdentity, release: Released, chart: Chart): void {
  const found = differences(release.values, chart.values, release.chart.defaults, []);
  if (found.length === 0) return;
  const isSecret = secretTestFor(release.objects, chart.sensitive);
  const lines = found.map(({ path, before, after }) => {
    const isHidden =
      [release, chart].some(({ values }) => secretSettingsIn(values, path).length > 0) ||
      textsOf([before, after]).some(isSecret);
    const show = (value: unknown): string =>
      value === undefined
        ? "not set"
        : isHidden
          ? mask
          : stringifyJson(value).slice(0, longestShown);
    return `${path.join(".")}: ${show(before)} in the release, ${show(after)} here`;
  });
  const message = [
    `the values differ from those of the Helm release ${set.namespace}/${set.name}, so nothing was changed:`,
    ...firstLines(lines, 20).map((line) => `  ${line}`),
    `Adopt it with its own values, and change them afterwards. To save them: helm get values ${set.name} -n ${set.namespace} --revision ${release.deployed} -o yaml`,
  ];
  throw new KeelsonError("Refused", message.join("\n"));
}

/** To leave a value out is the same as to give the chart's default. A null is not: it removes that. */
function differences(
  before: unknown,
  after: unknown,
  defaults: unknown,
  path: FieldPath,
): Difference[] {
  const isMap = (value: unknown): boolean => value === undefined || isFields(value);
  const at = (map: unknown, key: string): unknown =>
    isFields(map) && Object.hasOwn(map, key) ? map[key] : undefined;
  if (isMap(before) && isMap(after)) {
    return Object.keys({ ...(before as Fields), ...(after as Fields) }).flatMap((key) =>
      differences(at(before, key), at(after, key), at(defaults, key), [...path, key]),
    );
  }
  const [was, is] = [before, after].map((it) =>
    stringifyJson([plainCopy(it === undefined ? defaults : it)]),
  );
  return was === is ? [] : [{ path, before, after }];
}

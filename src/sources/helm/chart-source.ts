// The library's `chart()`.
import { checkOptions, trueOrFalse, type Choices } from "../../objects/check-options.js";
import { digestOfJson } from "../../objects/digest.js";
import { invalidInput } from "../../objects/errors.js";
import type { ObjectSource } from "../object-source.js";
import { checkedKeys, checkedValues, checkTexts } from "../source-options.js";
import type { ChartOptions } from "./chart-options.js";

const choices: Choices<ChartOptions> = {
  repo: [],
  version: [],
  valuesFiles: [],
  values: [],
  plainHTTP: trueOrFalse,
  username: [],
  password: [],
  ca: [],
  signedBy: [],
};

/**
 * Names a Helm chart: a folder, a `.tgz`, `oci://HOST/PATH`, a name in `options.repo`, or
 * `REPO/NAME` for a repository that `helm repo add` has added. Nothing is read until a set uses it.
 */
export function chart(ref: string, options: ChartOptions = {}): ObjectSource {
  checkOptions(options, choices);
  const { repo, version, username, password, ca } = options;
  checkTexts("chart", { ref }, { repo, version, username, password, ca });
  if ((username === undefined) !== (password === undefined)) {
    throw invalidInput("give both username and password, or neither");
  }
  const given = { ...options, ...checkedValues(options), signedBy: checkedKeys(options) };
  return {
    key: digestOfJson([ref, given]),
    load: async (context) => (await import("./local-chart.js")).loadChart(ref, given, context),
  };
}

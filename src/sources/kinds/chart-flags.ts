// The source `--chart`: a Helm chart and its values, with the user's own files and logins.
import { filesIn } from "../helm/given-values.js";
import type { SourceKind } from "../source.js";
import {
  registryFlags,
  valuesFlags,
  valuesOf,
  type RegistryFlags,
  type ValuesFlags,
} from "../shared-flags.js";

interface ChartFlags extends ValuesFlags, RegistryFlags {
  chart: string;
  repo?: string;
  chartVersion?: string;
}

export const chartFlags: SourceKind<ChartFlags> = {
  name: "chart",
  flags: [
    {
      syntax: "--chart <chart>",
      help: "Install a Helm chart instead: a folder, a .tgz, oci://REF, REPO/NAME, or a name in --repo",
      usage: ["--chart CHART"],
    },
    { syntax: "--repo <url>", help: "The repository that has the chart" },
    {
      syntax: "--chart-version <range>",
      help: "The chart's version, or a range (default: the highest)",
      mistakenAs: "--version",
    },
    ...valuesFlags,
    ...registryFlags,
  ],
  open(flags) {
    const { chart, repo, chartVersion: version, plainHttp: plainHTTP, signedBy } = flags;
    const given = valuesOf(flags);
    const options = { ...given, repo, version, plainHTTP, signedBy };
    return {
      paths: filesIn(given),
      async load(context) {
        return (await import("../helm/local-chart.js")).loadChart(chart, options, context);
      },
    };
  },
};

// The source `--chart`: a Helm chart and its values, with the user's own files and logins.
import { filesIn } from "../helm/given-values.js";
import type { SourceKind } from "../source.js";

interface ChartFlags {
  chart: string;
  repo?: string;
  chartVersion?: string;
  values?: string[];
  set?: string[];
  setString?: string[];
  setFile?: string[];
  plainHttp?: boolean;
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
    {
      syntax: "--values <file>",
      help: "A file of values, or - for stdin; repeatable",
      repeatable: true,
      mistakenAs: "--filename",
    },
    { syntax: "--set <key=value>", help: "A value, as in Helm; repeatable", repeatable: true },
    { syntax: "--set-string <key=value>", help: "A value that stays a string", repeatable: true },
    { syntax: "--set-file <key=file>", help: "A file's text as a value", repeatable: true },
    { syntax: "--plain-http", help: "Reach an OCI registry without TLS" },
  ],
  open({ chart, repo, chartVersion, values, set, setString, setFile, plainHttp }) {
    const given = { valuesFiles: values, set, setString, setFile };
    const options = { ...given, repo, version: chartVersion, plainHTTP: plainHttp };
    return {
      paths: filesIn(given),
      async load(context) {
        return (await import("../helm/local-chart.js")).loadChart(chart, options, context);
      },
    };
  },
};

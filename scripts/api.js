// Compares the built package's public surface with the reports in api/, or with --update rewrites
// them. It also fails on an export without TSDoc, and on a type that users meet but cannot import.
import { readFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { Extractor, ExtractorConfig } from "@microsoft/api-extractor";

const update = process.argv.includes("--update");
const drafts = resolve("node_modules/.cache/api");
const { name, exports } = JSON.parse(readFileSync("package.json", "utf8"));
const made = [];

// Kubernetes' own types are generated, and are their own report.
const { "./kubernetes": kubernetes, ...reported } = exports;
/** What a report may use without an export: those types, and the steps that compute `Checked`. */
const parts = [kubernetes.types, "dist/objects/checked.d.ts"].map((it) => readFileSync(it, "utf8"));

for (const [subpath, { types }] of Object.entries(reported)) {
  if (!types) continue;
  const report = subpath === "." ? name : basename(subpath);
  if (!extract(report, types)) process.exitCode = 1;
  made.push(report);
}
if (process.exitCode && !update) {
  console.error("If the change to the public API is meant, run `npm run api` and commit api/.");
}

function extract(report, types) {
  const error = { logLevel: "error", addToApiReportFile: false };
  const config = ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: resolve("package.json"),
    configObject: {
      projectFolder: resolve(),
      mainEntryPointFilePath: resolve(types),
      newlineKind: "lf",
      compiler: { overrideTsconfig: { extends: "./tsconfig.json", include: [], files: [types] } },
      apiReport: {
        enabled: true,
        reportFileName: report,
        reportFolder: resolve("api"),
        reportTempFolder: drafts,
      },
      messages: {
        compilerMessageReporting: { default: error },
        tsdocMessageReporting: { default: error },
        extractorMessageReporting: {
          default: error,
          "ae-missing-release-tag": { logLevel: "none" },
        },
      },
    },
  });
  return Extractor.invoke(config, { localBuild: update, messageCallback: excuse }).succeeded;
}

function excuse(message) {
  const { messageId, sourceFileColumn, text } = message;
  // A member without TSDoc is marked in the report. Only an export without it is an error.
  const isMember = messageId === "ae-undocumented" && sourceFileColumn > 1;
  if (messageId === "console-preamble" || isMember || isPart(text) || concernsEarlierExport(text)) {
    message.logLevel = "none";
  }
}

function isPart(text) {
  const [, symbol] = /The symbol "(\w+?)(_\d)?"/.exec(text) ?? [];
  const declared = new RegExp(`^(export )?(type|interface) ${symbol}\\b`, "m");
  return symbol === "kubernetes" || (symbol && parts.some((it) => declared.test(it)));
}

/** A subpath may use and link to what the root or an earlier subpath exports. */
function concernsEarlierExport(text) {
  const [, symbol] = /(?:The symbol|have an export) "(\w+)"/.exec(text) ?? [];
  const exported = new RegExp(`^export \\w+ ${symbol}\\b`, "m");
  return symbol && made.some((it) => exported.test(readFileSync(`${drafts}/${it}.api.md`, "utf8")));
}

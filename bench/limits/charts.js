// The limits on charts, their values and their repositories' indexes.
import { gunzipSync, gzipSync } from "node:zlib";
import { MiB } from "../../src/objects/size.ts";
import { unpackChart } from "../../src/sources/helm/chart-archive.ts";
import { withSubchartsUnpacked } from "../../src/sources/helm/helm-input.ts";
import { parseHelmignore } from "../../src/sources/helm/helmignore.ts";
import { entriesOf } from "../../src/sources/helm/repository-index.ts";
import { withLocalSchemas } from "../../src/sources/helm/schemas.ts";
import { parseAssignments } from "../../src/sources/helm/set-syntax.ts";
import { parseValues } from "../../src/sources/helm/values.ts";
import { pickVersion } from "../../src/sources/helm/version-range.ts";
import { aliasBomb, bomb, filesOf, packed, signal, times } from "./inputs.js";

const archive = (input, refusal) => ({
  input,
  refusal,
  read: ({ bytes }) => withSubchartsUnpacked(filesOf([["charts/a.tgz", bytes()]]), "chart", signal),
});
const index = (input, refusal) => ({ input, refusal, read: (it) => entriesOf(it.bytes(), "shop") });
const schema = (input) => ({
  input,
  refusal: /limit on nesting, or on the number of values/,
  read: ({ bytes }) => withLocalSchemas(filesOf([["values.schema.json", bytes()]]), "chart"),
});
const set = (line, refusal) => ({ refusal, read: () => parseAssignments("--set", line) });

export const chartCases = {
  "A chart that unpacks to 4 GiB": {
    input: () => bomb(4096, 0),
    read: ({ bytes }) => unpackChart(bytes(), "chart", signal),
    refusal: /64 MiB/,
  },
  "Subcharts of 65 MiB together": archive(async () => {
    const subchart = gzipSync(gunzipSync(await packed([["a", Buffer.alloc(MiB)]])));
    return packed(times(65, (i) => [`charts/${i}.tgz`, subchart]));
  }, /64 MiB/),
  "A file past 5 MiB in a chart": archive(
    () => packed([["a", Buffer.alloc(5 * MiB + 1)]]),
    /5 MiB/,
  ),
  "A chart of 10,001 files": archive(
    () => packed(times(10_001, (i) => [`${i}`, ""])),
    /10000 files/,
  ),
  "A path of 1,025 characters in a chart": archive(
    () => packed([["a".repeat(1019), ""]]),
    /1024 char/,
  ),
  "11 archives within each other": archive(async () => {
    let inner = await packed([["Chart.yaml", ""]]);
    for (let level = 1; level < 11; level++) inner = await packed([["charts/a.tgz", inner]]);
    return inner;
  }, /10 levels/),
  "A .helmignore past 16 KiB": {
    read: () => parseHelmignore("*a\n".repeat(5462), ".helmignore"),
    refusal: /16 KiB/,
  },
  "A .helmignore pattern of 8,000 stars": {
    read: () => parseHelmignore("*a".repeat(8000), ".helmignore"),
    refusal: /1024 characters/,
  },
  "A values schema of 60 MiB of empty maps": schema(() => `[${"{},".repeat(20 * MiB)}{}]`),
  "A values schema of a million levels": schema(() => "[".repeat(1e6) + "]".repeat(1e6)),
  "Values with an alias bomb": {
    read: () => parseValues(aliasBomb, "values"),
    refusal: /5 million/,
  },
  "An index with 60 MiB of one chart's versions": index(
    () => `entries:\n  shop:\n${"  - version: 1.0.0\n".repeat(3.3e6)}`,
    /2 MiB/,
  ),
  "An index with 60 MiB of indentation": index(
    () => `entries:\n${" ".repeat(60 * MiB)}shop:\n`,
    /2 MiB/,
  ),
  "An index of 8 MiB as JSON": index(() => `{"entries": [${"{},".repeat(2.8e6)}{}]}`, /8 MiB/),
  "An index with an alias bomb": index(() => `${aliasBomb}entries: {shop: *a30}`, /5 million/),
  "A range of a million characters": {
    read: () => pickVersion(["1.0.0"], "1".repeat(1e6)),
    refusal: /256 characters/,
  },
  "A --set key of 31 dots": set(`a${".a".repeat(31)}=1`, /30 dots/),
  "A --set key of 201 levels": set(`a${"[65536]".repeat(200)}=1`, /200 levels/),
  "A --set index of 65,537": set("a[65537]=1", /65536/),
};

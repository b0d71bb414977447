import { describe, expect, it } from "vitest";
import { entriesOf } from "../../src/sources/helm/repository-index.js";
import { pickVersion } from "../../src/sources/helm/version-range.js";
import { runHelm } from "../support/chart-repository.js";
import { writeChart } from "../support/charts.js";

describe("a range", () => {
  it("holds the versions that it holds in helm", async () => {
    const versions = `0.0.3 0.0.4 0.2.0 0.2.5 0.3.0-rc.1 1.0.0 1.2 1.2.0-rc.1 1.2.3-beta.2 v1.2.3
      1.2.3+b7 1.2.3-beta.10 1.2.9 1.3.0-0 1.3.0 2.0.0-alpha 2.0.0 2024.01.05`.split(/\s+/);
    const operands = "1 1.2 v1.2.3 1.x 1.2.* 0 0.2 0.2.1 0.0 0.0.3 1.2.3-beta.2 1.2.0-0".split(" ");
    const ranges = [
      ...["", "=", "!=", ">", "<", ">=", "=>", "<=", "=<", "~", "~>", "^"].flatMap((operator) =>
        operands.map((operand) => operator + operand),
      ),
      ...["*", "x", "*-0", "1.x-0", "^1-0", ">=1.2-0", ">0.0.0-0", "1.2.3+other", "2024.1.x"],
      ...[">= 1.2, < 2", ">=1.2.0-0 <2.0.0", "1.0 - 1.2", "0.2.x || >=2.0.0-0", "^1, != 1.3.0"],
    ];
    const folder = await writeChart({
      "values.yaml": JSON.stringify({ versions, ranges }),
      "templates/a.yaml": `a: |{{ range $r := .Values.ranges }}
  {{ $r }}:{{ range $.Values.versions }}{{ if semverCompare $r . }} {{ . }}{{ end }}{{ end }}{{ end }}`,
    });
    const holds = (range: string) => (version: string) => {
      try {
        return pickVersion([version], ` ${range}`) === version;
      } catch (error) {
        if (error.code === "NotFound") return false;
        throw error;
      }
    };
    const ours = ranges.map((range) => [`${range}:`, ...versions.filter(holds(range))].join(" "));
    const lines = (await runHelm(folder, "template", folder)).split("a: |")[1]!.trim().split("\n");
    expect(ours).toEqual(lines.map((line) => line.trim()));
  });

  it.each([
    [undefined, "1.10.0"],
    ["1.2", "1.2"],
    ["1.2.x", "v1.2.5"],
    ["1.2.5", "v1.2.5"],
    [">=1.0.0-0", "2.0.0-rc.1"],
  ])("%s picks %s", (range, version) => {
    expect(pickVersion(["1.2", "1.10.0", "2.0.0-rc.1", "v1.2.5", "1.9.0"], range)).toBe(version);
  });

  it("that nothing matches lists the highest versions", () => {
    const versions = Array.from({ length: 12 }, (_, minor) => `1.${minor}.0`);
    expect(() => pickVersion(versions, "2.x")).toThrow(/2\.x; it has 1\.11\.0, 1\.10.* and 2 more/);
    expect(() => pickVersion(["1.0.0-rc.1"], undefined)).toThrow(/prerelease; it has 1\.0\.0-rc/);
  });

  it.each(["latest", "1.2.3.4", ">=", "1.x ||", "1,"])("%s is refused", (range) => {
    expect(() => pickVersion(["1.0.0"], range)).toThrow(/neither a version nor a range/);
  });
});

describe("an index", () => {
  const hex = "ab".repeat(32);
  const block = `apiVersion: v1
entries:
  other:
  - description: |
      shop:
      - version: 9.9.9
    urls: [other.tgz]
    version: 9.0.0
  "shop":
  - annotations:
      version: 8.8.8
    dependencies:
    - name: db
      version: 7.7.7
    digest: ${hex}
    urls:
    - shop-1.10.tgz
    - https://mirror.example/shop-1.10.tgz
    version: "1.10"
  - version: 1.0.0
    urls:
      - >-
        shop-1.0.0.tgz
  - {version: not-one, urls: [a.tgz]}
  - version: 0.1.0
  shop-db:
  - urls: [db.tgz]
    version: 6.0.0
generated: "2025-01-01T00:00:00Z"
`;
  const expected = [
    { version: "1.10", url: "shop-1.10.tgz", digest: `sha256:${hex}` },
    { version: "1.0.0", url: "shop-1.0.0.tgz" },
  ];
  const shop = expected.map(({ url, ...rest }) => ({ ...rest, urls: [url] }));
  const entries = (text: string, name = "shop") => entriesOf(Buffer.from(text), name);

  it.each([
    ["helm's layout", block],
    ["CRLF and a byte order mark", `\uFEFF${block.replaceAll("\n", "\r\n")}`],
    ["indented lists", block.replace(/^ {2}[ -]/gm, "  $&")],
    ["comments", block.replace(/^ {2}(other|"shop"):$/gm, "# a\n$& # b\n  # c")],
    ["JSON", JSON.stringify({ entries: { shop } })],
    ["a flow list", `entries:\n  shop: ${JSON.stringify(shop)}\n`],
  ])("is read with %s", (_, text) => {
    expect(entries(text)).toEqual(expected);
  });

  it("is read if it is larger than what may be parsed", () => {
    const filler = `  - description: ${"text ".repeat(400)}\n    version: 5.0.0\n`.repeat(5000);
    const large = block.replace("  other:\n", `$&${filler}`).replace("  shop-db:", `${filler}$&`);
    expect(entries(large)).toEqual(expected);
  });

  it("lists its charts if one is missing, the similar first", () => {
    expect(() => entries(block, "db")).toThrow(/no such chart; it has shop-db, other, shop$/);
    expect(() => entries("entries: {}", "constructor")).toThrow(/no such chart; it has none/);
  });

  it("is told from another page, which is not quoted", () => {
    expect(() => entries("<html>a: b: c</html>")).toThrow(
      /^its index\.yaml is not that of a chart/,
    );
  });
});

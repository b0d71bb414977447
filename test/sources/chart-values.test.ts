import { execFileSync } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { devNull } from "node:os";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { chart } from "../../src/index.js";
import { parseJson } from "../../src/objects/json.js";
import { readValues, type GivenValues } from "../../src/sources/helm/given-values.js";
import { mergeValues, parseValues } from "../../src/sources/helm/values.js";
import { runHelm, scratchFolder } from "../support/chart-repository.js";
import { writeChart } from "../support/charts.js";

const context = { local: true as const, signal: new AbortController().signal };
const valuesOf = async (given: GivenValues) => (await readValues(given, context)).values;

async function file(content: string | Uint8Array): Promise<string> {
  const path = join(await scratchFolder(), "values.yaml");
  await writeFile(path, content);
  return path;
}

/** What a template sees. Under a key that the chart has no default for, Helm keeps a null. */
async function helmValues({
  valuesFiles = [],
  set = [],
  setString = [],
  setFile = [],
}: GivenValues) {
  const folder = await writeChart({ "templates/a.yaml": "json: {{ toJson .Values | b64enc }}" });
  const flags = Object.entries({
    values: valuesFiles,
    "set-file": setFile,
    "set-string": setString,
    set,
  }).flatMap(([flag, lines]) => lines.map((line) => `--${flag}=${line}`));
  const [, encoded] = /json: (.*)/.exec(await runHelm(folder, "template", folder, ...flags))!;
  return parseJson(Buffer.from(encoded!, "base64").toString());
}

describe("values files", () => {
  it("are read and merged as helm does", async () => {
    const first = `
words: [yes, No, on, OFF, y, ~, "yes", 2025-01-01, 1:30]
numbers: [0755, 0x1F, 1_000, 1.10, 1e3, .5, +1, 08, 0o17]
keys: {on: 1, 1.10: 2, 0x10: 3}
base: &base {a: 1, nested: {b: 2, list: [1, 2], gone: 1}}
derived: {<<: *base, a: 2}
text: >-
  folded
  text
replaced: {a: 1}
---
# only a comment
---
base: {nested: {c: 3}}`;
    const second = '{"base": {"nested": {"list": [3], "gone": null}}, "replaced": "text"}';
    const valuesFiles = await Promise.all([first, "{}", "# nothing\n", second].map(file));
    expect(await valuesOf({ valuesFiles })).toEqual(await helmValues({ valuesFiles }));
  });

  it.each([
    ["a byte order mark and CRLF", Buffer.from("\uFEFFa:\r\n  b: |\r\n    é\r\n")],
    ["UTF-16", Buffer.from("\uFEFFa:\r\n  b: |\r\n    é\r\n", "utf16le")],
  ])("may have %s", (_, content) => {
    expect(parseValues(content, "v.yaml")).toEqual({ a: { b: "é\n" } });
  });

  it.each([
    ["a: 1\nb: hunter2: x\n", /^v\.yaml:2: invalid YAML/],
    ["a: 1\n---\n- hunter2\n", /^v\.yaml:3: .* found a list/],
    ["hunter2", /^v\.yaml:1: .* found a bare value/],
    ["a: hunter2\nsops:\n  mac: ENC[AES256_GCM,data:x]\n", /^v\.yaml:1: .* encrypted with SOPS/],
  ])("are refused with a line, and unquoted: %j", (text, message) => {
    expect(() => parseValues(text, "v.yaml")).toThrow(message);
    expect(() => parseValues(text, "v.yaml")).not.toThrow(/hunter2/);
  });

  it("keep every digit of a large integer", () => {
    expect(parseValues("id: 9007199254740993", "v.yaml")).toEqual({ id: 9007199254740993n });
  });

  it("refuse an empty pipe or file, as a failed command leaves it", async () => {
    const pipe = join(await scratchFolder(), "pipe");
    execFileSync("mkfifo", [pipe]);
    await Promise.all([
      expect(valuesOf({ valuesFiles: [pipe] })).rejects.toThrow(/nothing came through the pipe/),
      writeFile(pipe, "\n"),
    ]);
    const empty = await file("");
    await expect(valuesOf({ valuesFiles: [empty] })).rejects.toThrow(/is empty.*write {}/);
    await expect(valuesOf({ setFile: [`a=${empty}`] })).rejects.toThrow(/is empty.*--set-string/);
    expect(await valuesOf({ valuesFiles: [devNull, await file("# none\n")] })).toEqual({});
  });

  it("keep prototype keys as data, and change no layer", async () => {
    const layer = parseValues("__proto__: {a: 1}\nconstructor: {prototype: {b: 1}}", "v.yaml");
    const before = JSON.stringify(layer);
    const values = mergeValues(layer, parseValues("__proto__: {c: 1}", "v.yaml"));
    expect(JSON.stringify(await valuesOf({ values, set: ["__proto__.d=1,toString.e=1"] }))).toBe(
      '{"__proto__":{"a":1,"c":1,"d":1},"constructor":{"prototype":{"b":1}},"toString":{"e":1}}',
    );
    expect(JSON.stringify(layer)).toBe(before);
    expect(Object.keys(Object.prototype)).toEqual([]);
  });
});

describe("--set", () => {
  it("gives what helm gives", async () => {
    const text = await file("line 1\r\nline 2\n");
    const given = {
      valuesFiles: [await file("list: [{a: 1, b: 2}, x, y2]\nmap: {a: 1, b: 2}\n")],
      set: [
        "t.a=true,t.b=FALSE,t.c=Null,t.d=0,t.e=007,t.f=-07,t.g=+5,t.h=1.5,t.i=1e3,t.j=yes,t.k=-0",
        "big.a=9223372036854775807,big.b=9223372036854775808,big.c=1_000,big.d=0x10",
        String.raw`e.kubernetes\.io/role=a\,b,e.x\=y=a=b,e.\[0]=\{x},e.slash=a\\b\n`,
        "empty.a=,empty.b={},empty.c=",
        "l.a={1,true,null,x y,a\\,b,a\\}},l.b={a}l.c=a{b}",
        "i.a[2]=x,i.b[1][1]=y,i.c[0].d[1].e=1,i.f[0]={a,b},i.g[+1]=1,i.g[00]=2,",
        "list[0].a=9,list[1].k=v,list[4]=z,map.a=null",
        "s. spaced = a b ,s.é=😀,s.line=a\nb,s.a]=1",
        "order.a=1,order.b=1,order.c=1",
      ],
      setString: ["order.b=2,order.c=2,str.a=true,str.b={1,null}"],
      setFile: [`order.c=${text},files={${text},${text}}`],
    };
    expect(await valuesOf(given)).toEqual(await helmValues(given));
  });

  it.each([
    ["password=a,hunter2", /^--set password: expected KEY=VALUE; write \\, for a comma/],
    ["hunter2", /^--set: expected KEY=VALUE/],
    ["a={hunter2", /no closing }/],
    ["a[x]=hunter2", /expected an index/],
    ["a[0]b=hunter2", /expected KEY=VALUE/],
    ["a[-1]=hunter2", /from 0 to 65536/],
    ["a[65537]=hunter2", /from 0 to 65536/],
    ["a=hunter2,a.b=1", /not a map/],
    ["a.b=hunter2,a[0]=1", /not a list/],
    [`${"a.".repeat(31)}a=hunter2`, /more than 30 dots/],
  ])("refuses %s, as helm does, without quoting a value", async (line, message) => {
    const error = await valuesOf({ set: [line] }).catch((it) => it);
    expect(error).toMatchObject({ code: "InvalidInput", message: expect.stringMatching(message) });
    expect(error.message).not.toContain("hunter2");
    await expect(helmValues({ set: [line] })).rejects.toThrow(/failed parsing --set/);
  });

  it.each(["=x", "a..b=x", "a=x\\"])("refuses %s, of which helm drops a part", async (line) => {
    await expect(valuesOf({ set: [line] })).rejects.toMatchObject({ code: "InvalidInput" });
  });

  it("marks the integers that it leaves, and not those of a file", async () => {
    const given = { values: { f: 1 }, set: ["b={x,2},a=0,a=1,c=3,d=x"], setString: ["c=4"] };
    expect((await readValues(given, context)).integers).toEqual([["a"], ["b", 1]]);
  });
});

describe("chart()", () => {
  const circular = { self: {} };
  circular.self = circular;

  it.each([
    [{ valueFiles: [] }, /no option valueFiles/],
    [{ valuesFiles: "values.yaml" }, /list of paths/],
    [{ values: "a: 1" }, /must be an object/],
    [{ values: { a: { b: NaN } } }, /values\.a\.b is not JSON/],
    [{ values: Promise.resolve({}) }, /values is not JSON/],
    [{ values: circular }, /circular/],
    [{ version: 6 }, /version of a chart must be a string/],
    [{ version: "" }, /not empty/],
    [{ username: "me" }, /both username and password/],
    [{ plainHTTP: "false" }, /must be true or false/],
  ])("refuses the options %o", (options, message) => {
    expect(() => chart("shop", options)).toThrow(message);
  });

  it("puts values over files, as they were at the call", async () => {
    const values = { a: { c: 3 }, unset: undefined };
    const valuesFiles = [await file("a: {b: 1, c: 2}\nunset: kept")];
    const source = chart(await writeChart({}), { values, valuesFiles });
    values.a.c = 4;
    expect((await source.load(context)).chart.values).toEqual({ a: { b: 1, c: 3 }, unset: "kept" });
  });
});

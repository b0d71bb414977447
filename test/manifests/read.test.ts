import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { afterAll, afterEach, describe, expect, it, vi } from "vitest";
import { readDataFile } from "../../src/manifests/data-file.js";
import { readManifests } from "../../src/sources/read-manifests.js";
import { originOf } from "../../src/objects/origin.js";

const root = mkdtempSync(join(tmpdir(), "keelson-read-"));
afterAll(() => rmSync(root, { recursive: true }));
afterEach(() => vi.restoreAllMocks());

const object = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\n`;
const names = (objects) => objects.map(({ metadata }) => metadata.name).join(" ");
const feed = (stream) => vi.spyOn(process, "stdin", "get").mockReturnValue(stream);

function folderOf(files) {
  const folder = mkdtempSync(join(root, "case-"));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

describe("readManifests", () => {
  const tree = folderOf({
    "b.yml": object("b"),
    "Z.json": object("z"),
    ".hidden.yaml": object("hidden"),
    "a.yaml": object("a"),
    "a/deep.yaml": object("deep"),
    "notes.txt": object("notes"),
    "upper.YAML": object("upper"),
  });

  it("reads a folder's manifests in kubectl's order", async () => {
    expect(names(await readManifests(tree))).toBe("hidden z a b upper");
    expect(names(await readManifests(tree, { recursive: true }))).toBe("hidden z deep a b upper");
  });

  it("reads named files whatever their extension, and standard input, in the order given", async () => {
    feed(Readable.from([Buffer.from(object("piped"))]));
    const objects = await readManifests([join(tree, "notes.txt"), "-", join(tree, "a")]);
    expect(objects.map(originOf)).toEqual([
      `${tree}/notes.txt:1`,
      "standard input:1",
      `${tree}/a/deep.yaml:1`,
    ]);
  });

  it("warns of manifests in a folder that only -R would read", async () => {
    const onWarning = vi.fn();
    const folder = folderOf({
      "a.yaml": object("a"),
      "more/b.yaml": object("b"),
      "notes/c.md": "",
    });
    expect(names(await readManifests(folder, { onWarning }))).toBe("a");
    expect(onWarning.mock.calls).toEqual([[expect.stringContaining("more: the folder holds")]]);
  });

  it.each([
    [{ "README.md": "" }, "is it the wrong path?"],
    [{ "sub/a.yaml": object("a") }, "is -R missing?"],
    [{ "a.yaml": "# gone" }, "holds no objects"],
  ])("refuses a folder that yields nothing (%#)", async (files, message) => {
    await expect(readManifests(folderOf(files))).rejects.toThrow(message);
  });

  it("follows links to files and folders, and reads no file twice", async () => {
    const folder = folderOf({});
    symlinkSync(join(tree, "a.yaml"), join(folder, "link.yaml"));
    symlinkSync(folder, join(folder, "loop"));
    symlinkSync(join(tree, "a"), join(folder, "more"));
    symlinkSync(join(tree, "a/deep.yaml"), join(folder, "twin.yaml"));
    expect(names(await readManifests(folder, { recursive: true }))).toBe("a deep");
  });

  it("reads a mounted ConfigMap once, also while it is being updated", async () => {
    const folder = folderOf({ "..1/a.yaml": object("old"), "..2/a.yaml": object("new") });
    symlinkSync("..2", join(folder, "..data"));
    symlinkSync("..data/a.yaml", join(folder, "a.yaml"));
    const onWarning = vi.fn();
    for (const recursive of [false, true]) {
      expect(names(await readManifests(folder, { recursive, onWarning }))).toBe("new");
    }
    expect(onWarning).not.toHaveBeenCalled();
  });

  it.each([
    ["gone", "no such file"],
    ["..", "a folder above the input"],
  ])("refuses a link to the folder %s", async (target, reason) => {
    const folder = folderOf({ "a.yaml": object("a") });
    symlinkSync(target, join(folder, "link"));
    await expect(readManifests(folder, { recursive: true })).rejects.toThrow(reason);
  });

  it.each([
    ["gone.yaml", "no such file"],
    ["link.yaml", "too many symbolic links"],
    [".", "it is not a regular file"],
  ])("refuses a folder with a manifest that links to %s", async (target, reason) => {
    const folder = folderOf({ "a.yaml": object("a") });
    symlinkSync(target, join(folder, "link.yaml"));
    await expect(readManifests(folder)).rejects.toThrow(
      `cannot read ${folder}/link.yaml: ${reason}`,
    );
  });

  it.each([
    [[tree, join(tree, "gone.yaml")], "gone.yaml: no such file or directory"],
    [["https://127.0.0.1/app.yaml"], "cannot read a URL"],
    [["-", "-"], "only once"],
    [[folderOf({ "kustomization.yaml": "resources: [a.yaml]" })], "build its folder with -k"],
  ])("refuses what it cannot read (%#)", async (paths, message) => {
    await expect(readManifests(paths)).rejects.toMatchObject({
      code: "InvalidInput",
      message: expect.stringContaining(message),
    });
  });

  it("stops in the middle of a long file when the signal fires", async () => {
    const controller = new AbortController();
    // The repeated key is heard while the first document is parsed.
    const text = `${object("a")}data: {k: a, k: b}\n${`---\n${object("b")}`.repeat(50_000)}`;
    const reading = readManifests(folderOf({ "long.yaml": text }), {
      signal: controller.signal,
      onWarning: () => setImmediate(() => controller.abort()),
    });
    await expect(reading).rejects.toMatchObject({ code: "Aborted" });
  });

  it("stops waiting for standard input when the signal fires", async () => {
    const controller = new AbortController();
    feed(new PassThrough());
    const reading = readManifests("-", { signal: controller.signal });
    controller.abort();
    await expect(reading).rejects.toMatchObject({ code: "Aborted" });
  });
});

describe("readDataFile", () => {
  const file = (text) => join(folderOf({ "data.yaml": text }), "data.yaml");

  it("reads scalars as kubectl does, or as they are written", async () => {
    const path = file("---\neu: &eu {version: 1.10, country: no}\nus: {<<: *eu}\n");
    expect((await readDataFile(path)).us).toEqual({ version: 1.1, country: false });
    expect((await readDataFile(path, { scalars: "text" })).us).toEqual({
      version: "1.10",
      country: "no",
    });
    expect(await readDataFile(file('{"v": 1.10}'), { scalars: "text" })).toEqual({ v: "1.10" });
  });

  it("gives null for an empty file, and refuses a second document", async () => {
    expect(await readDataFile(file("# nothing\n"))).toBe(null);
    await expect(readDataFile(file("- a\n---\n- b\n"))).rejects.toThrow(
      "data.yaml:3: the file must hold only one document",
    );
  });
});

import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { Header, Pax } from "tar";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { SharedTasks } from "../../src/async/shared-tasks.js";
import { KeelsonError } from "../../src/objects/errors.js";
import { credentialsFor } from "../../src/oci/docker-config.js";
import { nextUrl } from "../../src/oci/download.js";
import { fetchMilliseconds } from "../../src/oci/limits.js";
import { layersOf } from "../../src/oci/manifest.js";
import { locationOf, parseReference, withDigest } from "../../src/oci/reference.js";
import { parseChallenges } from "../../src/oci/challenges.js";
import { unpack } from "../../src/oci/unpack.js";
import { textsOf } from "./front.js";

const digest = `sha256:${"a".repeat(64)}`;
const seeded = { seed: 5, numRuns: 2000 };
const textOf = (...pieces: string[]) =>
  fc.string({ unit: fc.constantFrom(...pieces), maxLength: 8 });

describe("a reference", () => {
  it.each([
    ["Reg.example/a/b__c--d:V1.2", { host: "reg.example", repository: "a/b__c--d", tag: "V1.2" }],
    ["oci://localhost/shop", { host: "localhost", repository: "shop", tag: "latest" }],
    [`[::1]:5000/shop:1@${digest}`, { host: "[::1]:5000", repository: "shop", tag: "1", digest }],
  ])("%s is read", (text, parts) => expect(parseReference(text)).toEqual(parts));

  it.each([
    ...["", "shop:1", "team/shop", "r.example", "r.example:99999/a", "https://r.example/a"],
    ...[
      "me:hunter2@r.example/a",
      "r.example/A",
      "r.example/../a",
      "r.example/a:",
      "r.example/a:1\n",
    ],
    ...["r.example/a?b", "r.example/a@sha256:abc", `r.example/${"a".repeat(250)}`],
  ])("%j is refused", (text) => {
    expect(() => parseReference(text)).toThrow(/^not a valid OCI reference(?!.*hunter2)/);
  });

  it("is pinned, again too", () => {
    const other = `sha256:${"b".repeat(64)}`;
    expect(withDigest(withDigest("r.example/a:1", other), digest)).toBe(`r.example/a:1@${digest}`);
    expect(() => withDigest("r.example/a:1", "latest")).toThrow("digest");
  });

  it("to the Docker Hub leads to its API", () => {
    const location = { host: "registry-1.docker.io", repository: "library/shop" };
    expect(locationOf(parseReference("docker.io/shop"))).toEqual(location);
  });

  it("is refused, or stays text in a URL", () => {
    const tail = textOf(..."aabb11/.:_-?#%\\ \nA", "..", `@${digest}`);
    let accepted = 0;
    const property = fc.property(textOf(..."ab.:1@"), tail, (host, rest) => {
      let parts;
      try {
        parts = parseReference(`r.example${host}/${rest}`);
      } catch (error) {
        return void expect(error).toBeInstanceOf(KeelsonError);
      }
      accepted++;
      const path = `/v2/${parts.repository}/manifests/${parts.digest ?? parts.tag}`;
      const url = new URL(`https://${parts.host}${path}`);
      expect([url.host, url.pathname]).toEqual([`r.example${host}`, path]);
    });
    fc.assert(property, seeded);
    expect(accepted).toBeGreaterThan(20);
  });
});

describe("a challenge", () => {
  it("is read back as it was written", () => {
    const parameters = fc.dictionary(fc.constantFrom("realm", "scope"), textOf(...'a ,="\\'));
    const challenge = fc.record({ scheme: fc.constantFrom("basic", "bearer"), parameters });
    const property = fc.property(fc.array(challenge), fc.constantFrom(",", " , "), (all, comma) => {
      const written = all.map(({ scheme, parameters }) => {
        const pairs = Object.entries(parameters).map(([k, v]) => `${k}=${JSON.stringify(v)}`);
        return `${scheme.toUpperCase()} ${pairs.join(comma)}`;
      });
      expect(parseChallenges(written.join(comma))).toEqual(
        all.map((it) => ({ ...it, parameters: new Map(Object.entries(it.parameters)) })),
      );
    });
    fc.assert(property, { ...seeded, numRuns: 300 });
  });

  it("may have bare values, and yields none from an open quote", () => {
    const [{ parameters }] = parseChallenges('Bearer Realm=https://a/t?b=c, scope="open');
    expect([...parameters]).toEqual([["realm", "https://a/t?b=c"]]);
  });

  it("yields only what the header holds, whatever that is", () => {
    const property = fc.property(textOf(...' ,="\\\t', "bearer", "realm"), (header) =>
      parseChallenges(header).every(({ scheme }) => scheme !== "" && header.includes(scheme)),
    );
    fc.assert(property, seeded);
  });
});

it.each(["http://r.example/a", "file:///a", "https://me:pw@r.example/", "https://["])(
  "a registry with TLS cannot send us on to %s",
  (location) => expect(() => nextUrl(new URL("https://r.example"), location)).toThrow("points to"),
);

describe("a docker config", () => {
  const credential = (config: unknown, ref: string) =>
    credentialsFor(`\uFEFF${JSON.stringify(config)}\r\n`, parseReference(ref));
  const keys = [
    "*.example",
    "r.example",
    "r.example/team",
    "https://index.docker.io/v1/",
    "a.b.*",
    "*-docker.pkg.dev",
    "e*-*u.test",
  ];
  const entries = Object.fromEntries(keys.map((key) => [key, { auth: btoa(`me:${key}`) }]));

  it.each([
    ["r.example/teams/a", "r.example", "*.example"],
    ["r.example/team/a", "r.example/team", "r.example", "*.example"],
    ["s.example/a", "*.example"],
    ["docker.io/a", "https://index.docker.io/v1/"],
    ["eu-docker.pkg.dev/a", "*-docker.pkg.dev"],
    ["eu-npm.pkg.dev/a", undefined],
    ["a.eu-docker.pkg.dev/a", undefined],
    ["east-eu.test/a", "e*-*u.test"],
    ["eu.test/a", undefined],
    ["r.example:5000/a", undefined],
    ["a.b:5000/a", undefined],
    ["r.example.test/a", undefined],
  ])("gives %s its entries in order, in both formats", (ref, ...matching) => {
    const expected = matching.filter(Boolean).map((key) => `Basic ${btoa(`me:${key}`)}`);
    expect([credential({ auths: entries }, ref), credential(entries, ref)]).toEqual([
      expected,
      expected,
    ]);
  });

  it("passes over an entry without a password, and gives no credential twice", () => {
    const auth = btoa("me:pw");
    const auths = { "r.example/a": {}, "r.example": { auth }, "https://r.example": { auth } };
    expect(credential({ auths }, "r.example/a")).toEqual([`Basic ${auth}`]);
  });

  it("is refused unquoted if it is malformed, or leaves the password to a helper", () => {
    expect(() => credential("hunter2", "r.example/a")).toThrow(/^(?!.*hunter2).*not a JSON object/);
    expect(() => credential({ auths: { "r.example": {} } }, "r.example/a")).toThrow("no user name");
  });
});

it.each([
  [{ manifests: [] }, "index"],
  [{ layers: [{ digest: "sha256:../a", size: 1 }] }, "valid digest"],
  [{ layers: [{ digest, size: -1 }] }, "valid digest and size"],
  [{ layers: Array(2).fill({ digest, size: 40 * 2 ** 20 }) }, "64 MiB"],
  [{ layers: Array(1001).fill(null) }, "1000 layers"],
])("manifest %# is refused before any layer is fetched", (manifest, message) => {
  expect(() => layersOf(JSON.stringify(manifest))).toThrow(message);
});

describe("a layer", () => {
  const unpacked = async (title: string | undefined, ...contents: Buffer[]) => {
    const layers = contents.map((_, size) => ({ digest, size, title }));
    return textsOf({ entries: await unpack(layers, async ({ size }) => contents[size]) });
  };
  const entry = (path: string, linkpath?: string, type: Header["type"] = "SymbolicLink") => {
    const blocks = Buffer.alloc(linkpath ? 512 : 1024, 0);
    new Header({
      path,
      linkpath,
      size: linkpath ? 0 : 1,
      type: linkpath ? type : "File",
    }).encode(blocks);
    blocks.write("x", 512);
    return blocks;
  };
  const tarOf = (...entries: Buffer[]) => Buffer.concat([...entries, Buffer.alloc(1024)]);
  const named = (path: string) => Buffer.concat([new Pax({ path }).encode(), entry("x")]);
  const tar = Buffer.concat([
    entry("./b.yaml"),
    entry("l.txt", "b.yaml"),
    entry("a.yaml"),
    Buffer.alloc(1024),
  ]);

  it.each([
    [undefined, "layer-1.yaml"],
    ["shop-1.2", "shop-1.2.yaml"],
    ["all.YML.gz", "all.YML.gz.yaml"],
    ["readme.yaml", "readme.yaml"],
    ["/tmp/../out//a.yaml", "tmp/out/a.yaml"],
    [".build/.a.yaml", "_.build/_.a.yaml"],
    ["raw-manifest", "raw-manifest.yaml"],
    ["a\u001b\n.json", "a??.json"],
  ])("titled %j is a manifest, gzipped or not", async (title, name) => {
    expect(await unpacked(title, Buffer.from("x"))).toEqual([[name, "x"]]);
    expect(await unpacked(title, gzipSync("x"))).toEqual([[name, "x"]]);
  });

  const binary = Buffer.from("504b0304ff00", "hex");
  const beside = async (layer: object, content: string | Buffer) => {
    const layers = [
      { digest, size: 0 },
      { digest, size: 1, ...layer },
    ];
    const entries = await unpack(layers, async ({ size }) => Buffer.from(size ? content : "x"));
    return [...entries.keys()][1].endsWith(".yaml") ? "input" : "attached";
  };

  it.each([
    [{ title: "README.md" }, "# Shop", "attached"],
    [{ title: "docs/LICENSE" }, "Terms", "attached"],
    [{ title: "notes.txt.gz" }, "Notes", "attached"],
    [{ mediaType: "text/markdown; charset=utf-8" }, "# Shop", "attached"],
    [{ title: "logo.PNG" }, binary, "attached"],
    [{ mediaType: "image/png" }, binary, "attached"],
    [{ title: "README" }, "kind: Shop", "attached"],
    [{ title: "app.yaml.bak" }, Buffer.from("\uFEFFkind: Shop", "utf16le"), "attached"],
    [{ title: "shop.example", mediaType: "application/x-yaml" }, "kind: Shop", "input"],
    [{ title: "app.yaml", mediaType: "text/markdown" }, "kind: Shop", "input"],
    // These fail to parse, or count as empty. Skipped, they would let their objects be pruned.
    [{ title: "more.zip" }, binary, "input"],
    [{ title: "secrets.yaml.enc" }, "U2FsdGVk", "input"],
    [{ title: "raw-manifest" }, "Error: no such chart", "input"],
    [{ title: "raw-manifest" }, "", "input"],
  ])("%# with %j is skipped only if that is safe", async (layer, content, expected) => {
    expect(await beside(layer, content)).toBe(expected);
  });

  it("that is renamed to be read keeps its title, for a kustomization beside it", async () => {
    expect(await unpacked(".in/config", tarOf(entry("k.yaml")), Buffer.from("y"))).toEqual([
      [".in/config", { link: "../_.in/config.yaml" }],
      ["_.in/config.yaml", "y"],
      ["k.yaml", "x"],
    ]);
  });

  it("that is a tar gives its files and links, by the paths that tar would give them", async () => {
    const odd = tarOf(
      ...["/abs/a", "./d//e/../b", ".env"].map((path) => entry(path)),
      entry("hard", "./d/b", "Link"),
      entry("lost", "none", "Link"),
      entry("out", "../more"),
      entry("twice", "first"),
      entry("twice"),
    );
    expect(await unpacked("t", odd)).toEqual([
      [".env", "x"],
      ["abs/a", "x"],
      ["d/b", "x"],
      ["hard", "x"],
      ["lost", { problem: "is a hard link to what the artifact lacks" }],
      ["out", { link: "../more" }],
      ["twice", "x"],
    ]);
  });

  it("that is a tar leaves out a link to an empty folder", async () => {
    const folder = Buffer.alloc(512);
    new Header({ path: "empty/", type: "Directory", size: 0 }).encode(folder);
    expect(await unpacked("t", tarOf(folder, entry("l", "empty"), entry("a")))).toEqual([
      ["a", "x"],
    ]);
  });

  it("that overlaps an earlier one moves into a folder of its own", async () => {
    const layers = [tarOf(entry("a.yaml"), entry("layer-2")), tar, tarOf(entry("a.yaml/c"))];
    expect((await unpacked("t", ...layers)).map(([path]) => path)).toEqual([
      ...["a.yaml", "layer-2", "layer-2-2/a.yaml", "layer-2-2/b.yaml", "layer-2-2/l.txt"],
      "layer-3/a.yaml/c",
    ]);
  });

  it("that is a chart starts at its Chart.yaml, without the provenance", async () => {
    const types = ["content.v1.tar+gzip", "provenance.v1.prov"];
    const layers = types.map((it) => ({
      digest,
      size: 0,
      mediaType: `application/vnd.cncf.helm.chart.${it}`,
    }));
    const entries = await unpack(layers, async () =>
      tarOf(entry("shop/Chart.yaml"), entry("shop/a/b")),
    );
    expect([...entries.keys()]).toEqual(["Chart.yaml", "a/b"]);
  });

  it("is refused past the limit of entries, which counts folders, or of size, which counts hard links", async () => {
    const deep = Array.from({ length: 120 }, (_, at) => named(`${at}${"/a".repeat(500)}`));
    await expect(unpacked("t", tarOf(...deep))).rejects.toThrow("50000 files and folders");
    const large = Buffer.alloc(512 + 2 ** 20);
    new Header({ path: "large", type: "File", size: 2 ** 20 }).encode(large);
    const copies = Array.from({ length: 64 }, (_, at) => entry(`${at}`, "large", "Link"));
    await expect(unpacked("t", tarOf(large, ...copies))).rejects.toThrow("64 MiB");
    await expect(unpacked("t")).rejects.toThrow("holds no files");
  });

  it.each([
    ["has a path above its root", entry("a/../../b.yaml"), "leads out of the artifact"],
    ["has a file below a link", entry("l.txt/c.yaml"), "l.txt is in the way of a folder"],
    ["has an endless path", named("a/".repeat(600) + "b"), "more than 1024 characters"],
    ["deletes a file", entry("deploy/.wh.b.yaml"), "layers are not stacked"],
    ["hides a folder", entry("deploy/.wh..wh..opq"), "layers are not stacked"],
    ["has zstd's mark", Buffer.from("28b52ffd", "hex"), "compressed with zstd"],
  ])("that %s is refused", async (_, start, message) => {
    await expect(unpacked("t", tar, Buffer.concat([start, tar]))).rejects.toThrow(message);
  });

  it("that was cut short or damaged before it was pushed is refused", async () => {
    const cut = [300, 512, 600, 1024, 1536, 2560].map((end) => tar.subarray(0, end));
    const flipped = Buffer.from(tar).fill("z", 1536, 1537);
    for (const content of [...cut, flipped, gzipSync(tar).subarray(0, 40)]) {
      await expect(unpacked("t", content)).rejects.toThrow("damaged");
    }
    await expect(unpacked("t", gzipSync(gzipSync(tar)))).rejects.toThrow("compressed twice");
  });

  it("shares the limit with the other layers", async () => {
    const half = Buffer.concat(Array(33).fill(gzipSync(Buffer.alloc(2 ** 20))));
    await expect(unpacked("t", half, half)).rejects.toThrow("64 MiB");
  });
});

it("a fetch is ended by its deadline, or when its last caller leaves", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const signals: AbortSignal[] = [];
  const work = (signal: AbortSignal) =>
    new Promise(
      (_, reject) => signals.push(signal) && (signal.onabort = () => reject(signal.reason)),
    );
  const fetches = new SharedTasks(fetchMilliseconds);
  const caller = new AbortController();
  const [slow, left] = [fetches.join([], work, "a"), fetches.join([caller.signal], work, "b")];
  caller.abort();
  await expect(left).rejects.toMatchObject({ code: "Aborted" });
  expect(signals.map(({ aborted }) => aborted)).toEqual([false, true]);
  vi.advanceTimersByTime(300_000);
  await expect(slow).rejects.toMatchObject({ code: "Timeout" });
});

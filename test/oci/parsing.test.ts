import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { Header } from "tar";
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
    return textsOf({ files: await unpack(layers, async ({ size }) => contents[size]) });
  };
  const entry = (path: string, linkpath?: string) => {
    const blocks = Buffer.alloc(linkpath ? 512 : 1024, 0);
    new Header({
      path,
      linkpath,
      size: linkpath ? 0 : 1,
      type: linkpath ? "SymbolicLink" : "File",
    }).encode(blocks);
    blocks.write("x", 512);
    return blocks;
  };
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
    const files = await unpack(layers, async ({ size }) => Buffer.from(size ? content : "x"));
    return files.length === 1 ? "dropped" : (files[1].skip ?? "input");
  };

  it.each([
    [{ title: "README.md" }, "# Shop", "dropped"],
    [{ title: "docs/LICENSE" }, "Terms", "dropped"],
    [{ title: "notes.txt.gz" }, "Notes", "dropped"],
    [{ mediaType: "text/markdown; charset=utf-8" }, "# Shop", "dropped"],
    [{ title: "logo.PNG" }, binary, "dropped"],
    [{ mediaType: "image/png" }, binary, "dropped"],
    [{ title: "README" }, "kind: Shop", "extension"],
    [{ title: "app.yaml.bak" }, Buffer.from("\uFEFFkind: Shop", "utf16le"), "extension"],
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

  it("that is a tar gives its regular files", async () => {
    expect(await unpacked("t", tar)).toEqual([
      ["a.yaml", "x"],
      ["b.yaml", "x"],
    ]);
  });

  it("gives the files of a linked folder once, whatever the case of their extension", async () => {
    const linked = [entry("d/sub/c.YAML"), entry("d/same", "sub/"), Buffer.alloc(1024)];
    expect(await unpacked("t", Buffer.concat(linked))).toEqual([["d/sub/c.YAML", "x"]]);
  });

  it.each([
    ["links a manifest", entry("l.yaml", "b.yaml"), "l.yaml is a link"],
    ["links a folder outside it", entry("more", "../more"), "more is a link"],
    ["links a hidden folder", Buffer.concat([entry(".h/c.yaml"), entry("h", ".h")]), "h is a link"],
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

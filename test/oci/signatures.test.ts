import { generateKeyPairSync } from "node:crypto";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { ArtifactStore } from "../../src/oci/artifact-store.js";
import { digestOf } from "../../src/oci/digest.js";
import { parsePublicKeys } from "../../src/oci/public-keys.js";
import { attest, formats, keyPair, sign, type KeyPair } from "../support/cosign.js";
import { startRegistry, type Registry } from "../support/registry.js";
import { plain, startFront, textsOf } from "./front.js";

let registry: Registry, ours: KeyPair, theirs: KeyPair;
beforeAll(async () => {
  [registry, ours, theirs] = await Promise.all([startRegistry(), keyPair(), keyPair()]);
});
afterAll(() => registry?.stop());

const trusting = (...pairs: KeyPair[]) => ({
  ...plain,
  keys: pairs.flatMap(({ publicKey }) => parsePublicKeys(publicKey, "cosign.pub")),
});
const pull = (ref: string, ...pairs: KeyPair[]) =>
  new ArtifactStore().pull(ref, trusting(...pairs));
const refusal = (text: string) => ({
  code: "InvalidInput",
  message: expect.stringContaining(text),
});

let repositories = 0;
async function artifact(name = `shop${repositories++}`, file = name) {
  const digest = await registry.push(`${name}:1`, { file });
  const ref = `${registry.host}/${name}@${digest}`;
  return { name, digest, ref, tag: digest.replace(":", "-") };
}

const at = (name: string, path: string) => `http://${registry.host}/v2/${name}/${path}`;
const read = async (name: string, path: string) => (await fetch(at(name, path))).json();
/** Writes what cosign would not. Resolves with a descriptor. */
async function store(name: string, value, tag?: string) {
  const body = JSON.stringify(value);
  const digest = digestOf(body);
  const { ok } = await (value.schemaVersion
    ? fetch(at(name, `manifests/${tag ?? digest}`), {
        method: "PUT",
        body,
        headers: { "content-type": value.mediaType },
      })
    : fetch(at(name, `blobs/uploads/?digest=${digest}`), { method: "POST", body }));
  expect(ok).toBe(true);
  return { digest, size: body.length };
}

describe.each(formats)("a signature in the %s format", (format) => {
  const suffix = format === "legacy" ? ".sig" : "";
  let signed: Awaited<ReturnType<typeof artifact>>;
  beforeAll(async () => sign((signed = await artifact()).ref, ours, { format }));

  it("is accepted from any one of the keys, among those of others", async () => {
    const { name, ref, digest } = await artifact();
    const [store, tagged] = [new ArtifactStore(), `${registry.host}/${name}:1`];
    await expect(store.pull(tagged, trusting(ours))).rejects.toMatchObject(
      refusal(`has no signature; sign it with: cosign sign --key cosign.key ${ref}`),
    );
    await sign(ref, theirs, { format });
    await expect(store.resolve(ref, trusting(ours))).rejects.toMatchObject(
      refusal("by none of the given keys"),
    );
    expect(await store.resolve(tagged, trusting(ours, theirs))).toBe(digest);
    await sign(ref, ours, { format });
    for (const key of [ours, theirs]) {
      expect(textsOf(await pull(tagged, key))).toEqual([["objects.yaml", name]]);
    }
  });

  it("is refused on another artifact", async () => {
    const { name, ref, tag } = await artifact(signed.name, "another");
    await store(name, await read(name, `manifests/${signed.tag}${suffix}`), tag + suffix);
    await expect(pull(ref, ours)).rejects.toMatchObject(refusal("made for another artifact"));
  });

  it("is refused if its payload is changed to name another artifact", async () => {
    const { name, ref, tag, digest } = await artifact(signed.name, "forged");
    const swap = (text: string) => text.replaceAll(signed.digest.slice(7), digest.slice(7));
    const top = await read(name, `manifests/${signed.tag}${suffix}`);
    const manifest = suffix ? top : await read(name, `manifests/${top.manifests[0].digest}`);
    const blob = JSON.parse(
      swap(JSON.stringify(await read(name, `blobs/${manifest.layers[0].digest}`))),
    );
    if (!suffix) blob.dsseEnvelope.payload = btoa(swap(atob(blob.dsseEnvelope.payload)));
    Object.assign(manifest.layers[0], await store(name, blob));
    if (!suffix) Object.assign(top.manifests[0], await store(name, manifest));
    await store(name, top, tag + suffix);
    const message = suffix ? "by none of the given keys" : "changed after signing";
    await expect(pull(ref, ours)).rejects.toMatchObject(refusal(message));
  });

  it("is refused if the registry serves other bytes for it", async () => {
    const { host } = await startFront(registry, ({ isBlob, forward }) =>
      isBlob ? forward((body) => body.reverse()) : forward(),
    );
    await expect(pull(signed.ref.replace(registry.host, host), ours)).rejects.toMatchObject(
      refusal("is damaged"),
    );
  });

  it("is not replaced by an attestation", async () => {
    const { ref } = await artifact();
    await attest(ref, ours, { format });
    const message = suffix ? "has no signature" : "has an attestation by a given key";
    await expect(pull(ref, ours)).rejects.toMatchObject(refusal(message));
  });

  it.each(["manifests/sha256-", "blobs/"])(
    "is not called missing while %s… fails",
    async (path) => {
      const { host } = await startFront(registry, ({ url, response, forward }) =>
        url.pathname.includes(path) ? response.writeHead(503).end() : forward(),
      );
      await expect(pull(signed.ref.replace(registry.host, host), ours)).rejects.toMatchObject({
        retryable: true,
        message: expect.stringContaining("its signatures cannot be read"),
      });
    },
  );

  it("is verified once for its keys, and anew for others, whatever is cached", async () => {
    const { host, seen } = await startFront(registry);
    const [store, ref] = [new ArtifactStore(), signed.ref.replace(registry.host, host)];
    await Promise.all([1, 2].map(() => store.pull(ref, trusting(ours))));
    expect(seen.splice(0).filter(({ path }) => path.includes("referrers"))).toHaveLength(1);
    await store.pull(ref, trusting(ours));
    await store.resolve(ref, trusting(ours));
    expect(seen).toEqual([]);
    await expect(store.pull(ref, trusting(theirs))).rejects.toThrow("none of the given keys");
    await expect(store.pull(ref, trusting())).rejects.toThrow("none of the given keys");
  });

  it.concurrent.each([
    ["RSA", "rsa", { modulusLength: 2048 }],
    ["P-384", "ec", { namedCurve: "P-384" }],
    ["P-521", "ec", { namedCurve: "P-521" }],
  ])("is accepted from an imported %s key", async (_, type, options) => {
    const { privateKey } = generateKeyPairSync(type, options);
    const key = await keyPair(String(privateKey.export({ type: "pkcs8", format: "pem" })));
    const { ref, digest } = await artifact();
    await sign(ref, key, { format });
    expect((await pull(ref, ours, key)).digest).toBe(digest);
  });
});

describe("the search for a signature", () => {
  let signed: Awaited<ReturnType<typeof artifact>>, good: object;
  beforeAll(async () => {
    await sign((signed = await artifact()).ref, ours);
    [good] = (await read(signed.name, `manifests/${signed.tag}`)).manifests;
  });
  const absent = (count: number, fields = {}) =>
    Array.from({ length: count }, (_, index) => ({ digest: digestOf(`${index}`), ...fields }));
  /** Serves referrers in pages, and has no tag for them. */
  async function listing(...pages: unknown[][]) {
    const { host, seen } = await startFront(registry, ({ url, response, forward }) => {
      if (url.pathname.includes("/sha256-")) return response.writeHead(404).end();
      if (url.pathname.endsWith(digestOf("failing"))) return response.writeHead(500).end();
      if (!url.pathname.includes("/referrers/")) return forward();
      const page = Number(url.searchParams.get("page"));
      const link = `<${url.pathname}?page=${page + 1}>; rel="next"`;
      response
        .writeHead(200, page + 1 < pages.length ? { link } : {})
        .end(JSON.stringify({ manifests: pages[page] }));
    });
    return { ref: signed.ref.replace(registry.host, host), seen };
  }

  it("goes through every page of referrers, and past those that are broken or foreign", async () => {
    const bad = [
      null,
      { digest: "../a" },
      { digest: signed.digest },
      { digest: digestOf("failing") },
    ];
    const sboms = absent(500, { artifactType: "application/spdx+json" });
    const { ref } = await listing(bad, [good], [...bad, ...sboms]);
    expect((await pull(ref, ours)).digest).toBe(signed.digest);
  });

  it("ends at its limit, and says so", async () => {
    const { ref, seen } = await listing(absent(500));
    await expect(pull(ref, ours)).rejects.toMatchObject(refusal("more than 100 signatures"));
    expect(seen.length).toBeLessThan(110);
  });

  it("does not call an artifact unsigned whose referrers it cannot read to the end", async () => {
    const { ref } = await listing(absent(30_000), absent(30_000));
    await expect(pull(ref, ours)).rejects.toMatchObject(refusal("damaged or too long"));
  });

  it("fetches no signature that is too large", async () => {
    const manifest = await read(signed.name, `manifests/${good["digest"]}`);
    manifest.layers[0].size = 2 ** 20;
    const { ref, seen } = await listing([await store(signed.name, manifest)]);
    await expect(pull(ref, ours)).rejects.toMatchObject(refusal("too large"));
    expect(seen.filter(({ path }) => path.includes("/blobs/"))).toEqual([]);
  });

  it.each([200, 400, 403, 405, 500])(
    "tries the tag if referrers are answered %i",
    async (status) => {
      const { host } = await startFront(registry, ({ url, response, forward }) =>
        url.pathname.includes("/referrers/") ? response.writeHead(status).end("{}") : forward(),
      );
      expect((await pull(signed.ref.replace(registry.host, host), ours)).digest).toBe(
        signed.digest,
      );
    },
  );

  it("is for the digest that is pulled, though the tag moves meanwhile", async () => {
    const { host } = await startFront(registry, async ({ url, forward }) => {
      if (url.pathname.includes("/referrers/")) await artifact(signed.name, "unsigned");
      return forward();
    });
    const ref = `${host}/${signed.name}:1`;
    expect(textsOf(await pull(ref, ours))).toEqual([["objects.yaml", signed.name]]);
    await expect(pull(ref, ours)).rejects.toThrow("has no signature");
  });

  it("does not call a missing artifact unsigned", async () => {
    const ref = `${registry.host}/${signed.name}@${digestOf("absent")}`;
    await expect(pull(ref, ours)).rejects.toMatchObject({ code: "NotFound" });
  });
});

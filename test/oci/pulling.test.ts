import { inspect } from "node:util";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { ArtifactStore } from "../../src/oci/artifact-store.js";
import { digestOf } from "../../src/oci/digest.js";
import { startRegistry, type Registry } from "../support/registry.js";
import { basic, login, plain, startFront, textsOf, withConfig, type Exchange } from "./front.js";

let registry: Registry;
let digest: string;
const shop = [["objects.yaml", "kind: Shop\n"]];

beforeAll(async () => {
  registry = await startRegistry();
  digest = await registry.push("team/shop:1", { file: "kind: Shop\n" });
});
afterAll(() => registry?.stop());

const pull = (ref: string, access: object = plain) => new ArtifactStore().pull(ref, access);
const failureOf = (call: Promise<unknown>) =>
  call.then(
    () => expect.unreachable(),
    (error) => error,
  );

describe("content", () => {
  it("comes by tag or by digest, and the digest decides", async () => {
    for (const version of [":1", `@${digest}`, `:gone@${digest}`]) {
      const ref = `${registry.host}/team/shop${version}`;
      const artifact = await pull(ref);
      expect([artifact.digest, textsOf(artifact)]).toEqual([digest, shop]);
      expect(await new ArtifactStore().resolve(ref, plain)).toBe(digest);
    }
  });

  it("comes by the digest of one layer, which is fetched once", async () => {
    await registry.push("module:1", { file: "kind: Other\n" }, { file: "kind: Module\n" });
    const layer = digestOf("kind: Module\n");
    const front = await startFront(registry);
    const [store, ref] = [new ArtifactStore(), `${front.host}/module@${layer}`];
    const artifact = await store.pull(ref, plain);
    expect([artifact.digest, textsOf(artifact)]).toEqual([
      layer,
      [["layer-1.yaml", "kind: Module\n"]],
    ]);
    expect(await store.pull(ref, plain)).toEqual(artifact);
    expect(front.seen).toHaveLength(2);
    expect(await new ArtifactStore().resolve(ref, plain)).toBe(layer);
    const absent = store.resolve(`${front.host}/module@${digestOf("absent")}`, plain);
    await expect(absent).rejects.toMatchObject({ code: "NotFound" });
  });

  it("is never a manifest that is served as a blob while manifests fail", async () => {
    const location = `http://${registry.host}/v2/team/shop/manifests/1`;
    const front = await startFront(registry, ({ isBlob, response }) =>
      response.writeHead(isBlob ? 307 : 500, { location }).end(),
    );
    await expect(pull(`${front.host}/team/shop@${digest}`)).rejects.toMatchObject({
      code: "Unavailable",
    });
  });

  it("is refused if it is not the layer that the digest names", async () => {
    const front = await startFront(registry, ({ isBlob, forward }) =>
      isBlob ? forward((body) => body.reverse()) : forward(),
    );
    const ref = `${front.host}/team/shop@${digestOf("kind: Shop\n")}`;
    await expect(pull(ref)).rejects.toThrow("does not match");
  });

  it("is every file of each folder, and each file that is a layer", async () => {
    const long = `${"long/".repeat(60)}ü.json`;
    const folder = { "b.yaml": "b", "a/z.env": "z", [long]: "{}", ".helmignore": "" };
    await registry.push("mixed:1", { folder }, { file: "last" }, { name: "README.md", file: "#" });
    expect(textsOf(await pull(`${registry.host}/mixed:1`))).toEqual([
      ["README.md", "#"],
      ["deploy/.helmignore", ""],
      ["deploy/a/z.env", "z"],
      ["deploy/b.yaml", "b"],
      [`deploy/${long}`, "{}"],
      ["objects1.yaml", "last"],
    ]);
  });

  it("is refused if it is a gzip bomb", async () => {
    const content = { file: Buffer.concat(Array(4096).fill(gzipSync(Buffer.alloc(2 ** 20)))) };
    await registry.push("bad:1", content);
    const error = await failureOf(pull(`${registry.host}/bad:1`));
    expect(error).toMatchObject({ retryable: false, message: expect.stringContaining("64 MiB") });
  });
});

describe("the cache", () => {
  it("needs no request for a digest, and only a HEAD for a tag, which may move", async () => {
    const front = await startFront(registry);
    const store = new ArtifactStore();
    const first = await registry.push("moving:1", { file: "old" });
    await store.pull(`${front.host}/moving:1`, plain);
    await store.pull(`${front.host}/moving@${first}`, plain);
    await store.resolve(`${front.host}/moving@${first}`, plain);
    expect(front.seen).toHaveLength(2);
    await store.pull(`${front.host}/moving:1`, plain);
    expect(await store.resolve(`${front.host}/moving:1`, plain)).toBe(first);
    expect(front.methods).toEqual(["GET", "GET", "HEAD", "HEAD"]);
    await registry.push("moving:1", { file: "new" });
    expect(textsOf(await store.pull(`${front.host}/moving:1`, plain))[0][1]).toBe("new");
  });

  it.each([403, 404, 405, 501])("follows a tag where HEAD is answered %i", async (status) => {
    const front = await startFront(registry, ({ request, response, forward }) =>
      request.method === "HEAD" ? response.writeHead(status).end() : forward(),
    );
    const store = new ArtifactStore();
    for (const text of ["old", "new"]) {
      await registry.push("headless:1", { file: text });
      expect(textsOf(await store.pull(`${front.host}/headless:1`, plain))[0][1]).toBe(text);
    }
  });

  it("drops what was used longest ago", async () => {
    const front = await startFront(registry);
    const store = new ArtifactStore({ maxBytes: 25_000 });
    const push = (name: string) => registry.push(`big:${name}`, { file: name.repeat(10_000) });
    const [a, b, c] = await Promise.all(["a", "b", "c"].map(push));
    const fetched = [];
    for (const it of [a, b, a, c, a, b]) {
      await store.pull(`${front.host}/big@${it}`, plain);
      fetched.push(front.seen.splice(0).length > 0);
    }
    expect(fetched).toEqual([true, true, false, true, false, true]);
  });

  it("shares one fetch, which outlives the caller that began it", async () => {
    let release: (() => unknown) | undefined;
    const front = await startFront(registry, ({ isBlob, forward }) =>
      isBlob ? (release = forward) : forward(),
    );
    const store = new ArtifactStore();
    const leaver = new AbortController();
    const ref = `${front.host}/team/shop:1`;
    const left = failureOf(store.pull(ref, { ...plain, signal: leaver.signal }));
    const stayed = store.pull(ref, plain);
    await vi.waitUntil(() => release, { timeout: 30_000 });
    leaver.abort();
    expect((await left).code).toBe("Aborted");
    release!();
    expect(textsOf(await stayed)).toEqual(shop);
    expect(front.seen).toHaveLength(2);
  });
});

describe("authentication", () => {
  const guarded = (
    challenge: string,
    accepted: string,
    next = (it: Exchange): unknown => it.forward(),
  ) =>
    startFront(registry, (exchange) =>
      exchange.request.headers.authorization === accepted
        ? next(exchange)
        : exchange.response.writeHead(401, { "www-authenticate": challenge }).end(),
    );

  it("is Basic, and one tenant's cached or pending content is not another's", async () => {
    const { host } = await guarded('Basic realm="x"', basic("right"));
    const store = new ArtifactStore();
    const ref = `${host}/team/shop@${digest}`;
    for (let round = 0; round < 2; round++) {
      const [artifact, ...errors] = await Promise.all([
        store.pull(ref, login(host, "right")),
        failureOf(store.pull(ref, plain)),
        failureOf(store.pull(ref, login(host, "hunter2"))),
        failureOf(
          store.resolve(ref, withConfig(host, { "other.example": { auth: btoa("robot:right") } })),
        ),
      ]);
      expect(textsOf(artifact)).toEqual(shop);
      for (const error of errors) {
        expect(error).toMatchObject({ code: "Unauthorized", retryable: false });
        expect(inspect(error)).not.toMatch(/hunter2|cm9ib3Q6/);
      }
    }
  });

  it.each([
    ["token", basic("right")],
    ["access_token", undefined],
  ])("is Bearer, with one %s for the whole pull", async (field, credential) => {
    const scopes = ["repository:team/shop:pull", ...(credential ? ["repository:base:pull"] : [])];
    const issuer = await startFront(registry, ({ request, response, url }) => {
      const query = [url.searchParams.get("service"), ...url.searchParams.getAll("scope")].join();
      const known = request.headers.authorization === credential;
      if (!known || query !== `a, b,${scopes.join()}`) return response.writeHead(403).end();
      response.end(JSON.stringify({ [field]: "t0ken" }));
    });
    const challenge = `Bearer realm="http://${issuer.host}/token",service="a, b"${credential ? `,scope="${scopes.join(" ")}"` : ""}`;
    const { host } = await guarded(challenge, "Bearer t0ken");
    const ref = `${host}/team/shop:1`;
    expect(textsOf(await pull(ref, credential ? login(host, "right") : plain))).toEqual(shop);
    expect(issuer.seen).toHaveLength(1);
    expect((await failureOf(pull(ref, login(host, "wrong")))).code).toBe("Forbidden");
  });

  /** The passwords, from the most specific entry to the least. */
  const entries = (host: string, ...passwords: string[]) => {
    const keys = [`${host}/team/shop`, `${host}/team`, host];
    const auths = passwords.map((password, at) => [keys[at], { username: "robot", password }]);
    return withConfig(host, Object.fromEntries(auths));
  };
  /** Answers a password with the status that it spells, or with the content. */
  const spelling = () =>
    startFront(registry, ({ request, response, forward }) => {
      const [, password = "401"] = atob(request.headers.authorization?.slice(6) ?? "").split(":");
      if (password === "right") return forward();
      response.writeHead(Number(password), { "www-authenticate": "Basic" }).end();
    });

  it.each(["401", "403", "404", "429"])(
    "goes on to the next entry after a %s, and keeps to it",
    async (status) => {
      const { host, seen } = await spelling();
      const [store, access] = [new ArtifactStore(), entries(host, status, "right", "500")];
      expect(textsOf(await store.pull(`${host}/team/shop:1`, access))).toEqual(shop);
      expect(await store.resolve(`${host}/team/shop@${digest}`, access)).toBe(digest);
      const sent = seen.map(({ authorization }) => authorization).filter(Boolean);
      expect(sent).toEqual([status, "right", "right"].map(basic));
    },
  );

  it("goes on to the next entry when the token server refuses one", async () => {
    const issuer = await guarded("Basic", basic("right"), (it) => it.response.end('{"token":"t"}'));
    const { host } = await guarded(`Bearer realm="http://${issuer.host}/"`, "Bearer t");
    const ref = `${host}/team/shop@${digestOf("kind: Shop\n")}`;
    expect(textsOf(await pull(ref, entries(host, "old", "older", "right")))[0][1]).toBe(
      "kind: Shop\n",
    );
  });

  it.each([
    [["401", "404"], "NotFound"],
    [["403", "503", "401"], "Unavailable"],
  ])("with the answers %j fails as %s", async (statuses, code) => {
    const { host } = await spelling();
    expect((await failureOf(pull(`${host}/team/shop:1`, entries(host, ...statuses)))).code).toBe(
      code,
    );
  });

  const redirecting = (to: string) =>
    guarded("Basic", basic("right"), ({ isBlob, response, url, forward }) =>
      isBlob
        ? response.writeHead(307, { location: `http://${to}${url.pathname}` }).end()
        : forward(),
    );

  it("does not follow a redirect to another host", async () => {
    const storage = await startFront(registry);
    const { host } = await redirecting(storage.host);
    expect(textsOf(await pull(`${host}/team/shop:1`, login(host, "right")))).toEqual(shop);
    expect(storage.seen).toEqual([
      { path: expect.stringContaining("/blobs/"), authorization: undefined },
    ]);
  });

  it("ignores a challenge from the host that a redirect led to", async () => {
    const issuer = await startFront(registry);
    const storage = await guarded(`Bearer realm="http://${issuer.host}/"`, "nothing");
    const { host } = await redirecting(storage.host);
    const error = await failureOf(pull(`${host}/team/shop:1`, login(host, "right")));
    expect([error.code, issuer.seen]).toEqual(["Unauthorized", []]);
  });
});

describe("a failure", () => {
  const status = (code: number) => (it: Exchange) =>
    it.response.writeHead(code).end("private text");
  const blob = (handle: (it: Exchange) => unknown) => (it: Exchange) =>
    it.isBlob ? handle(it) : it.forward();
  const reset = ({ response }: Exchange) =>
    response.writeHead(200, { "content-length": 11 }).write("kind", () => response.destroy());

  it.each<[string, (it: Exchange) => unknown, boolean, string]>([
    ["404", status(404), false, "404"],
    ["400", status(400), false, "400"],
    ["429", status(429), true, "429"],
    ["503 for a layer", blob(status(503)), true, "503"],
    ["a web page", status(200), false, "not an OCI manifest"],
    ["a huge manifest", (it) => it.response.end(Buffer.alloc(5 * 2 ** 20)), false, "4 MiB"],
    ["a changed manifest", (it) => it.forward((body) => Buffer.from(`${body} `)), false, "match"],
    ["a changed layer", blob((it) => it.forward((body) => body.reverse())), false, "match"],
    ["a longer layer", blob((it) => it.forward(() => Buffer.alloc(999))), false, "match"],
    ["a shorter layer", blob((it) => it.forward((body) => body.subarray(1))), true, "in part"],
    ["a dropped link", blob(reset), true, "connection"],
    [
      "a redirect loop",
      (it) => it.response.writeHead(302, { location: "x" }).end(),
      false,
      "redirects",
    ],
  ])("by %s says so, and is not cached", async (_, handle, retryable, message) => {
    let broken = true;
    const front = await startFront(registry, (it) => (broken ? handle(it) : it.forward()));
    const store = new ArtifactStore();
    const ref = `${front.host}/team/shop:1`;
    const error = await failureOf(store.pull(ref, plain));
    expect(error).toMatchObject({
      retryable,
      message: expect.stringContaining(`cannot pull ${ref}: `),
    });
    expect(error.message.replace(ref, "")).toContain(message);
    expect(inspect(error)).not.toContain("private text");
    broken = false;
    expect(textsOf(await store.pull(ref, plain))).toEqual(shop);
  });

  it("comes of other content than the digest asked for, whatever the registry says", async () => {
    await registry.push("other:1", { file: "other" });
    const location = `http://${registry.host}/v2/other/manifests/1`;
    const front = await startFront(registry, (it) =>
      it.response.writeHead(307, { location }).end(),
    );
    await expect(pull(`${front.host}/team/shop@${digest}`)).rejects.toThrow("does not match");
  });

  it("comes of a registry without TLS, unless that is allowed", async () => {
    await expect(pull(`${registry.host}/team/shop:1`, {})).rejects.toThrow("set plainHTTP");
  });

  it("ends the wait for a silent registry", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    const front = await startFront(registry, () => vi.advanceTimersByTime(30_000));
    const error = await failureOf(pull(`${front.host}/team/shop:1`));
    expect(error).toMatchObject({ code: "Timeout", retryable: true });
    expect(error.message).toContain("sent nothing for 30 s");
  });
});

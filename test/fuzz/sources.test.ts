import { generateKeyPairSync, sign } from "node:crypto";
import fc from "fast-check";
import { dump, loadAll } from "js-yaml";
import { beforeAll, describe, expect, test } from "vitest";
import { parsePublicKeys } from "../../src/oci/public-keys.js";
import { judgeBundle, judgeLegacy, signaturePredicate } from "../../src/oci/signature-formats.js";
import { readCredentials } from "../../src/sources/git/credentials.js";
import { parseRefs, pickRef } from "../../src/sources/git/refs.js";
import { parseListing } from "../../src/sources/git/tree-listing.js";
import { checkGitUrl } from "../../src/sources/git/url.js";
import { kustomizationIn } from "../../src/sources/kustomize/tree-kustomization.js";
import { Kustomization } from "../../src/sources/patches/kustomization.js";
import { stepsOf } from "../../src/sources/patches/steps.js";
import { ageBlockOf } from "../../src/sources/sops/age-block.js";
import { readAgeKeys } from "../../src/sources/sops/age-keys.js";
import { localDecryptor } from "../../src/sources/sops/decryptor.js";
import { partsOf } from "../../src/sources/sops/formats.js";
import { MemoryTree } from "../../src/sources/tree/file-tree.js";
import { substitute } from "../../src/sources/variables.js";
import { damaged, damagedDocument, fuzz, reshaped, secret } from "../support/fuzz.js";
import { ageKey, encrypt } from "../support/sops.js";

const { signal } = new AbortController();

/** The context of a tenant who has one Secret. */
function withSecret(texts: Record<string, string>) {
  const entries = Object.entries(texts).map(([k, v]) => [k, Buffer.from(v).toString("base64")]);
  const client = { find: async () => ({ metadata: {}, data: Object.fromEntries(entries) }) };
  return { signal, cluster: { client, namespace: "shop" } } as never;
}

describe("Git", () => {
  const [a, b] = ["a", "b"].map((digit) => digit.repeat(40));

  test("a tenant's URL is HTTPS or SSH, with no password and no option", () => {
    const urls = ["https://git.test:8/a.git", "ssh://git@[::1]/a", "git@git.test:a/b"];
    const texts = damaged([...urls, `https://me:${secret}@git.test/a`], ["ext::", "-o", "%2d"]);
    return fuzz(texts, (url) => {
      checkGitUrl(url, { local: false });
      expect(url).toMatch(/^(https:\/\/[^-@/][^@/]*\/|(ssh:\/\/)?(\w[^:@/]*@)?[^-@/])\S+$/);
    });
  });

  test("a Secret's login", () => {
    const identity = `-----BEGIN OPENSSH ${"PRIVATE"} KEY-----\n${secret}\n`;
    return fuzz(fc.tuple(damaged([secret]), damaged([identity])), async ([token, identity]) => {
      const context = withSecret({ bearerToken: token, identity, known_hosts: "a" });
      const { credentials } = await readCredentials({ url: "https://a/b", secret: "s" }, context);
      expect(credentials.authorization).toMatch(/^Bearer [!-~]+$/);
      await readCredentials({ url: "a@b:c", secret: "s" }, context);
    });
  });

  test("refs", () => {
    const listing = `ref: refs/heads/main\tHEAD\n${a}\tHEAD\n${a}\trefs/heads/main\n${a}\trefs/tags/v1.0.0\n${b}\trefs/tags/v1.0.0^{}\n`;
    const name = fc.oneof(
      fc.constantFrom("main", "HEAD", "1.x", "__proto__", "refs/tags/constructor"),
      damaged(["refs/tags/v1.0.0"]),
    );
    return fuzz(fc.tuple(damaged([listing]), name), ([text, name]) =>
      expect(pickRef(parseRefs(text), { name }).commit).toMatch(/^[0-9a-f]+$/),
    );
  });

  test("a tree's listing has no path that leads out of it", () => {
    const listing = `040000 tree ${a} -\ta\x00100644 blob ${b} 3\ta/b\x00120000 blob ${b} 3\tc\x00160000 commit ${a} -\td\0`;
    return fuzz(damaged([listing], ["/..", "../", "/"]), (text) => {
      for (const path of parseListing(Buffer.from(text), "commit").keys())
        expect(path).not.toMatch(/(^|\/)\.{0,2}(\/|$)/);
    });
  });

  test("links lead to a file of the tree, to nothing, or to an error", () => {
    const path = fc.array(fc.constantFrom("a", "b", "c", "file", "..", ".", ""), { maxLength: 4 });
    const text = path.map((it) => it.join("/"));
    return fuzz(fc.tuple(text, text, text), ([first, second, wanted]) => {
      const entries = { "a/file": { content: "" }, "a/b": { link: first }, c: { link: second } };
      const found = new MemoryTree(new Map(Object.entries(entries))).find(wanted);
      expect([undefined, "", "a", "a/file"]).toContain(found?.path);
    });
  });
});

describe("SOPS", () => {
  let [identity, files] = ["", [] as string[]];
  beforeAll(async () => {
    const key = await ageKey();
    const plain = {
      "a.yaml": `a_unencrypted: ${secret}\nb: [1]\n---\nc: d\n`,
      "a.json": `{"a_unencrypted": "${secret}", "b": [1]}`,
      "a.env": `a_unencrypted=${secret}\nb=1\n`,
      "a.ini": `[s]\na_unencrypted = ${secret}\nb = 1\n`,
      "a.bin": "bytes",
    };
    identity = key.identity;
    files = await Promise.all(
      Object.entries(plain).map(([name, it]) => encrypt(it, key, { name })),
    );
  });

  test("a damaged file reaches sops with no other key than age's", () => {
    const others = [
      "\nsops:\n  kms: [{arn: evil}]\n",
      '"sops":{"kms":[{"arn":"evil"}]},',
      "\n---\n",
    ];
    const json = reshaped([JSON.parse(files[1])]).map((it) => JSON.stringify(it));
    const yaml = reshaped([loadAll(files[0])[0]]).map((it) => dump(it));
    return fuzz(
      fc.oneof(damaged(files, others), damaged(files, others), json, yaml),
      (text) => {
        for (const part of partsOf(Buffer.from(text), "a.yaml")) {
          if (typeof part === "string") continue;
          const input = part.withBlock(ageBlockOf(part));
          if (["json", "binary"].includes(part.format))
            expect(JSON.parse(input).sops).not.toHaveProperty("kms");
          if (part.format === "yaml") expect(input).not.toMatch(/^sops:\n/m);
        }
      },
      150,
    );
  });

  test("age keys", () =>
    fuzz(damaged([identity], ["AGE-PLUGIN-"]), async (text) => {
      const keys = await readAgeKeys(withSecret({ "a.agekey": text }), "s").catch((error) => {
        expect(error.message).not.toMatch(/[A-Z\d]{20}/);
        throw error;
      });
      expect(keys).toMatch(/^(AGE-SECRET-KEY-1[A-Z\d]{58}\n?)+$/);
    }));
});

describe("cosign", () => {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const pem = publicKey.export({ type: "spki", format: "pem" }) as string;
  const keys = parsePublicKeys(pem, "key");
  const hex = "ab".repeat(32);
  const signed = (text: string) => sign("sha256", Buffer.from(text), privateKey).toString("base64");
  const bundleOf = (statement: unknown) => {
    const [type, text] = ["application/vnd.in-toto+json", JSON.stringify(statement)];
    const sig = signed(`DSSEv1 ${type.length} ${type} ${text.length} ${text}`);
    return { dsseEnvelope: { payloadType: type, payload: btoa(text), signatures: [{ sig }] } };
  };
  const statement = { predicateType: signaturePredicate, subject: [{ digest: { sha256: hex } }] };

  test("public keys", () =>
    fuzz(damaged([pem], [..."AQZaz+"]), (text) =>
      judgeLegacy(Buffer.from("{}"), signed("{}"), "", parsePublicKeys(text, "key")),
    ));

  test("a bundle is valid only for the digest that was signed", () => {
    const judge = (text: string, hex: string) =>
      judgeBundle(Buffer.from(text), `sha256:${hex}`, keys);
    const valid = bundleOf(statement);
    expect(judge(JSON.stringify(valid), hex)).toBe("valid");
    const bundles = fc.oneof(reshaped([valid]), reshaped([statement]).map(bundleOf));
    const texts = fc.oneof(
      bundles.map((it) => JSON.stringify(it)),
      damaged([JSON.stringify(valid)]),
    );
    return fuzz(texts, (text) => expect(judge(text, "cd".repeat(32))).not.toBe("valid"));
  });

  test("so is a legacy signature", () => {
    const payload = { critical: { image: { "docker-manifest-digest": `sha256:${hex}` } } };
    return fuzz(
      reshaped([payload]).map((it) => JSON.stringify(it)),
      (text) =>
        expect(judgeLegacy(Buffer.from(text), signed(text), "sha256:0", keys)).toBe("copied"),
      50,
    );
  });
});

test("patches", () => {
  const merge = { apiVersion: "v1", kind: "Secret", metadata: { name: "a" }, data: { a: secret } };
  const operations = [{ op: "add", path: "/data/a", value: secret }];
  const patches = [{ patch: merge }, { target: { kind: "Secret" }, patch: operations }];
  const inText = damagedDocument([merge, operations], dump).map((patch) => ({ target: {}, patch }));
  return fuzz(fc.oneof(reshaped(patches), inText), (patch) =>
    new Kustomization(new Map(), "shop").text(stepsOf(patch, "patch", { fill: (it) => it })),
  );
});

test("a kustomization", () => {
  const plugin = { apiVersion: "builtin", kind: "PatchTransformer", path: "a.yaml" };
  const kustomization = {
    resources: ["a.yaml", "../base"],
    patchesJson6902: [{ path: "a.yaml", target: { kind: "A" } }],
    secretGenerator: [{ name: "a", files: ["k=a.yaml"], literals: ["a=b"] }],
    transformers: ["plugin.yaml", dump(plugin)],
  };
  const either = (it: object) => fc.oneof(fc.constant(dump(it)), damagedDocument([it], dump));
  return fuzz(fc.tuple(either(kustomization), either(plugin)), ([top, plugin]) => {
    const files = {
      "app/kustomization.yaml": top,
      "app/plugin.yaml": plugin,
      "app/a.yaml": "a: 1",
      "base/kustomization.yaml": "resources: [../app]",
    };
    const entries = Object.entries(files).map(([path, it]) => [path, { content: Buffer.from(it) }]);
    return kustomizationIn(new MemoryTree(new Map(entries)), "app", localDecryptor(), signal);
  });
});

test("typed variables", () => {
  const value = damaged([`{"a":["${secret}",1e3]}`, "9007199254740993", "true"], ["e9", "9"]);
  const type = fc.constantFrom("json", "int", "bool");
  const text = fc.oneof(
    type.map((it) => `\${keelson.a:${it}}`),
    damaged(["${keelson.a:json}"], ["${keelson.a}", "$"]),
  );
  return fuzz(fc.tuple(value, text), ([a, text]) => substitute([{ spec: { text } }], { a }));
});

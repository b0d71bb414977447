// The limits on what a chart repository or a registry sends, and on artifacts and signatures.
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { MiB } from "../../src/objects/size.ts";
import { digestOf } from "../../src/oci/digest.ts";
import { legacyType } from "../../src/oci/signature-formats.ts";
import { unpack } from "../../src/oci/unpack.ts";
import { findWithLocalLogins } from "../../src/sources/helm/local-access.ts";
import { openArtifact } from "../../src/sources/oci/artifact.ts";
import { signingKeys } from "../../src/sources/signing-keys.ts";
import { local, packed, times } from "./inputs.js";

/** Calls `ask` with the address of a server on loopback. */
async function served(answer, ask) {
  const server = createServer(({ url }, response) => answer(response, url));
  await once(server.listen(0, "127.0.0.1"), "listening");
  await ask(`127.0.0.1:${server.address().port}`).finally(() =>
    server.close().closeAllConnections(),
  );
}

function endless(response) {
  const pour = () => response.write(Buffer.alloc(MiB, " "), (error) => error || pour());
  pour();
}

const chart = (scheme, answer, refusal) => ({
  refusal,
  read: () =>
    served(answer, (host) =>
      findWithLocalLogins("shop", { repo: `${scheme}://${host}`, plainHTTP: true }, local),
    ),
});

const publicKey = () =>
  generateKeyPairSync("ec", { namedCurve: "P-256" }).publicKey.export({
    type: "spki",
    format: "pem",
  });

/** An artifact whose signatures are these layers, by no key that is asked for. */
const signed = (layers, refusal) => ({
  input: publicKey,
  refusal,
  read({ path }) {
    const mediaType = "application/vnd.oci.image.manifest.v1+json";
    const manifest = JSON.stringify({ schemaVersion: 2, mediaType, config: layers[0], layers });
    const answer = (response, url) =>
      url.includes("/blobs/")
        ? response.end("{}")
        : /\/manifests\/(1|sha256:.*|.*\.sig)$/.test(url)
          ? response.writeHead(200, { "content-type": mediaType }).end(manifest)
          : response.writeHead(404).end();
    return served(answer, async (host) => {
      const spec = { ref: `${host}/a:1`, plainHTTP: true, signedBy: [path] };
      await (await openArtifact(spec, local)).pull();
    });
  },
});
const signature = { mediaType: legacyType, digest: digestOf("{}"), size: 2 };

const layer = (input, refusal) => ({
  input,
  refusal,
  read: ({ bytes }) => unpack([{ digest: "sha256:0" }], async () => bytes()),
});

export const registryCases = {
  "An endless index": chart("http", endless, /64 MiB/),
  "An endless chart archive": chart(
    "http",
    (response, url) =>
      url.endsWith(".tgz")
        ? endless(response)
        : response.end("entries: {shop: [{version: 1.0.0, urls: [a.tgz]}]}"),
    /64 MiB/,
  ),
  "Endless redirects": chart(
    "http",
    (it) => it.writeHead(302, { location: "/a" }).end(),
    /redirect/,
  ),
  "An endless list of tags": chart("oci", endless, /4 MiB/),
  "Endless pages of tags": chart(
    "oci",
    (response, url) => {
      const link = `</v2/shop/tags/list?last=${Number(url.split("last=")[1] ?? 0) + 1}>; rel="next"`;
      response.writeHead(200, { link }).end('{"tags": ["a"]}');
    },
    /1000 pages|4 MiB/,
  ),
  "An artifact of 50,001 files": layer(
    () => packed(times(50_001, (i) => [`${i}`, ""])),
    /50000 files/,
  ),
  "An artifact whose paths imply 50,001 folders": layer(
    () => packed(times(101, (i) => [`${i}${"/a".repeat(500)}`, ""])),
    /50000 files/,
  ),
  "101 signatures": signed(Array(101).fill(signature), /more than 100 signatures/),
  "A signature past 256 KiB": signed([{ ...signature, size: 2 ** 18 + 1 }], /too large/),
  "33 public keys": {
    input: () => publicKey().repeat(33),
    read: ({ path }) => signingKeys([path], local),
    refusal: /32 keys/,
  },
};

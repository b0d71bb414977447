import { expect, it } from "vitest";
import { mergeOverrides, routeFor } from "../../../src/controller/clusters/route.js";

const pem = (kind: string) => `-----BEGIN ${kind}-----\nAAAA\n-----END ${kind}-----\n`;
const authority = pem("CERTIFICATE");
const hub = "https://hub.example";
const context = { name: "eu", insecure: false, server: "https://eu.example", authority };

it.each([
  [{ insecure: true, authority: undefined }, /insecure-skip-tls-verify.*--certificate-authority/],
  [{ server: "http://eu.example" }, /plain http.*--server/],
  [{ server: "https://127.0.0.1:6443" }, /only this machine reaches.*--server/],
  [{ proxy: "http://localhost:8888/" }, /only this machine reaches.*--no-proxy-url/],
])("refuses a context with %j", (settings, message) => {
  expect(() => routeFor({ ...context, ...settings }, {}, hub)).toThrow(message);
});

it("takes a local address that was asked for", () => {
  const server = "https://127.0.0.1:6443";
  expect(routeFor({ ...context, server }, { server }, hub)).toEqual({ server, authority });
});

it("leaves the context's server name and proxy with the context's address", () => {
  const full = { ...context, serverName: "kubernetes", proxy: "http://proxy.example/" };
  const server = "https://inner.example";
  expect(routeFor(full, {}, hub)).toMatchObject({ serverName: "kubernetes", proxy: full.proxy });
  expect(routeFor(full, { proxy: "" }, hub).proxy).toBeUndefined();
  expect(routeFor(full, { server }, hub)).toEqual({ server, authority });
});

it("takes no private key from the authority's file", () => {
  const both = (pem("PRIVATE KEY") + authority).replaceAll("\n", "\r\n");
  expect(routeFor({ ...context, authority: both }, {}, hub).authority).toBe(authority);
});

it("keeps earlier overrides until the server changes", () => {
  const earlier = { server: "https://a.example", serverName: "kubernetes" };
  expect(mergeOverrides(earlier, { server: undefined })).toEqual(earlier);
  expect(mergeOverrides(earlier, { server: earlier.server })).toEqual(earlier);
  expect(mergeOverrides(earlier, { server: hub })).toEqual({ server: hub });
});

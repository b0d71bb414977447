import { expect, it } from "vitest";
import { proxyFromEnvironment } from "../../src/net/proxy.js";

it.for<[string, string, boolean]>([
  ["api.example.com", "", true],
  ["localhost:6443", "", false],
  ["127.8.0.1", "", false],
  ["[::1]", "", false],
  ["api.example.com", "*", false],
  ["example.com", "other.test, EXAMPLE.com", false],
  ["api.example.com", "example.com", false],
  ["badexample.com", "example.com", true],
  ["example.com", ".example.com", true],
  ["api.example.com", "*.example.com", false],
  ["api.example.com", "example.com:443", false],
  ["api.example.com:6443", "example.com:443", true],
  ["192.0.2.7", "192.0.2.0/24", false],
  ["192.0.2.7", "192.0.2.8,2.7,192.0.2.0/99,,", true],
  ["192.0.2.7:6443", "192.0.2.7:6443", false],
  ["[2001:db8::1]", "2001:db8::/32", false],
  ["[2001:db8::1]", "2001:db8:0::1", false],
  ["[2001:db8::1]", "[2001:db8::1]:80", true],
])("%s with NO_PROXY=%j is proxied: %s", ([host, NO_PROXY, proxied]) => {
  const env = { https_proxy: "proxy.test:3128", HTTP_PROXY: "other.test", NO_PROXY };
  expect(proxyFromEnvironment(new URL(`https://${host}`), env)?.href).toBe(
    proxied ? "http://proxy.test:3128/" : undefined,
  );
});

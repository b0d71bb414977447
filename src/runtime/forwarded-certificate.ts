/** One `key=value` and what ends it. A quoted value may hold separators, and `\"` for a quote. */
const pair = /[ \t]*([\w-]+)=(?:"((?:[^"\\]|\\.)*)"[ \t]*|([^",;]*))([,;]|$)/gy;

/**
 * The PEM text in the `Cert` of an X-Forwarded-Client-Cert header, as Envoy writes it.
 *
 * Each proxy appends an element, so only the last is the word of the proxy that is trusted; the
 * sender may have written the others. Undefined unless the whole header is well formed and that
 * element has exactly one `Cert`.
 */
export function forwardedCertificate(header: string): string | undefined {
  let values: string[] = [];
  for (const [, key = "", quoted, bare = "", end] of header.matchAll(pair)) {
    if (key.toLowerCase() === "cert") values.push(quoted ?? bare);
    if (end === ",") values = [];
    if (end === "") return values.length === 1 ? decode(values.join()) : undefined;
  }
  return undefined;
}

function decode(value: string): string | undefined {
  try {
    // Form encoding writes a space as "+", which anywhere else in PEM is a digit of base64.
    return decodeURIComponent(value).replace(/(-----(?:BEGIN|END))\+/g, "$1 ");
  } catch {
    return undefined;
  }
}

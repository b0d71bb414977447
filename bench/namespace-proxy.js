// Makes one API server pass for many clusters. A Fleet gives every cluster the same namespace, so a
// request to /ID has `tenant-none` replaced with `tenant-ID`, and its answer the reverse.
import { connect, createSecureServer } from "node:http2";
import { newAuthority, serverCertificate } from "../src/sandbox/certificate.ts";
import { listen } from "../test/support/ports.ts";

export const targetNamespace = "tenant-none";
export const namespaceOf = (id) => `tenant-${id}`;

const ignore = () => {};
const authority = newAuthority();
const { certificate: cert, key } = serverCertificate(authority.key);

/** `cluster` is the server's entry in a kubeconfig. Each connection gets its own to the server. */
export async function startNamespaceProxy(cluster) {
  const ca = atob(cluster["certificate-authority-data"]);
  const front = createSecureServer({ cert, key });
  const sessions = new Set();
  let writes = 0;
  front.on("session", (session) => {
    const upstream = connect(cluster.server, { ca });
    sessions.add(session);
    upstream.on("error", ignore).on("close", () => session.destroy());
    session.on("error", ignore).on("close", () => {
      sessions.delete(session);
      upstream.destroy();
    });
    session.on("stream", (stream, headers) => {
      if (headers[":method"] !== "GET" && !headers[":path"].includes("dryRun=")) writes++;
      forward(stream, headers, upstream);
    });
  });
  const port = await listen(front);
  return {
    clusterOf: (id) => ({
      server: `https://127.0.0.1:${port}/${id}`,
      "certificate-authority-data": btoa(authority.certificate),
    }),
    writes: () => writes,
    close() {
      front.close();
      for (const session of sessions) session.destroy();
    },
  };
}

function forward(stream, headers, upstream) {
  stream.on("error", ignore);
  if (upstream.closed || upstream.destroyed) return stream.session?.destroy();
  const [, id, path] = /^\/([^/]+)(.*)/.exec(headers[":path"]);
  const sent = {
    ...headers,
    ":path": path.replaceAll(targetNamespace, namespaceOf(id)),
    "accept-encoding": undefined,
    "content-length": undefined,
  };
  const request = upstream.request(sent, { endStream: false });
  request.on("error", () => stream.destroy());
  stream.on("close", () => request.destroy());
  copy(stream, request, targetNamespace, namespaceOf(id));
  request.on("response", (head) => {
    if (stream.destroyed) return;
    stream.respond({ ...head, "content-length": undefined });
    copy(request, stream, namespaceOf(id), targetNamespace);
  });
}

/** Line by line, so that no name is split and no watch event waits. */
function copy(from, to, name, replacement) {
  let rest = "";
  from.setEncoding("utf8").on("data", (chunk) => {
    const text = rest + chunk;
    const end = text.lastIndexOf("\n") + 1;
    rest = text.slice(end);
    if (end > 0 && to.writable) to.write(text.slice(0, end).replaceAll(name, replacement));
  });
  from.on("end", () => to.writable && to.end(rest.replaceAll(name, replacement)));
}

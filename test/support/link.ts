// A proxy in front of a real API server, which records requests and injects faults.
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import * as http2 from "node:http2";
import { connect, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { newAuthority, serverCertificate } from "../../src/sandbox/certificate.js";
import { registerFault } from "./faults.js";
import { listen } from "./ports.js";

export interface LinkRequest {
  method: string;
  /** With its query. */
  path: string;
  /** A hook may change these before the request goes on. */
  headers: http2.IncomingHttpHeaders;
  body: string;
}

export type Fault =
  /** The request is reset before the server sees it. */
  | "reset"
  /** The same, but its whole connection is reset. */
  | "drop"
  /** The server never sees it and nothing answers, on a connection that stays alive. */
  | "stall"
  /** The server carries it out, and then the request is reset. */
  | "lose-answer"
  /** The server gets it after all. The hook has held it, changed it, or acted ahead of it. */
  | "pass"
  /** The server never sees it, and this is the answer. */
  | { status: number; headers?: http2.OutgoingHttpHeaders; body?: string | object };

/** A hook fires when it returns a fault. It returns nothing for a request that it does not match. */
export type Hook = (request: LinkRequest) => Fault | void | Promise<Fault | void>;
type Matcher = (request: LinkRequest) => boolean;
type Action = (request: LinkRequest) => unknown;

/** Holds each matching request until `action` is done. */
export const ahead =
  (matches: Matcher, action: Action): Hook =>
  (request) =>
    matches(request) ? Promise.resolve(action(request)).then(() => "pass") : undefined;

/** A hook for each step, which takes one matching request: a fault, or an action ahead of it. */
export function inTurn(matches: Matcher, ...steps: (Fault | Action)[]): Hook[] {
  return steps.map((step) => {
    let used = false;
    const takes = (request) => !used && (used = matches(request));
    if (typeof step === "function") return ahead(takes, step);
    return (request) => (takes(request) ? step : undefined);
  });
}

export const anyRequest = () => true;
export const isWatch = ({ path }: LinkRequest) => /[?&]watch=/.test(path);

export const isWrite = ({ method, path, body }: LinkRequest) =>
  method !== "GET" &&
  !/[?&]dryRun=/.test(path) &&
  !(method === "DELETE" && body.includes('"dryRun"'));

/** The client soon gives up on these, where a 503 would take it half a minute. */
const fault = (message) => ({ status: 500, body: { kind: "Status", code: 500, message } });
export const outage = fault("etcdserver: leader changed");
export const deadWebhook = fault("conversion webhook for x failed: refused");

const ignore = () => {};

const authority = newAuthority();
const { certificate: cert, key } = serverCertificate(authority.key);

/** The link ends TLS, so the kubeconfig must log in with a token. */
export async function startLink(sandbox: { kubeconfig: string; server: string }) {
  const config = JSON.parse(await readFile(sandbox.kubeconfig, "utf8"));
  const ca = atob(config.clusters[0].cluster["certificate-authority-data"]);
  const requests: LinkRequest[] = [];
  const answers: Promise<unknown>[] = [];
  let hooks: { hook: Hook; fired: () => void }[] = [];

  function setHooks(next: Hook[], mustFire: boolean) {
    hooks = next.map((hook, at) => {
      const name =
        next.length > 1 ? `the link's fault ${at + 1} of ${next.length}` : "the link's fault";
      return { hook, fired: registerFault(name, { mustFire }) };
    });
  }

  async function faultFor(request: LinkRequest) {
    for (const { hook, fired } of hooks) {
      const fault = await hook(request);
      if (fault) return (fired(), fault);
    }
  }

  const upstreams = new Set<http2.ClientHttp2Session>();
  const watches = new Set<http2.ClientHttp2Stream>();
  const maxSessionMemory = 1024;
  const settings = { maxConcurrentStreams: 100 };
  const front = http2.createSecureServer({ cert, key, settings, maxSessionMemory });
  front.on("session", (session) => {
    const upstream = http2.connect(sandbox.server, { ca, maxSessionMemory });
    upstreams.add(upstream);
    upstream.on("error", ignore).on("close", () => {
      upstreams.delete(upstream);
      session.destroy();
    });
    session.on("error", ignore).on("close", () => upstream.destroy());
    session.on("stream", async (stream, headers, _, raw?: string[]) => {
      const body = await bodyOf(stream);
      if (!body) return;
      const [method, path] = [headers[":method"]!, headers[":path"]!];
      const request = { method, path, headers: unjoined(raw!), body: body.toString() };
      requests.push(request);
      const fault = await faultFor(request).catch((error) => {
        // A hook that outlives its test finds the test's clients closed.
        if (relay.listening) throw error;
      });
      if (stream.destroyed || fault === "stall") return;
      if (fault === "drop" || upstream.closed || upstream.destroyed) session.destroy();
      else if (fault === "reset") reset(stream);
      else if (typeof fault === "object") answer(stream, fault);
      else {
        const sent = upstream.request(request.headers, { endStream: false }).end(body);
        if (method !== "GET")
          answers.push(new Promise((done) => sent.on("response", done).on("close", done)));
        if (isWatch(request))
          sent.on("response", () => watches.add(sent)).on("close", () => watches.delete(sent));
        forward(stream, sent, fault === "lose-answer");
      }
    });
  });
  const frontPort = await listen(front);

  // A relay below TLS, since only there can a connection go silent without closing.
  const pairs = new Set<[Socket, Socket]>();
  let connections = 0;
  const relay = createServer({ noDelay: true }, (outer) => {
    const inner = connect({ port: frontPort, host: "127.0.0.1", noDelay: true });
    const pair: [Socket, Socket] = [outer, inner];
    connections++;
    pairs.add(pair);
    outer.pipe(inner).pipe(outer);
    inner.on("error", () => outer.destroy());
    outer.on("error", ignore).on("close", () => {
      pairs.delete(pair);
      inner.destroy();
    });
  });
  const server = `https://127.0.0.1:${await listen(relay)}`;

  const folder = await mkdtemp(join(tmpdir(), "keelson-link-"));
  const kubeconfig = join(folder, "kubeconfig");
  config.clusters[0].cluster = {
    server,
    "certificate-authority-data": btoa(authority.certificate),
  };
  await writeFile(kubeconfig, JSON.stringify(config), { mode: 0o600 });

  const cut = ([outer]: [Socket, Socket]) => outer.destroy();
  return {
    kubeconfig,
    server,
    /** Every request so far, those that met a fault included. */
    requests,
    writes: () => requests.filter(isWrite),
    /** Resolves once the server has answered every write that it has been sent. */
    answered: () => Promise.all(answers.splice(0)),
    /** How many connections have been opened. */
    connections: () => connections,
    /** How many are open now. */
    openConnections: () => pairs.size,
    /**
     * Replaces the hooks. The first that returns a fault decides a request, and with none all pass.
     * The test fails unless each hook fires.
     */
    intercept: (...next: Hook[]) => setHooks(next, true),
    /** The same, for requests that must not be sent: the test fails if a hook fires. */
    forbid: (...next: Hook[]) => setHooks(next, false),
    /** Open connections go silent. New ones work. */
    mute: () => inject("mute()", pairs, (pair) => pair.forEach(silence)),
    /** How many watches the server has accepted and not ended. */
    openWatches: () => watches.size,
    /** Open watches lose all further events, on connections that stay alive. New ones work. */
    muteWatches: () => inject("muteWatches()", watches, silence),
    /** Open connections are cut. New ones work. */
    drop: () => inject("drop()", pairs, cut),
    async close() {
      pairs.forEach(cut);
      upstreams.forEach((upstream) => upstream.destroy());
      relay.close();
      front.close();
      await rm(folder, { recursive: true, force: true });
    },
  };
}

/** A fault of what is open at the moment. It fires only if something is. */
function inject<T>(name: string, targets: Set<T>, fault: (target: T) => unknown) {
  const fired = registerFault(`the link's ${name}`);
  for (const target of targets) {
    fault(target);
    fired();
  }
}

function silence(stream: Readable) {
  stream.unpipe().resume();
}

/** Node joins a repeated header with commas, which would turn two groups into one. */
function unjoined(raw: string[]): http2.IncomingHttpHeaders {
  const headers: http2.IncomingHttpHeaders = {};
  for (let index = 0; index < raw.length; index += 2) {
    const [name, value] = [raw[index]!, raw[index + 1]!];
    const earlier = headers[name];
    headers[name] = earlier === undefined ? value : [earlier, value].flat();
  }
  return headers;
}

/** Undefined when the client gave up before it had sent the whole request. */
function bodyOf(stream: http2.ServerHttp2Stream): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  return new Promise((resolve) => {
    stream
      .on("data", (chunk: Buffer) => chunks.push(chunk))
      .on("end", () => resolve(stream.rstCode ? undefined : Buffer.concat(chunks)))
      .on("close", () => resolve(undefined))
      .on("error", ignore);
  });
}

function reset(stream: http2.ServerHttp2Stream) {
  stream.destroy(new Error("reset by the link"));
}

function answer(stream: http2.ServerHttp2Stream, fault: Exclude<Fault, string>) {
  const { status, headers, body = "" } = fault;
  stream.respond({ ":status": status, ...headers });
  stream.end(typeof body === "string" ? body : JSON.stringify(body));
}

function forward(
  stream: http2.ServerHttp2Stream,
  upstream: http2.ClientHttp2Stream,
  losesAnswer: boolean,
) {
  stream.on("close", () => upstream.close(http2.constants.NGHTTP2_CANCEL));
  upstream
    .on("error", ignore)
    .on("response", (headers) => {
      if (losesAnswer || stream.destroyed || stream.closed) return reset(stream);
      stream.respond(headers);
      upstream.pipe(stream, { end: false });
    })
    .on("end", () => (upstream.rstCode ? reset(stream) : stream.end()))
    .on("close", () => stream.writableEnded || reset(stream));
}

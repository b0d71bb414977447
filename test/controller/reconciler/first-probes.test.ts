import { expect, it, onTestFinished, vi } from "vitest";
import { Probe } from "../../../src/controller/reconciler/probe.js";
import { waveGrace } from "../../../src/fleet/waves.js";
import { connectTimeout } from "../../../src/net/dial.js";

/** Probes of silent clusters, whose handshakes last until the test ends them. */
function probesOf(servers) {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const asked = [];
  const probes = servers.map((server) => {
    let connect;
    const transport = { connected: new Promise((resolve) => (connect = resolve)) };
    const kubeSystemUid = () => new Promise(() => asked.push({ server, connect }));
    const cluster = { config: { server }, client: { discovery: { kubeSystemUid, transport } } };
    return new Probe(cluster, () => {}, { known: false });
  });
  onTestFinished(async () => {
    for (const probe of probes) probe.close();
    await vi.advanceTimersByTimeAsync(connectTimeout);
    vi.useRealTimers();
  });
  return { probes, asked };
}

const behindGateway = (count) => Array.from({ length: count }, (_, n) => `https://gateway/${n}`);

it("connects to the clusters behind one host a few at a time, and to others at once", async () => {
  const { asked } = probesOf([...behindGateway(40), "https://other"]);
  await vi.advanceTimersByTimeAsync(0);
  expect(asked.map((it) => it.server)).toEqual([...behindGateway(8), "https://other"]);
  asked[0].connect();
  await vi.advanceTimersByTimeAsync(0);
  expect(asked.slice(9).map((it) => it.server)).toEqual(["https://gateway/8"]);
});

it("keeps the queue of a host that is slow, until it finishes no more handshakes", async () => {
  const { asked } = probesOf(behindGateway(40));
  await vi.advanceTimersByTimeAsync(0);
  const clusters = () => new Set(asked.map((it) => it.server)).size;
  for (const { connect } of asked.slice(0, 3)) {
    connect();
    await vi.advanceTimersByTimeAsync(waveGrace);
  }
  expect(clusters()).toBe(11);
  await vi.advanceTimersByTimeAsync(connectTimeout);
  expect(clusters()).toBeGreaterThan(11);
});

it("passes handshakes that stall, and counts no time against those that waited", async () => {
  const { probes, asked } = probesOf(behindGateway(9));
  await vi.advanceTimersByTimeAsync(waveGrace);
  expect(asked).toHaveLength(9);
  expect([0, 8].map((at) => probes[at].isImminent("key"))).toEqual([false, true]);
});

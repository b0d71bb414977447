import { Readable } from "node:stream";
import fc from "fast-check";
import { expect, it } from "vitest";
import { decodeWatch, UnreadableWatch } from "../../../src/client/rest/watch-stream.js";

const decode = (chunks: Buffer[]) => Readable.from(decodeWatch(Readable.from(chunks))).toArray();

const frames = fc.array(
  fc.record({
    type: fc.constantFrom("ADDED", "MODIFIED", "DELETED", "BOOKMARK"),
    object: fc.record({ metadata: fc.constant({}), data: fc.string({ unit: "binary" }) }),
  }),
  { minLength: 1 },
);
const bytesOf = (sent: object[]) => Buffer.from(sent.map((f) => `${JSON.stringify(f)}\n`).join(""));

it("yields exactly the whole events, wherever the stream is cut or broken off", async () => {
  const property = fc.asyncProperty(
    frames,
    fc.array(fc.nat()),
    fc.nat(),
    async (sent, cuts, end) => {
      const all = bytesOf(sent);
      const bytes = all.subarray(0, all.length - (end % all.length));
      const starts = [0, ...cuts.map((cut) => cut % bytes.length)].sort((a, b) => a - b);
      const chunks = starts.map((start, index) => bytes.subarray(start, starts[index + 1]));
      const whole = bytes.filter((byte) => byte === 0x0a).length;
      expect(await decode(chunks)).toEqual(sent.slice(0, whole));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

it("refuses a line that is not an event", async () => {
  const lines = fc.oneof(
    fc.json(),
    fc.string().filter((text) => text.trim() !== ""),
    fc.json().map((json) => `{"type":"ADDED","object":${json}}`),
    fc.json().map((json) => `{"type":${json},"object":{"metadata":{}}}`),
  );
  const property = fc.asyncProperty(lines, async (line) => {
    await expect(decode([Buffer.from(`${line}\n`)])).rejects.toThrow(UnreadableWatch);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

it("refuses a line without end", async () => {
  await expect(decode(Array(17).fill(Buffer.alloc(2 ** 20, "x")))).rejects.toThrow("16 MiB");
});

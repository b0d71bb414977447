import { Writable } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import { expect, it } from "vitest";
import { Terminal } from "../../src/cli/output/terminal.js";

function stream(properties = {}, error = undefined) {
  const write = (chunk, _, done) => {
    sink.text += chunk;
    done(error);
  };
  const sink = Object.assign(new Writable({ write }), { text: "" }, properties);
  return sink;
}

it.each([
  [true, {}, "\x1b[31ma\x1b[39m\n"],
  [true, { NO_COLOR: "1" }, "a\n"],
  [true, { TERM: "dumb" }, "a\n"],
  [false, {}, "a\n"],
  [false, { FORCE_COLOR: "1" }, "\x1b[31ma\x1b[39m\n"],
])("with isTTY %s and %j writes %j", async (isTTY, env, expected) => {
  const out = stream({ isTTY });
  const terminal = new Terminal(out, stream(), env);
  terminal.print([{ text: "a", style: "red" }]);
  await terminal.close();
  expect(out.text).toBe(expected);
});

it("spells out control characters", () => {
  const err = stream();
  new Terminal(stream(), err, {}).note({ text: "\x1b]0;title\x07\r\n\u202e" });
  expect(err.text).toBe("\\u001b]0;title\\u0007\\u000d\\n\\u202e\n");
});

it("fits live progress to the window, and erases it", async () => {
  const err = stream({ isTTY: true, columns: 10, rows: 4 });
  const terminal = new Terminal(stream(), err, {});
  terminal.showLive([{ text: "a very long line" }, { text: "b" }, { text: "c" }]);
  expect(stripVTControlCharacters(err.text)).toBe("\ra very l…\nb\n\r");
  await terminal.close();
  expect(err.text.endsWith("\r\x1b[2A\x1b[2K\x1b[C\x1b[J\r")).toBe(true);
});

it("shows a plugin's prompt with no progress over it, and no control characters", () => {
  const err = stream({ isTTY: true });
  const terminal = new Terminal(stream(), err, {});
  terminal.showLive([{ text: "working" }]);
  terminal.lend(false);
  err.text = "";
  terminal.relay("\x1b[1mOpen\x1b[0m the page\x07\r\nCode: ");
  terminal.showLive([{ text: "working" }]);
  terminal.relay("ABC");
  terminal.note({ text: "a note" });
  expect(err.text).toBe("Open the page\\u0007\nCode: ABC\na note\n");
  terminal.reclaim(false);
  terminal.showLive([{ text: "working" }]);
  expect(err.text).toContain("working");
});

it("writes nothing to a terminal that a plugin has to itself, and loses nothing", () => {
  const screen = stream({ isTTY: true });
  const terminal = new Terminal(screen, screen, {});
  terminal.lend(true);
  terminal.print([{ text: "a" }]);
  terminal.note({ text: "b" });
  expect(screen.text).toBe("");
  terminal.reclaim(true);
  expect(screen.text).toBe("a\nb\n");
});

it.each([
  ["EPIPE", true],
  ["ENOSPC", false],
])("after %s, says that all wanted output was written: %s", async (code, written) => {
  const terminal = new Terminal(stream({}, Object.assign(new Error(code), { code })), stream(), {});
  terminal.print([{ text: "a" }]);
  expect(await terminal.close()).toBe(written);
});

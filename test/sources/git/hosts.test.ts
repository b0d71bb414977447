import type { RequestListener } from "node:http";
import { createServer } from "node:https";
import { describe, expect, onTestFinished, test } from "vitest";
import { gitError } from "../../../src/sources/git/git-errors.js";
import { certificateAuthority } from "../../support/certificates.js";
import { refusingPort } from "../../support/ports.js";
import { serve } from "../../support/proxy.js";
import { asTenant, failureOf, lowerLimits, over, server, signal, transports } from "./opening.js";

const repository = server.repository();
const id = await repository.commit({ a: "1" });

async function hostThat(answers: RequestListener, name = "127.0.0.1") {
  const authority = await certificateAuthority();
  const port = await serve(createServer(await authority.issue({ names: [name] }), answers));
  return asTenant(`https://127.0.0.1:${port}/shop`, { "ca.crt": authority.cert });
}

describe.each(transports)("over %s", (transport) => {
  test("a host that is down is worth another try", async () => {
    const git = await over[transport](repository);
    server.down();
    await expect(git.refs(signal)).rejects.toMatchObject({ code: "Unreachable" });
    await expect(git.commit(id, signal)).rejects.toMatchObject({ code: "Unreachable" });

    const { port, release } = await refusingPort();
    onTestFinished(release);
    const closed = asTenant(`${transport}://127.0.0.1:${port}/shop`, server[`${transport}Login`]);
    expect((await failureOf(closed)).message).toContain("cannot connect to the host");
  });

  test("a host that hangs is given up", async () => {
    const git = await over[transport](repository);
    server.hang();
    const timeout = (text: string) => ({ code: "Timeout", message: expect.stringContaining(text) });
    lowerLimits({ stall: 200 });
    await expect(git.refs(signal)).rejects.toMatchObject(timeout("no full answer"));
    await expect(git.commit(id, signal)).rejects.toMatchObject(timeout("no data came"));
    lowerLimits({ stall: 60_000, time: 200 });
    await expect(git.commit(id, signal)).rejects.toMatchObject(timeout("no full answer"));
  });
});

test("one tenant's hanging host holds up no other tenant", async () => {
  let asked = 0;
  const hanging = await hostThat(() => asked++);
  const end = new AbortController();
  const calls = Array.from({ length: 6 }, () => [
    hanging.refs(end.signal),
    hanging.commit(id, end.signal),
  ]);
  const ended = Promise.allSettled(calls.flat());
  await expect.poll(() => asked).toBe(5);

  const other = await asTenant(repository.httpsUrl, server.otherLogin, "bank");
  await Promise.all([other.refs(signal), other.commit(id, signal)]);
  expect(asked).toBe(5);
  end.abort();
  for (const call of await ended) expect(call).toMatchObject({ reason: { code: "Aborted" } });
});

test("a redirect is not followed", async () => {
  const paths: string[] = [];
  const error = await failureOf(
    hostThat(({ url }, response) => {
      paths.push(url);
      response.writeHead(301, { location: url.replace("shop", "shop.git") }).end();
    }),
  );
  expect(error.message).toMatch(/redirects, which is not followed.*\.git/);
  expect(paths).toHaveLength(1);
});

test("nothing is fetched by dumb HTTP, which can name other hosts", async () => {
  const paths: string[] = [];
  const git = await hostThat(({ url }, response) => {
    paths.push(url);
    response.end(url.endsWith("HEAD") ? "ref: refs/heads/main\n" : `${id}\trefs/heads/main\n`);
  });
  await expect(git.commit(id, signal)).rejects.toThrow("smart HTTP");
  expect(paths.filter((path) => path.includes("objects"))).toEqual([]);
});

test.each([
  [200, "InvalidConfig"],
  [403, "Unauthorized"],
  [418, "Unavailable"],
  [429, "Unavailable"],
  [503, "Unavailable"],
])("a page with status %i is %s, and is not quoted", async (status, code) => {
  const error = await failureOf(
    hostThat((_, response) =>
      response.writeHead(status, { "content-type": "text/plain" }).end("hunter2\tpage\n"),
    ),
  );
  expect(error.code).toBe(code);
  expect(error.message).not.toContain("hunter2");
});

test("a certificate for another name is refused", async () => {
  const error = await failureOf(hostThat((_, response) => response.end(), "other.test"));
  expect(error.message).toContain("for another name");
});

test.each([
  ["fatal: unable to access 'URL': Could not resolve host: git.test", "name is unknown"],
  ["ssh: Could not resolve hostname git.test: Name or service not known", "name is unknown"],
  ["No user exists for uid 54321\r\nfatal: Could not read from remote", "UID 54321"],
  ["fatal: write error: No space left on device\nfatal: early EOF", "no room in the temporary"],
  ["remote: fatal: No space left on device\nfatal: early EOF", "connection to the host broke"],
  ["ERROR: Repository not found.", "repository was not found"],
])("%j is explained", (stderr, text) => {
  const error = gitError({ url: "URL" }, { status: 128, stdout: Buffer.alloc(0), stderr });
  expect(error.message).toContain(text);
});

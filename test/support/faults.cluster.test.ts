import { describe, expect, it } from "vitest";
import { startFront } from "../oci/front.js";
import { commandDeadline, deadline } from "./deadline.js";
import { checkingFaults, registerFault } from "./faults.js";
import { anyRequest, inTurn, isWrite } from "./link.js";
import { failure, reaction, scenario } from "./scenario.js";

const denyWrites = (request) => (isWrite(request) ? { status: 403 } : undefined);
const complaintAbout = async (test) => (await failure(checkingFaults(async () => test()))).message;

describe.concurrent("the check of injected faults", () => {
  it.fails("fails a test by itself", async (t) => {
    (await scenario(t)).link.intercept(denyWrites);
  });

  // More tests than run at once, so that some wait in the runner's queue.
  it.for([1, 2, 3, 4, 5, 6, 7, 8])("does not fail a concurrent test: %i", async (_, t) => {
    const { link, cluster } = await scenario(t);
    link.intercept(() => ({ status: 403 }));
    t.expect((await failure(cluster.client.list("Role"))).code).toBe("Forbidden");
  });

  it.fails("fails a test that waited in the runner's queue", () => {
    registerFault("a fault");
  });

  it.for([
    ["the link's fault never fired", (link) => link.intercept(denyWrites)],
    [
      "the link's fault 2 of 2 never fired",
      (link) => link.intercept(...inTurn(anyRequest, "pass"), denyWrites),
    ],
    ["the link's fault fired, and must not", (link) => link.forbid(() => "pass")],
    ["the link's mute() never fired", (link) => link.mute()],
    ["the link's muteWatches() never fired", (link) => link.muteWatches()],
    ["the link's drop() never fired", (link) => link.drop()],
    ["the reaction to an event never fired", (_, t) => reaction(t, "health", async () => {})],
    ["the deadline never fired", deadline],
    ["the command's deadline never fired", commandDeadline],
  ])("reports that %s", async ([complaint, inject], t) => {
    const { link, cluster, namespace } = await scenario(t);
    const test = () => (inject(link, t), cluster.client.list("Role", { namespace }));
    t.expect(await complaintAbout(test)).toBe(complaint);
  });
});

it("reports a registry's fault that only ever forwarded", async () => {
  const test = async () => {
    const registry = await startFront({ host: "" }, ({ response }) => response.end());
    const { host } = await startFront(registry, (it) =>
      it.isBlob ? it.response.destroy() : it.forward(),
    );
    expect((await fetch(`http://${host}/v2/shop/manifests/1`)).status).toBe(200);
  };
  expect(await complaintAbout(test)).toBe("the registry's fault never fired");
});

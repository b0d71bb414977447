import { expect, it } from "vitest";
import { configMap } from "../support/objects.js";
import { failure, scenario } from "../support/scenario.js";

it("names the namespace that has a set which was asked for without one", async (t) => {
  const { cluster, namespace } = await scenario(t);
  const name = `only-in-${namespace}`;
  await cluster.objectSet(name, { namespace }).apply([configMap("app")]);
  for (const method of ["history", "rollback", "get", "test", "status"]) {
    expect(await failure(cluster.objectSet(name)[method]())).toMatchObject({
      code: "NotFound",
      message: expect.stringContaining(`as with -n ${namespace}`),
    });
  }
});

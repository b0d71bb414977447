import { expect, it } from "vitest";
import { runningController } from "../../support/controller.js";
import { configMap } from "../../support/objects.js";

const world = runningController();

it.concurrent.for(["Correct", "Report"])(
  "is not Ready while a hold keeps back a revision, and goes on when it ends (drift: %s)",
  async (drift) => {
    const { namespace, put, until, live } = await world.team();
    const release = (k) => put("shop", { source: { inline: [configMap("m", { k })] }, drift });
    const label = (value) => {
      const patch = { metadata: { labels: { "keelson.dev/apply": value } } };
      return world.admin.client.patch("ConfigMap", { namespace, name: "m", patch });
    };
    await release("1");
    await until("shop");
    await label("skip");
    await release("2");
    const message = expect.stringContaining(`kubectl label configmap/m -n ${namespace}`);
    await until("shop", { ready: "False", reason: "NotHealthy", message });
    await label(null);
    await until("shop");
    expect((await live("ConfigMap", "m")).data.k).toBe("2");
  },
);

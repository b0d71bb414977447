import { readFile, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { describe, expect, it } from "vitest";
import { kubectl } from "../support/programs.js";
import {
  certificateKubeconfig,
  freshNamespace,
  serviceAccountKubeconfig,
  sharedSandbox,
} from "../support/sandbox.js";

const whoami = async (kubeconfig) =>
  JSON.parse(await kubectl({ kubeconfig }, ["auth", "whoami", "-o=json"])).status.userInfo;

describe.concurrent("access to a sandbox", () => {
  it("is through a private kubeconfig with an inline authority and token", async () => {
    const { kubeconfig, server } = sharedSandbox();
    const { clusters, users } = JSON.parse(await readFile(kubeconfig, "utf8"));
    expect(server).toMatch(/^https:\/\/127\.0\.0\.1:\d+$/);
    expect(Object.keys(clusters[0].cluster)).toEqual(["server", "certificate-authority-data"]);
    expect(Object.keys(users[0].user)).toEqual(["token"]);
    expect((await stat(dirname(kubeconfig))).mode & 0o077).toBe(0);
    expect((await whoami(kubeconfig)).username).toBe("sandbox-admin");
  });

  it("is open to client certificates from its authority", async () => {
    const kubeconfig = await certificateKubeconfig(sharedSandbox(), "reader", ["readers"]);
    expect(await whoami(kubeconfig)).toMatchObject({
      username: "reader",
      groups: ["readers", "system:authenticated"],
    });
  });

  it("is limited by RBAC for a service account", async () => {
    const namespace = await freshNamespace();
    const kubeconfig = await serviceAccountKubeconfig(sharedSandbox(), namespace, "robot");
    await expect(kubectl({ kubeconfig }, ["get", "secrets"])).rejects.toThrow(
      `"system:serviceaccount:${namespace}:robot" cannot list`,
    );
  });
});

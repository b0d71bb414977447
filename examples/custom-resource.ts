// Gives a custom resource a type, and tries it on a control plane of its own. It needs no cluster.
import { connect, parseManifests, Scheme } from "keelson";
import { startSandbox } from "keelson/testing";

interface Widget {
  spec: { size: number };
  status?: { built: number };
}

const scheme = new Scheme();
const Widget = scheme.register<Widget>("example.com/v1", "Widget");

const definition = parseManifests(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`);

const sandbox = await startSandbox({ controllerManager: false });
const cluster = await connect({ kubeconfig: sandbox.kubeconfig, scheme });

const small = { ...Widget, metadata: { name: "small" }, spec: { size: 1 } };
await cluster.objectSet("widgets").apply([...definition, small]);
await cluster.applier.apply(small, (widget) => {
  widget.spec.size++;
  widget.status = { built: 1 };
});
for (const { metadata, spec, status } of (await cluster.client.list(Widget)).items) {
  console.log(`${metadata.name}: ${status?.built} of ${spec.size} built`);
}

await cluster.close();
await sandbox.stop();

import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";

const meta = (name, namespace) => `metadata:
  name: ${name}
  namespace: ${namespace}
  labels:
    app.kubernetes.io/name: ${name}`;

const application = (name, namespace) => [
  `apiVersion: v1\nkind: ServiceAccount\n${meta(name, namespace)}`,
  `apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\n${meta(name, namespace)}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch]`,
  `apiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding\n${meta(name, namespace)}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ${name}}
subjects:
  - {kind: ServiceAccount, name: ${name}, namespace: ${namespace}}`,
  `apiVersion: v1\nkind: ConfigMap\n${meta(name, namespace)}
data:
  settings.ini: |
${Array.from({ length: 20 }, (_, i) => `    option_${i} = value of ${name} ${i}`).join("\n")}`,
  `apiVersion: v1\nkind: Secret\n${meta(name, namespace)}
stringData:
  password: not-a-real-password-${name}`,
  `apiVersion: v1\nkind: Service\n${meta(name, namespace)}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: ${name}}
  ports:
    - {name: http, port: 80, targetPort: 8080}`,
  `apiVersion: apps/v1\nkind: Deployment\n${meta(name, namespace)}
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: ${name}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: ${name}}
    spec:
      serviceAccountName: ${name}
      containers:
        - name: app
          image: registry.invalid/app:1.0
          ports:
            - {name: http, containerPort: 8080}
          envFrom:
            - secretRef: {name: ${name}}
          resources:
            requests: {cpu: 0.1, memory: 64Mi}
          readinessProbe:
            httpGet: {path: /ready, port: http}
          volumeMounts:
            - {name: settings, mountPath: /etc/app}
      volumes:
        - name: settings
          configMap: {name: ${name}}`,
];

/**
 * YAML documents: a Namespace for every 100 objects, and applications of seven objects each.
 * Another revision changes one Deployment in each Namespace, and nothing else.
 */
export function workload(count, revision) {
  const documents = [];
  for (let n = 0; documents.length < count; n++) {
    const namespace = `bench-${n}`;
    documents.push(`apiVersion: v1\nkind: Namespace\nmetadata:\n  name: ${namespace}`);
    const objects = Array.from({ length: 15 }, (_, i) => application(`app-${i}`, namespace)).flat();
    objects[6] = objects[6].replace("app:1.0", `app:1.${revision}`);
    documents.push(...objects.slice(0, 99));
  }
  return documents.slice(0, count);
}

/** One file serves every tool: for Helm, it is the only template of a chart. */
export async function save(chart, documents) {
  const path = join(chart, "templates", "objects.yaml");
  await mkdir(join(chart, "templates"), { recursive: true });
  await writeFile(join(chart, "Chart.yaml"), "apiVersion: v2\nname: bench\nversion: 1.0.0\n");
  await writeFile(path, `${documents.join("\n---\n")}\n`);
  return { path, chart };
}

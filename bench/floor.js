// The least that a client can do and still validate before it writes. It keeps no inventory and
// does no discovery, and it is told what changed.
//
//   node floor.js KUBECONFIG FILE create
//   node floor.js KUBECONFIG FILE update [INDEX...]
import { readFileSync } from "node:fs";
import { connect } from "node:http2";
import yaml from "js-yaml";

const [kubeconfig, file, mode, ...changed] = process.argv.slice(2);
const { clusters, users } = JSON.parse(readFileSync(kubeconfig, "utf8"));
const { server, "certificate-authority-data": authority } = clusters[0].cluster;
const session = connect(server, { ca: atob(authority) });
const objects = yaml.loadAll(readFileSync(file, "utf8"));

function request(method, path, answerKind, body) {
  const stream = session.request({
    ":method": method,
    ":path": path,
    authorization: `Bearer ${users[0].user.token}`,
    accept: `application/json;as=${answerKind};g=meta.k8s.io;v=v1`,
    "content-type": "application/apply-patch+yaml",
  });
  if (body) stream.end(JSON.stringify(body));
  return new Promise((resolve, reject) => {
    stream.on("response", ({ ":status": status }) => {
      if (status >= 300) reject(new Error(`${method} ${path} answered ${status}`));
    });
    stream.on("error", reject).on("end", resolve).resume();
  });
}

function collection({ apiVersion, kind }, namespace) {
  const root = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
  return `${root}${namespace ? `/namespaces/${namespace}` : ""}/${kind.toLowerCase()}s`;
}

async function inParallel(items, action) {
  const queue = items.values();
  const worker = async () => {
    for (const item of queue) await action(item);
  };
  await Promise.all(Array.from({ length: 32 }, worker));
}

async function validateAndApply(batch) {
  for (const query of ["&dryRun=All", ""]) {
    await inParallel(batch, (object) => {
      const { name, namespace, labels } = object.metadata;
      const path = `${collection(object, namespace)}/${name}?fieldManager=floor&force=true&fieldValidation=Ignore${query}`;
      const metadata = { ...object.metadata, labels: { ...labels, floor: "true" } };
      return request("PATCH", path, "PartialObjectMetadata", { ...object, metadata });
    });
  }
}

if (mode === "create") {
  await validateAndApply(objects.filter(({ kind }) => kind === "Namespace"));
  await validateAndApply(objects.filter(({ kind }) => kind !== "Namespace"));
} else {
  await inParallel(new Set(objects.map((object) => collection(object))), (path) =>
    request("GET", `${path}?labelSelector=floor`, "PartialObjectMetadataList"),
  );
  await validateAndApply(changed.map((index) => objects[index]));
}
session.close();

// Writes src/kubernetes/index.ts, the types of the built-in kinds, from the OpenAPI of a sandbox.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { typeText } from "../src/cli/types/type-text.js";
import { connect } from "../src/index.js";
import { builtInApiVersions } from "../src/objects/built-in-kinds.js";
import { startSandbox } from "../src/sandbox/index.js";

/** Where the schema says less than is known. The server returns every quantity as a string. */
const aliases = {
  Quantity: 'string & { readonly "~quantity"?: never }',
  IntOrString: "number | string",
  JSONSchemaPropsOrArray: "JSONSchemaProps | JSONSchemaProps[]",
  JSONSchemaPropsOrBool: "JSONSchemaProps | boolean",
  JSONSchemaPropsOrStringArray: "JSONSchemaProps | string[]",
};

const sandbox = await startSandbox({ controllerManager: false });
const { client } = await connect({ kubeconfig: sandbox.kubeconfig });
const read = async (path) => JSON.parse((await client.request(path)).text);
const { gitVersion } = await read("/version");
const schemas = {};
for (const apiVersion of new Set(Object.values(builtInApiVersions))) {
  const path = `/openapi/v3/${apiVersion.includes("/") ? "apis" : "api"}/${apiVersion}`;
  Object.assign(schemas, (await read(path)).components.schemas);
}
await sandbox.stop();

const referenceOf = (schema) => (schema.allOf?.[0] ?? schema).$ref?.split("/").at(-1);
const lastWordOf = (id) => id.split(".").at(-1);

/** The apiVersion and kind of each built-in kind, by the id of its schema. */
const heads = new Map(
  Object.entries(schemas).flatMap(([id, schema]) =>
    (schema["x-kubernetes-group-version-kind"] ?? [])
      .map(({ group, version, kind }) => ({
        apiVersion: group ? `${group}/${version}` : version,
        kind,
      }))
      .filter(({ apiVersion, kind }) => builtInApiVersions[kind] === apiVersion)
      .map((head) => [id, head]),
  ),
);

// A set's iteration visits what is added meanwhile.
const ids = new Set(heads.keys());
for (const id of ids) {
  for (const [, reached] of JSON.stringify(schemas[id]).matchAll(
    /"#\/components\/schemas\/(.+?)"/g,
  )) {
    ids.add(reached);
  }
}

/** A name that several groups use starts with the group, but for the core group and metadata. */
function nameOf(id) {
  const [group, , name] = id.split(".").slice(-3);
  const isShared = [...ids].some((other) => other !== id && lastWordOf(other) === name);
  const isQualified = isShared && !["core", "meta"].includes(group);
  return isQualified ? `${group[0].toUpperCase()}${group.slice(1)}${name}` : name;
}

/** Without descriptions, and without enums, to which every release may add. */
function bare(schema) {
  const isDropped = (key, value) =>
    (key === "description" && typeof value === "string") ||
    (key === "enum" && Array.isArray(value));
  return JSON.parse(JSON.stringify(schema), (key, value) =>
    isDropped(key, value) ? undefined : value,
  );
}

function declarationOf(id) {
  const name = nameOf(id);
  const schema = bare(schemas[id]);
  for (const [field, value] of Object.entries(heads.get(id) ?? {})) {
    schema.properties[field].enum = [value];
  }
  if (!schema.properties) schema["x-kubernetes-preserve-unknown-fields"] = true;
  const named = (it) => referenceOf(it) && nameOf(referenceOf(it));
  const text = aliases[name] ?? typeText(schema, { path: id, depth: 0, nameOf: named });
  const declaration = schema.properties ? `interface ${name} ${text}` : `type ${name} = ${text};`;
  return `/** \`${id}\` */\nexport ${declaration}\n`;
}

const header = `// The types of the built-in kinds and of their parts, as Kubernetes ${gitVersion} serves them.
// Written by \`npm run kubernetes-types\`; do not edit. The schemas are those of the Kubernetes
// Authors, under the Apache License 2.0.
`;
const text = [header, ...[...ids].sort().map(declarationOf)].join("\n");
writeFileSync(join(import.meta.dirname, "../src/kubernetes/index.ts"), text);

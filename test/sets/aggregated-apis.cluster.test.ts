// An aggregated API server with its own storage may refuse to create an object by an apply.
import { it } from "vitest";
import { ahead, isWrite } from "../support/link.js";
import { widget, widgetCrd } from "../support/objects.js";
import { actions, failure, outcomes, scenario } from "../support/scenario.js";

const status = (code, message, details?) => ({
  status: code,
  body: { kind: "Status", code, message, details },
});
const isCreateByApply = ({ path, body }) =>
  path.includes("/widgets/") && body.includes('"resourceVersion":"1"');

it.concurrent.for([
  status(
    422,
    "error with field Metadata.ResourceVersion = '1' (field must not be set for a Create request)",
  ),
  status(500, "resourceVersion should not be set on objects to be created"),
  status(404, 'widgets "w" not found', { kind: "widgets", name: "w" }),
])("creates where the server answers $body.message", async (refusal, t) => {
  const { set, link, outside, live, namespace } = await scenario(t);
  const group = `${namespace}.example.com`;
  await outside([widgetCrd(group)]);
  const refuse = (request) => (isCreateByApply(request) ? refusal : undefined);
  link.intercept(refuse);
  const object = (spec) => ({ ...widget(group, "w"), spec });
  t.expect(actions(await set.apply([object({ a: 1, b: 2 })]))).toEqual({ "Widget/w": "created" });
  t.expect(outcomes(await set.plan([object({ a: 1, b: 2 })], { verify: true }))).toEqual({});
  await set.apply([object({ a: 3 })], { conflicts: "fail" });
  t.expect((await live(object({}), "w")).spec).toEqual({ a: 3 });

  // An object that appears meanwhile is still not overwritten.
  await set.delete();
  const isPost = (it) => it.method === "POST" && isWrite(it) && it.path.includes("/widgets");
  link.intercept(
    refuse,
    ahead(isPost, () => outside([object({ theirs: 1 })])),
  );
  const error = await failure(set.apply([object({ a: 1 })]));
  t.expect(outcomes(error.changes)).toEqual({ "Widget/w": "failed NotOwned" });
});

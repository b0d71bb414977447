// Guards that keep the bindings and roles from which the run's user has the rights that it needs.
import type { Impersonation } from "../../client/config/connection-config.js";
import { entriesAt } from "../../health/conditions.js";
import type { ResourceAttributes } from "../../kubernetes/index.js";
import { fieldAt } from "../../objects/field-path.js";
import { groupBy } from "../../objects/grouping.js";
import { groupKindOf, idOf, refOf, subjectOf, type ObjectRef } from "../../objects/identity.js";
import { isBinding, isClusterRole, isNamespace, isRole, rbacVersion } from "../../objects/kinds.js";
import type { Fields, KubeObject } from "../../objects/kube-object.js";
import type { Ordered } from "../input/order.js";
import { getLive } from "../live/live-state.js";
import { hasLabels, type Labels } from "../owner.js";
import { unlessOutage } from "../refusals.js";
import {
  allows,
  attributesOf,
  binds,
  review,
  roleOf,
  userOf,
  type Actor,
  type Review,
} from "./access.js";
import { leaves, stays, type DeleteAction } from "./delete-step.js";
import type { Guard, GuardContext } from "./plan-deletes.js";

interface RequiredWrites {
  /** What the run deletes. */
  going: readonly ObjectRef[];
  /** What this run or the next must still be able to write. */
  written?: readonly ObjectRef[];
  /** While planning, what the run will have written by then, by id. */
  planned?: ReadonlyMap<string, KubeObject>;
}

/** A request that is allowed now, and must stay so. */
interface Right {
  actor: Actor;
  request: ResourceAttributes;
  grant: NonNullable<Review["grant"]>;
  /** The objects that it is needed for. None for the right to impersonate. */
  refs: readonly ObjectRef[];
}

export function lockout(why: string): DeleteAction {
  return { action: "kept", reason: "Lockout", message: `${why}; another user can delete it` };
}

/** Keeps a binding, a role or their Namespace, unless a binding that stays gives the same right. */
export const grantsOwnRights =
  (work: RequiredWrites): Guard<Ordered> =>
  async (live, { id, ref }, context) => {
    const { run, graph } = context;
    const mayGrant = isBinding(live) || isRole(live) || isNamespace(live);
    if (!mayGrant || live.metadata.deletionTimestamp) return undefined;
    const rights = new Rights(work, context);
    for (const right of await graph.remember("own rights", () => rights.needed())) {
      if (right.refs.length > 0 && right.refs.every((it) => idOf(it) === id)) continue;
      if (!(await rights.comesFrom(right, live)) || (await rights.outlasts(right, live))) continue;
      // A user who may not delete it loses nothing, and is told of the refusal instead.
      if (!(await review(run, await attributesOf(run, "delete", ref)))?.allowed) return undefined;
      const { verb, resource } = right.request;
      return lockout(`without it, this run's user could not ${verb} ${resource}`);
    }
    return undefined;
  };

/** A binding that is kept would be of no use without its role. */
export const roleOfKeptBinding: Guard<Ordered> = async (live, { id }, { run, decided }) => {
  if (!isRole(live) || live.metadata.deletionTimestamp) return undefined;
  for (const { item, reason } of decided) {
    if ((reason !== "InUse" && reason !== "Lockout") || !isBinding(item.ref)) continue;
    const roleRef = fieldAt(await getLive(run, item.ref), "roleRef");
    if (idOf(roleOf(item.ref, roleRef)) !== id) continue;
    return { action: "kept", reason, message: `${subjectOf(item.ref)} needs it` };
  }
  return undefined;
};

class Rights {
  /** Whatever the plan says, an object may yet go until this pass has kept it. */
  readonly #mayGo: Set<string>;

  constructor(
    private readonly work: RequiredWrites,
    private readonly context: GuardContext<Ordered>,
  ) {
    this.#mayGo = new Set(work.going.map(idOf));
    for (const { item } of context.decided.filter(stays)) this.#mayGo.delete(item.id);
  }

  async needed(): Promise<Right[]> {
    const { run } = this.context;
    const rights = (await this.#isAdministrator(run)) ? [] : await this.#overObjects();
    const { impersonation } = run.client;
    if (!impersonation) return rights;
    const actor = { client: impersonation.by, signal: run.signal };
    for (const request of requestsToImpersonate(impersonation.as)) {
      const grant = (await review(actor, request))?.grant;
      if (grant) rights.push({ actor, request, grant, refs: [] });
    }
    return rights;
  }

  async comesFrom(
    { grant: { binding, role }, request }: Right,
    live: KubeObject,
  ): Promise<boolean> {
    if (isNamespace(live)) return binding.namespace === live.metadata.name;
    if ([binding, role].some((it) => idOf(it) === idOf(refOf(live)))) return true;
    if (!isClusterRole(live) || !isClusterRole(role) || !live.metadata.labels) return false;
    // An aggregated ClusterRole has the rules of those that it selects.
    const selectors = entriesAt(await this.#read(role), "aggregationRule", "clusterRoleSelectors");
    const selects = ({ matchLabels = {} }: Fields): boolean =>
      hasLabels(live, matchLabels as Labels);
    return selectors.some(selects) && allows(await this.#read(refOf(live)), request);
  }

  /** Whether another binding is known to give the right. One that cannot be read does not count. */
  async outlasts({ actor, request, grant }: Right, live: KubeObject): Promise<boolean> {
    const { run, graph } = this.context;
    const user = await graph.remember(`user ${actor === run}`, () => userOf(actor));
    const { namespace } = request;
    const bindings = [
      ...(await this.#bindings("ClusterRoleBinding")),
      ...(namespace && !isNamespace(live) ? await this.#bindings("RoleBinding", namespace) : []),
    ];
    for (const binding of bindings.filter((it) => binds(it, user))) {
      const role = roleOf(refOf(binding), binding.roleRef);
      const mayGo = [refOf(binding), role].some((it) => this.#mayGo.has(idOf(it)));
      if (mayGo || binding.metadata.deletionTimestamp) continue;
      if (isBinding(live) && idOf(role) === idOf(grant.role)) return true;
      const other = await this.#read(role);
      if (allows(other, request) && !(isClusterRole(live) && other?.aggregationRule)) return true;
    }
    return false;
  }

  /** One review in place of one for each kind and namespace. */
  async #isAdministrator(actor: Actor): Promise<boolean> {
    const answer = await review(actor, { verb: "*", group: "*", resource: "*" });
    const sources = Object.values<ObjectRef>(answer?.grant ?? {});
    if (!answer?.allowed || sources.some((it) => this.#mayGo.has(idOf(it)))) return false;
    const role = this.work.going.some(isClusterRole) ? answer.grant?.role : undefined;
    return !role || !(await this.#read(role))?.aggregationRule;
  }

  async #overObjects(): Promise<Right[]> {
    const { run, decided } = this.context;
    const { going, written = [] } = this.work;
    const gone = new Set(decided.filter(leaves).map(({ item }) => item.id));
    const left = going.filter((it) => !gone.has(idOf(it)));
    const scopeOf = (it: ObjectRef): string =>
      `${groupKindOf(it)} ${isNamespace(it) ? it.name : it.namespace}`;
    const uses = Object.entries({ delete: left, patch: written, get: [...left, ...written] });
    const questions = uses.flatMap(([verb, refs]) =>
      [...groupBy(refs, scopeOf).values()].map((group) => ({ verb, group })),
    );
    const rightsTo = async (verb: string, refs: ObjectRef[], byName = false): Promise<Right[]> => {
      const named = refs[0] && (await attributesOf(run, verb, refs[0]));
      if (!named) return [];
      const request = byName ? named : { ...named, name: undefined };
      const { allowed, grant } = (await review(run, request)) ?? {};
      if (allowed !== false || byName) return grant ? [{ actor: run, request, grant, refs }] : [];
      // A role may allow only certain names.
      return (await run.map(refs, (ref) => rightsTo(verb, [ref], true))).flat();
    };
    return (await run.map(questions, ({ verb, group }) => rightsTo(verb, group))).flat();
  }

  #bindings(kind: string, namespace?: string): Promise<KubeObject[]> {
    const { run, graph } = this.context;
    return graph.remember(`${kind}s in ${namespace}`, async () => {
      const { client, signal } = run;
      const listing = client.list({ apiVersion: rbacVersion, kind }, { namespace, signal });
      const live = (await listing.catch(unlessOutage))?.items ?? [];
      const planned = [...(this.work.planned?.values() ?? [])].filter(
        (it) => isBinding(it) && it.metadata.namespace === namespace,
      );
      return [...new Map([...live, ...planned].map((it) => [it.metadata.name, it])).values()];
    });
  }

  async #read(ref: ObjectRef): Promise<KubeObject | undefined> {
    const { run, graph } = this.context;
    const reading = (): Promise<KubeObject | undefined> => getLive(run, ref).catch(unlessOutage);
    return this.work.planned?.get(idOf(ref)) ?? graph.remember(`whole ${idOf(ref)}`, reading);
  }
}

function requestsToImpersonate({ user, groups = [] }: Impersonation): ResourceAttributes[] {
  const [, namespace, name] = /^system:serviceaccount:([^:]+):([^:]+)$/.exec(user) ?? [];
  return [
    name ? { resource: "serviceaccounts", namespace, name } : { resource: "users", name: user },
    ...groups.map((group) => ({ resource: "groups", name: group })),
  ].map((it) => ({ verb: "impersonate", ...it }));
}

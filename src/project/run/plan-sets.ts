// Plans the sets of a project on one cluster, each knowing what its dependencies will have written.
import { applyEntryOf } from "../../apply/managed-fields/field-owners.js";
import type { Earlier } from "../../apply/plan/plan-steps.js";
import type { Run } from "../../apply/run.js";
import { Memo } from "../../async/memo.js";
import { writes } from "../../objects/change-set.js";
import { hasCode, withAddedLine, withPlace } from "../../objects/errors.js";
import { groupKindOf, idOf } from "../../objects/identity.js";
import { isNamespace } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { currentOf } from "../../sets/history/history.js";
import type { ObjectSet } from "../../sets/object-set.js";
import type { ApplyOptions } from "../../sets/options.js";
import { declarationOf } from "../../sets/plan/declaration.js";
import { planSet } from "../../sets/plan/plan-set.js";
import type { SetPlan } from "../../sets/plan/set-plan.js";
import type { SavedSet } from "../../sets/saved-plan/saved-set.js";
import type { Content } from "../../sources/source.js";
import type { ProjectSet, SetRef } from "../project-set.js";
import { dependenciesOf } from "./in-order.js";
import type { ClusterRun } from "./project-run.js";
import { refuseOtherProject } from "./recorded-sets.js";

export interface PlannedSet extends SetRef {
  handle: ObjectSet;
  options: ApplyOptions;
  /** What the plan is of. */
  input: { load: () => Promise<Content> } | { saved: SavedSet };
  plan: SetPlan;
  earlier: Earlier;
  /** On the clock of `performance`. */
  time: number;
  /** Has the values that no output of a later run may show. */
  mask: Run["mask"];
}

/** The flags of a run, which win over a set's own fields. */
export type Overrides = Pick<
  ApplyOptions,
  "adopt" | "rerender" | "verify" | "message" | "deleteData" | "maxDeletes" | "recreate"
>;

export class SetPlanner {
  readonly #planned = new Memo<Promise<PlannedSet>>();

  constructor(
    private readonly on: ClusterRun,
    readonly sets: readonly ProjectSet[],
    /** Those that the run applies. */
    readonly selected: readonly ProjectSet[],
    private readonly overrides: Overrides,
    private readonly isPreview: boolean,
  ) {
    // A read that fails is reported by its set's plan.
    for (const set of selected) set.load().catch(() => undefined);
  }

  /** Each set is planned once. One that is not selected is planned only to learn what it declares. */
  plan(set: ProjectSet): Promise<PlannedSet> {
    return this.#planned.once(set.name, () => this.#plan(set));
  }

  /** As `plan`, for a run that must not go on without knowing what another set declares. */
  consult(set: ProjectSet): Promise<PlannedSet> {
    return this.plan(set).catch((error: unknown) => {
      throw withPlace(error, `cannot tell which objects move to or from the set ${set.name}`);
    });
  }

  /** Plans the same objects again, with further options. */
  async amend(planned: PlannedSet, more: ApplyOptions): Promise<PlannedSet> {
    const { handle, plan, earlier } = planned;
    const options = { ...planned.options, ...more };
    const declaration = declarationOf(plan.input, plan.adoption?.input);
    const amended = await withPlanned(this.on, planned, (run) =>
      planSet(
        run,
        handle.identity,
        { declaration },
        { ...options, earlier, isPreview: plan.isPreview },
      ),
    );
    return { ...planned, options, plan: amended };
  }

  /** Names the set that brings a kind which another one lacks. */
  async explain(error: unknown): Promise<unknown> {
    if (!hasCode(error, "UnknownKind")) return error;
    const kinds = new Set(error.changes?.entries.map(groupKindOf));
    const others = await Promise.allSettled(this.selected.map((it) => this.plan(it)));
    const owner = others
      .flatMap((it) => (it.status === "fulfilled" ? it.value : []))
      .find(({ plan }) => plan.steps.some(({ desired }) => kinds.has(desired.defines ?? "")));
    return owner
      ? withAddedLine(error, `The set ${owner.name} brings that CRD; add it to dependsOn`)
      : error;
  }

  async #plan(set: ProjectSet): Promise<PlannedSet> {
    const { on, selected, overrides } = this;
    const isSelected = selected.includes(set);
    const before = dependenciesOf(set, this.sets).filter(
      (it) => !isSelected || selected.includes(it),
    );
    const dependencies = await Promise.all(before.map((it) => this.plan(it)));
    const earlier = earlierOf(dependencies);
    const { dependsOn, deletion, serviceAccountName } = set;
    const { project: name, environment } = on.run;
    const project = { name, environment, dependsOn, deletion, serviceAccountName };
    const given = Object.entries(overrides).filter(([, value]) => value !== undefined);
    const options: ApplyOptions = { ...set.options, ...Object.fromEntries(given), project };
    const handle = await on.handleOf(set, earlier);
    const isPreview = this.isPreview || !isSelected;
    const load = (): Promise<Content> => set.load();
    const running = { ...on.optionsFor(set, options), ...(!isSelected && { onEvent: undefined }) };
    return handle.withRun(running, async (run) => {
      const planOf = (): Promise<SetPlan> =>
        planSet(run, handle.identity, load, { ...options, earlier, isPreview });
      let plan = await planOf();
      options.isRenderOutdated = looksUpChanges(plan, dependencies);
      if (options.isRenderOutdated) plan = await planOf();
      if (isSelected) checkRecord(on, plan);
      const made = { plan, earlier, time: performance.now(), mask: run.mask };
      return { ...set, handle, options, input: { load }, ...made };
    });
  }
}

export function earlierOf(dependencies: readonly PlannedSet[]): Earlier {
  const steps = dependencies.flatMap(({ plan }) => plan.steps.filter(writes));
  const namespaces = [
    ...dependencies.flatMap(({ plan }) => (plan.createsNamespace ? plan.set.namespace : [])),
    ...steps.flatMap(({ action, desired: { ref } }) =>
      action === "created" && isNamespace(ref) ? ref.name : [],
    ),
  ];
  return { steps, namespaces };
}

/** A further run on a set that has been planned. It writes nothing. */
export function withPlanned<T>(
  on: ClusterRun,
  planned: PlannedSet,
  body: (run: Run) => Promise<T>,
): Promise<T> {
  return planned.handle.withRun(on.optionsFor(planned, planned.options), (run) => {
    run.mask.addAll(planned.mask);
    return body(run);
  });
}

/** Whether a dependency writes what an installed chart looks up, in this run or since the chart's revision. */
function looksUpChanges(
  { basis, input, owner }: SetPlan,
  dependencies: readonly PlannedSet[],
): boolean {
  const current = currentOf(basis?.inventory.history);
  const ids = new Set(input.content.chart?.lookups?.map(idOf));
  if (!current || ids.size === 0) return false;
  const isNewer = (live: KubeObject): boolean =>
    Date.parse(applyEntryOf(live, owner.field)?.time ?? "") > Date.parse(current.time);
  return dependencies
    .flatMap(({ plan }) => plan.steps)
    .some(
      (step) => ids.has(step.desired.id) && (writes(step) || (!!step.live && isNewer(step.live))),
    );
}

/** A change to the record shows in no object's diff. */
function checkRecord(on: ClusterRun, { basis, policy: { project }, set }: SetPlan): void {
  const recorded = basis?.inventory.project;
  refuseOtherProject(on, set.name, recorded);
  if (recorded?.deletion === "Orphan" && project?.deletion !== "Orphan")
    on.warn(`the set ${set.name} loses deletion: Orphan, so its objects will be deleted with it`);
}

import { resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { KombustionError } from "../../diagnostics/diagnostic.js";
import { fromJson, isMapping, type Mapping, Sensitive, toJson, type Value } from "../../documents/value.js";
import type { ValueOf } from "../../plugin-api/schema.js";
import { checkValue } from "../../schemas/check.js";
import type { Host } from "../connections/host.js";
import { describeMismatches } from "../language/files.js";
import type { Play, Step } from "../language/model.js";
import { MODIFIERS } from "../language/modifiers.js";
import { NOT_YET, Refusal } from "../modules/contract.js";
import type { RunContext } from "../run/context.js";
import type { Outcome } from "../run/events.js";
import type { HostState } from "../run/host-state.js";
import { dataLayer, type Variable } from "../variables/layer.js";
import { KnownAtApply, UNKNOWN } from "../variables/pending.js";
import type { VariableScope } from "../variables/scope.js";
import { builtInActor } from "./built-in-actor.js";
import { describeConverged } from "./describe.js";
import { explainFailure } from "./failures.js";
import { Preparation } from "./preparation.js";
import { checkDelegate, elevation, type Reach, targetOf } from "./reach.js";
import { type Actor, type Converged, converge, isChange } from "./state-machine.js";
import type { TaskScopes } from "./task-scopes.js";

type Modifiers = ValueOf<typeof MODIFIERS>;

/** One task on one host. */
export interface Setting extends Step {
  readonly run: RunContext;
  readonly play: Play;
  readonly host: HostState;
  readonly scopes: TaskScopes;
}

/** One item of a task, or a task with no items: from rendering to its last attempt. */
export class ItemRun {
  readonly scope: VariableScope;
  /** Where it acted, if that is not its own host. */
  delegate: string | undefined;
  readonly #variables: Map<string, Variable>;
  #reach: Promise<Reach> | undefined;

  constructor(
    private readonly setting: Setting,
    item: Variable,
  ) {
    const { task, host, scopes, run } = setting;
    const delegated = task.modifiers.has("delegate_to")
      ? dataLayer(new Map([["delegate_host", host.name]]), "delegate_to")
      : [];
    this.#variables = new Map([["item", item], ...delegated]);
    this.scope = scopes.scope(this.#variables, async () => {
      const [{ HostMachine }, { target, access }] = await Promise.all([import("./host-machine.js"), this.#reached()]);
      return new HostMachine((work) => run.connections.use(target, access, work));
    });
  }

  /** A failure to render or to connect is thrown, as neither `retry` nor `ignore_errors` covers it. */
  async run(onRetry: (failed: Outcome, attempt: number, attempts: number) => void): Promise<Outcome> {
    const { run, task, host, scopes } = this.setting;
    const modifiers = await this.#modifiers(this.scope, ["notify", "retry", "delay", "ignore_errors", "save"]);
    const reach = await this.#reached();
    const forecast = run.settings.isPlanning ? run.forecastFor(reach.target.name) : undefined;
    const preparation = new Preparation(task, this.scope, forecast, { run, host, scopes });
    const actorOn = await this.#prepare(preparation);
    const attempts = modifiers.ignore_errors ? 1 : 1 + (modifiers.retry ?? 0);
    for (let attempt = 1; ; attempt++) {
      try {
        const converged = await run.connections.use(reach.target, reach.access, (on) =>
          actorOn(on, (actor) => converge(actor, run.settings.isPlanning)),
        );
        return await this.#conclude(converged, preparation, modifiers);
      } catch (error) {
        if (error instanceof Refusal && error.more.code === NOT_YET && forecast?.isAhead)
          throw new KnownAtApply(`${error.message}, which an earlier task may change`);
        const errors = explainFailure(error, task, preparation.isSecret);
        if (errors.some(({ code }) => code === "unreachable") || run.signal.aborted) throw new KombustionError(errors);
        const failed: Outcome = { status: "failed", errors, ignored: modifiers.ignore_errors || undefined };
        if (attempt >= attempts) return failed;
        onRetry(failed, attempt, attempts);
        await setTimeout((modifiers.delay ?? 1) * 1000, undefined, { signal: run.signal }).catch(() => {
          throw new KombustionError(errors);
        });
      }
    }
  }

  /** In a plan, for a task that could not be followed: it may change its host, save a result and notify. */
  async assumeAnything(): Promise<void> {
    const { run, task, host } = this.setting;
    const assigns = "builtIn" in task.module ? task.module.builtIn.assigns : undefined;
    const assigned = assigns === undefined ? undefined : task.keys.get(assigns);
    const { save, notify } = await this.#modifiers(this.scope, ["save", "notify"]).catch((): Modifiers => ({}));
    for (const name of [...(isMapping(assigned) ? assigned.keys() : []), save]) this.#save(name, UNKNOWN);
    this.#notify(notify);
    const isPassive = "builtIn" in task.module && task.module.builtIn.passive !== undefined;
    if (!isPassive) run.forecastFor(this.delegate ?? host.name).add();
  }

  async #prepare(
    preparation: Preparation,
  ): Promise<(on: Host, work: (actor: Actor) => Promise<Converged>) => Promise<Converged>> {
    const { task, scopes } = this.setting;
    const { module } = task;
    try {
      if ("builtIn" in module) {
        const action = await preparation.action(module.builtIn);
        return (on, work) => work(builtInActor(task.tag, module.builtIn, action, on));
      }
      const [{ pluginActor }, calls, keys] = await Promise.all([
        import("./plugin-actor.js"),
        scopes.calls(),
        preparation.keys(),
      ]);
      return (on, work) =>
        calls.within(
          () => task.place,
          (frame) => work(pluginActor(task, keys, on, frame, preparation)),
        );
    } catch (error) {
      throw new KombustionError(explainFailure(error, task, preparation.isSecret));
    }
  }

  async #conclude(converged: Converged, preparation: Preparation, { save, notify }: Modifiers): Promise<Outcome> {
    const { run, task } = this.setting;
    let { status, done } = converged;
    const result = fromJson((done ?? converged.verdict).result ?? null);
    if (done === undefined && status !== "matched") this.#save(save, UNKNOWN);
    else this.#save(save, preparation.isSecret ? asSecret(result) : result);
    if (done !== undefined && "builtIn" in task.module)
      done = (await task.module.builtIn.conclude?.(done, preparation)) ?? done;
    if (status === "executed" && done?.changed === false) status = "passive";
    if (isChange(status)) this.#notify(notify);
    const { forecast, subject } = preparation;
    if (isChange(status)) forecast?.add(subject?.path, subject?.recurses === true && status !== "created");
    return describeConverged({ ...converged, status, done }, preparation.isSecret, run.settings);
  }

  #save(name: string | undefined, value: Value): void {
    const { host, task } = this.setting;
    if (name !== undefined)
      host.assign(dataLayer(new Map([[name, value]]), `saved at ${task.place.file}:${task.place.line}`));
  }

  #notify(name: string | undefined): void {
    if (name !== undefined && !this.setting.isHandler) this.setting.host.notified.add(name);
  }

  #reached(): Promise<Reach> {
    this.#reach ??= this.#findReach();
    return this.#reach;
  }

  async #findReach(): Promise<Reach> {
    const { run, play, task, host, scopes } = this.setting;
    const { settings } = run;
    const given = await this.#modifiers(scopes.scope(this.#variables), ["sudo", "delegate_to", "timeout"]);
    const {
      delegate_to: name = host.name,
      sudo = play.sudo ?? settings.sudo,
      timeout = settings.timeoutSeconds,
    } = given;
    const state = run.host(name);
    checkDelegate(name, host.name, state !== undefined, settings.allowsLocalDelegation);
    if (name !== host.name) this.delegate = name;
    return {
      target: state === undefined ? { name, ssh: undefined } : await targetOf(state, play, run),
      access: {
        directory: resolve(run.directory, task.home.folder),
        sudo: elevation(sudo, play.sudoTemplate),
        timeoutSeconds: timeout,
      },
    };
  }

  async #modifiers(scope: VariableScope, keys: readonly (keyof Modifiers)[]): Promise<Modifiers> {
    const { task, scopes } = this.setting;
    const rendered: Mapping = new Map();
    for (const key of keys) {
      const value = task.modifiers.has(key)
        ? scopes.reveal(await scope.settled(await scope.compute(task.modifiers, key)))
        : null;
      if (value !== null) rendered.set(key, value);
    }
    if (rendered.size === 0) return {};
    const { value, mismatches } = checkValue(rendered, MODIFIERS, { isUntypedText: () => true });
    if (mismatches.length === 0) return toJson(value) as Modifiers;
    const about = { code: "bad-task", subject: `!${task.tag}`, place: task.place };
    throw new KombustionError(describeMismatches(mismatches, task.modifiers, about));
  }
}

/** An exit status says too little to hide, and playbooks print it. */
function asSecret(result: Value): Value {
  if (!isMapping(result) || typeof result.get("rc") !== "number") return new Sensitive(result);
  return new Map(Array.from(result, ([key, value]) => [key, key === "rc" ? value : new Sensitive(value)]));
}

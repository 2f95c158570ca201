import { resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { failure, KombustionError } from "../../diagnostics/diagnostic.js";
import { fromJson, isMapping, Sensitive, type Value } from "../../documents/value.js";
import type { Host } from "../connections/host.js";
import type { Target } from "../connections/target.js";
import { isComputed } from "../language/keys.js";
import { NOT_YET, Refusal } from "../modules/contract.js";
import type { Outcome } from "../run/events.js";
import { subscriptionsOf } from "../run/select.js";
import { dataLayer, type Variable } from "../variables/layer.js";
import { KnownAtApply, UNKNOWN } from "../variables/pending.js";
import type { VariableScope } from "../variables/scope.js";
import { builtInActor } from "./built-in-actor.js";
import { describeConverged } from "./describe.js";
import { explainFailure } from "./failures.js";
import { type Modifiers, renderModifiers } from "./modifiers.js";
import { Notification } from "./notification.js";
import { Preparation } from "./preparation.js";
import { checkDelegate, elevation, type Reach } from "./reach.js";
import { type Actor, type Converged, converge, isChange } from "./state-machine.js";
import { requireSameAddress, withSshHint } from "./target.js";
import type { Setting } from "./task-context.js";
import { TaskScopes } from "./task-scopes.js";
import { needsHost, neverChanges } from "./traits.js";

/** What a plan says of a command whose `changed_when` is false. */
export const NOT_RUN = { status: "passive", message: "runs at apply, and counts as no change", notRun: true } as const;

const NO_HOST = {} as Host;

/** The targets that a task has connected to. Each play has targets of its own. */
const connected = new WeakSet<Target>();

/** One item of a task, or a task with no items: from rendering to its last attempt. */
export class ItemRun {
  readonly scope: VariableScope;
  /** Where it acted, if that is not its own host. */
  delegate: string | undefined;
  readonly #variables: Map<string, Variable>;
  /** Each item has its own, so that one item's limit is not another's. */
  readonly #scopes: TaskScopes;
  #reach: Promise<Reach> | undefined;
  /** The host that it is on at the moment. */
  #visit: { readonly host: Host; readonly isOwn: boolean } | undefined;

  constructor(
    private readonly setting: Setting,
    item: Variable,
  ) {
    const { task, use, play, host, run, onDiagnostic } = setting;
    this.#scopes = new TaskScopes(run, host, play, use, onDiagnostic, async (source) =>
      (await import("./lookup-facts.js")).gatherFacts(source, task, (work) => this.#onOwnHost(work)),
    );
    const delegated = task.modifiers.has("delegate_to")
      ? dataLayer(new Map([["delegate_host", host.name]]), "delegate_to")
      : [];
    this.#variables = new Map([["item", item], ...delegated]);
    this.scope = this.#scopes.scope(this.#variables, async () => {
      const [{ HostMachine }, { target, access }] = await Promise.all([import("./host-machine.js"), this.#reached()]);
      return new HostMachine((work) => run.connections.use(target, access, work));
    });
  }

  /** A failure to render or to connect is thrown, as neither `retry` nor `ignore_errors` covers it. */
  async run(onRetry: (failed: Outcome, attempt: number, attempts: number) => void): Promise<Outcome> {
    const { run, task, host } = this.setting;
    const modifiers = await this.#modifiers(this.scope, ["notify", "retry", "delay", "ignore_errors", "save"]);
    const notification = Notification.of(modifiers.notify, this.setting);
    const reach = await this.#reached();
    const forecast = run.settings.isPlanning ? run.forecastFor(reach.target.name) : undefined;
    const preparation = new Preparation(task, this.scope, forecast, { run, host, scopes: this.#scopes });
    const actorOn = await this.#prepare(preparation);
    const attempts = modifiers.ignore_errors ? 1 : 1 + (modifiers.retry ?? 0);
    for (let attempt = 1; ; attempt++) {
      try {
        const converged = await this.#onHostIfNeeded((on) =>
          actorOn(on, (actor) => converge(notification?.watch(actor) ?? actor, run.settings.isPlanning, run.clock)),
        );
        const outcome = await this.#conclude(converged, preparation, modifiers.save);
        if (isChange(outcome.status)) notification?.send();
        else if (outcome.status === "matched") notification?.sendIfBegun();
        else notification?.cancel();
        return outcome;
      } catch (error) {
        if (error instanceof Refusal && error.more.code === NOT_YET && forecast?.isAhead)
          throw new KnownAtApply(`${error.message}, which an earlier task may change`);
        const errors = explainFailure(error, task, preparation.isSecret).map((found) =>
          withSshHint(found, reach.target),
        );
        const giveUp = (): never => {
          notification?.sendIfBegun();
          throw new KombustionError(errors);
        };
        if (errors.some(({ code }) => code === "unreachable") || run.signal.aborted) giveUp();
        const failed: Outcome = { status: "failed", errors, ignored: modifiers.ignore_errors || undefined };
        if (attempt >= attempts) {
          if (failed.ignored) notification?.cancel();
          else notification?.sendIfBegun();
          return failed;
        }
        onRetry(failed, attempt, attempts);
        await run.clock.sleep((modifiers.delay ?? 1) * 1000, run.signal).catch(giveUp);
      }
    }
  }

  /** In a plan, for a task that could not be followed: it may change its host, save a result and notify. */
  async assumeAnything(): Promise<void> {
    const { run, play, task, host, isHandler } = this.setting;
    const assigns = "builtIn" in task.module ? task.module.builtIn.assigns : undefined;
    const assigned = assigns === undefined ? undefined : task.keys.get(assigns);
    const known = (key: "save" | "notify") => this.#modifiers(this.scope, [key]).catch((): Modifiers => ({}));
    const [{ save }, { notify }] = [await known("save"), await known("notify")];
    for (const name of [...(isMapping(assigned) ? assigned.keys() : []), save]) this.#save(name, UNKNOWN);
    const isPassive = "builtIn" in task.module && task.module.builtIn.passive !== undefined;
    if (isPassive || neverChanges(task)) return;
    run.forecastFor(this.delegate ?? host.name).add();
    // A name that depends on what is unknown, such as the items, could be any.
    const subscriptions = [...subscriptionsOf(play.steps)];
    const isAny = isComputed(task.modifiers.get("notify")) && !subscriptions.includes(notify as string);
    for (const name of isHandler ? [] : subscriptions) if (isAny || name === notify) host.notified.add(name);
  }

  async #prepare(
    preparation: Preparation,
  ): Promise<(on: Host, work: (actor: Actor) => Promise<Converged>) => Promise<Converged>> {
    const { task } = this.setting;
    const { module } = task;
    try {
      if ("builtIn" in module) {
        const action = await preparation.action(module.builtIn);
        return (on, work) => work(builtInActor(task.tag, module.builtIn, action, on));
      }
      const [{ pluginActor }, calls, keys] = await Promise.all([
        import("./plugin-actor.js"),
        this.#scopes.calls(),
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

  async #conclude(converged: Converged, preparation: Preparation, save: string | undefined): Promise<Outcome> {
    const { run, task } = this.setting;
    const { forecast, subject } = preparation;
    let { status, done } = converged;
    const isPlugin = !("builtIn" in task.module);
    if (isPlugin && status === "matched" && subject !== undefined && forecast?.changes(subject.path))
      throw new KnownAtApply("an earlier task changes this path");
    const result = fromJson((done ?? converged.verdict).result ?? null);
    // In a plan, what a passive task has seen may be altered by a command or a package before it.
    if (status !== "matched" && (done === undefined || forecast?.isOpen)) this.#save(save, UNKNOWN);
    else this.#save(save, preparation.isSecret ? asSecret(result) : result);
    if (done !== undefined && "builtIn" in task.module)
      done = (await task.module.builtIn.conclude?.(done, preparation)) ?? done;
    const onlyReads = run.settings.isPlanning && neverChanges(task);
    if (status === "executed" && (done?.changed === false || onlyReads)) status = "passive";
    if (isChange(status)) forecast?.add(subject?.path, subject?.recurses === true && status !== "created");
    if (isChange(status) && isPlugin) forecast?.add();
    const outcome = await describeConverged({ ...converged, status, done }, preparation.isSecret, run.settings);
    return onlyReads ? { ...outcome, ...NOT_RUN } : outcome;
  }

  #save(name: string | undefined, value: Value): void {
    const { host, task } = this.setting;
    if (name !== undefined)
      host.assign(dataLayer(new Map([[name, value]]), `saved at ${task.place.file}:${task.place.line}`));
  }

  /** The first task of a play connects in any case, so that a host which cannot be reached is dropped there. */
  async #onHostIfNeeded<T>(work: (host: Host) => Promise<T>): Promise<T> {
    const { run, task, host } = this.setting;
    const { target, access } = await this.#reached();
    if (!needsHost(task) && connected.has(target)) {
      // Such tasks would otherwise never let Ctrl-C through.
      await setImmediate();
      return work(NO_HOST);
    }
    return run.connections.use(target, access, (on) => {
      connected.add(target);
      this.#visit = { host: on, isOwn: target.name === host.name };
      return work(on).finally(() => {
        this.#visit = undefined;
      });
    });
  }

  /** Facts are those of the task's own host, also when it is delegated. */
  async #onOwnHost<T>(work: (host: Host) => Promise<T>): Promise<T> {
    const { run, play, host } = this.setting;
    // A plugin's module may look something up, and must not wait for a second connection while it holds one.
    if (this.#visit?.isOwn) return work(this.#visit.host);
    if (this.#visit !== undefined) {
      throw failure("unknown-fact", "A delegated module looks up data that depends on the facts of its own host.", {
        hint: "Put a !facts task before this one.",
      });
    }
    const access = { directory: run.directory, timeoutSeconds: run.settings.timeoutSeconds };
    return run.connections.use(await run.targetOf(host, play), access, work);
  }

  #reached(): Promise<Reach> {
    this.#reach ??= this.#findReach();
    return this.#reach;
  }

  async #findReach(): Promise<Reach> {
    const { run, play, task, host, isHandler } = this.setting;
    const { settings } = run;
    const given = await this.#modifiers(this.#scopes.scope(this.#variables), ["sudo", "delegate_to", "timeout"]);
    const {
      delegate_to: name = host.name,
      sudo = play.sudo ?? settings.sudo,
      timeout = settings.timeoutSeconds,
    } = given;
    const state = run.host(name);
    checkDelegate(name, host.name, state !== undefined, settings.allowsLocalDelegation);
    if (name !== host.name) this.delegate = name;
    // A handler belongs to the address at which it was notified.
    if (state !== undefined && needsHost(task) && !isHandler) await requireSameAddress(state, play, run);
    return {
      target: state === undefined ? { name, ssh: undefined } : await run.targetOf(state, play),
      access: {
        directory: resolve(run.directory, task.home.folder),
        sudo: elevation(sudo, play.sudoTemplate),
        timeoutSeconds: timeout,
      },
    };
  }

  #modifiers(scope: VariableScope, keys: readonly (keyof Modifiers)[]): Promise<Modifiers> {
    return renderModifiers(this.setting.task, keys, scope, this.#scopes);
  }
}

/** An exit status says too little to hide, and playbooks print it. */
function asSecret(result: Value): Value {
  if (!isMapping(result) || typeof result.get("rc") !== "number") return new Sensitive(result);
  return new Map(Array.from(result, ([key, value]) => [key, key === "rc" ? value : new Sensitive(value)]));
}

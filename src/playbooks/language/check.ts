import { basename, isAbsolute } from "node:path";
import { KombustionError, type Place } from "../../diagnostics/diagnostic.js";
import { suggest } from "../../diagnostics/suggest.js";
import { placeOf } from "../../documents/spans.js";
import { type Container, child, childMapping, isMapping, type Key, type Value } from "../../documents/value.js";
import { readCall } from "../../functions/expression-forms.js";
import { roleCaller } from "../../functions/frame.js";
import type { LoadedPlugin } from "../../host/plugins.js";
import { PATH_KEYS, refuseHome } from "../guards/path.js";
import type { FunctionUse, Locate, Template } from "../handlebars/index.js";
import { checkPartials } from "../handlebars/partials.js";
import type { BuiltIn } from "../modules/contract.js";
import { missingSlot } from "../modules/files/validate.js";
import { actionKeys } from "../tasks/action-keys.js";
import { explainFailure } from "../tasks/failures.js";
import type { SourceFiles } from "../tasks/source-files.js";
import type { Layer } from "../variables/layer.js";
import { callsIn, isExpression } from "./expressions.js";
import { describeMismatches } from "./files.js";
import { isConditional, isFlow, isFlush } from "./flow.js";
import { conditionEntries, isCertainMismatch, isComputed } from "./keys.js";
import type { Play, Task } from "./model.js";
import { literalNotifications } from "./notify.js";
import type { ReadContext } from "./read-context.js";
import { conditionAt, isTemplated, templateAt, templatedEntries } from "./texts.js";

/** Stands for an argument that is not written out. */
const COMPUTED: Value = new Map([["Fn::Var", ""]]);

/** In Ansible, `name` is the package. A description has several words, or is one word with a capital. */
const looksLikePackages = (name: string): boolean =>
  isTemplated(name) || (/^[^\s,]+(, ?[^\s,]+)*$/.test(name) && !/^\p{Lu}\p{Ll}+$/u.test(name));

/** Finds, before any host is touched, every fault that does not depend on a host. */
export class Checker {
  readonly #variableNames = new Set<string>();
  readonly #checked = new Set<Task>();
  /** The commands and destinations of the tasks so far, one of which may make a file that a later task sends. */
  readonly #commands: string[] = [];
  /** The plugin whose role is being checked. */
  #author: LoadedPlugin | undefined;
  /** Each further call with a type would report the same declarations. */
  #hasFaultyAlias = false;

  constructor(
    private readonly context: ReadContext,
    private readonly sources: SourceFiles,
  ) {}

  /** `layers` are the variables from outside the plays. */
  async check(plays: readonly Play[], layers: readonly Layer[]): Promise<void> {
    const ofRoles = plays.flatMap(({ steps }) =>
      steps.flatMap(({ use }) => (use ? [use.vars, use.role.defaults] : [])),
    );
    for (const layer of new Set([...layers, ...plays.flatMap((play) => [play.defaults, ...play.vars]), ...ofRoles])) {
      for (const [name, { value, isAuthored, author }] of layer) {
        this.#author = author;
        this.#variableNames.add(name);
        if (isAuthored) await this.#calls(value);
      }
    }
    for (const play of plays) {
      for (const { task, isHandler } of play.steps) {
        if (isHandler && isFlush(task)) {
          const details = { ...task.place, hint: "Move it to the play's tasks." };
          this.context.report.error("bad-task", "A handler cannot flush the handlers.", details);
        }
        if (isFlow(task)) for (const name of childMapping(task.keys, "vars").keys()) this.#variableNames.add(name);
        if (!this.#checked.has(task)) await this.#task(task);
        this.#checked.add(task);
      }
      this.#notifications(play);
    }
  }

  async #task(task: Task): Promise<void> {
    const { report } = this.context;
    const { keys, modifiers, module, place } = task;
    this.#author = task.base.plugin;
    const builtIn = "builtIn" in module ? module.builtIn : undefined;
    const conditions = builtIn?.conditions ?? [];
    await report.attempt(() => this.#keys(task), place);
    for (const [holder, at] of [
      ...conditions.flatMap((key) => conditionEntries(keys, key)),
      ...conditionEntries(modifiers, "condition"),
    ])
      await report.attempt(() => this.#condition(holder, at), placeOf(holder, [at]));
    const rendered = [
      ...[...keys.keys()].filter((key) => !conditions.includes(key)).flatMap((key) => [...templatedEntries(keys, key)]),
      ...[...modifiers.keys()]
        .filter((key) => !/^(condition|tags|subscribe)$/.test(key))
        .flatMap((key) => [...templatedEntries(modifiers, key)]),
    ];
    const assigned = builtIn?.assigns === undefined ? undefined : childMapping(keys, builtIn.assigns);
    const isVerbatim = (holder: Container): boolean =>
      assigned !== undefined && holder !== assigned && holder !== modifiers;
    for (const [holder, at] of rendered)
      if (!isVerbatim(holder)) await report.attempt(() => this.#template(templateAt(holder, at)));
    await this.#calls([keys, modifiers]);
    const isRemote = !/^false$/i.test(String(keys.get(builtIn?.remoteSource ?? "") ?? false));
    if (builtIn?.source !== undefined && !isRemote) await this.#source(task, builtIn.source);
    for (const key of PATH_KEYS) {
      const path = keys.get(key);
      if (typeof path === "string")
        await report.attempt(() => refuseHome(path, key, () => placeOf(keys, [key], "value")));
    }
    for (const key of ["cmd", "dest", "path"]) if (keys.has(key)) this.#commands.push(String(keys.get(key)));
    if (builtIn?.properties.properties?.package && !keys.has("package") && looksLikePackages(task.name ?? "")) {
      const hint =
        "To install it, write it under package. If the task only refreshes or upgrades, say so in a few words.";
      const message = `!${task.tag}: ${task.name} is only the task's name, and the task has no package.`;
      report.error("bad-task", message, { ...place, hint });
    }
    const validator = builtIn && keys.get("validate");
    if (typeof validator === "string" && !validator.replaceAll("%%", "").includes("%s"))
      report.add(explainFailure(missingSlot(), { ...task, place: placeOf(keys, ["validate"], "value") }));
    if (modifiers.get("ignore_errors") === true && modifiers.has("retry")) {
      report.warn("unused-retry", "This task is not retried, as ignore_errors turns that off.", {
        ...placeOf(modifiers, ["retry"]),
        hint: "Remove one of the two.",
      });
    }
  }

  async #keys(task: Task): Promise<void> {
    const { keys, module, place } = task;
    if ("builtIn" in module) {
      try {
        const given = actionKeys(task, module.builtIn, keys, (found) => isCertainMismatch(keys, found));
        if (!isComputed(keys)) module.builtIn.check?.(given as never);
        return;
      } catch (error) {
        throw new KombustionError(explainFailure(error, task));
      }
    }
    const { mismatchesFor } = await import("../tasks/plugin-runner.js");
    const certain = (await mismatchesFor(module, keys, await this.context.frame(place))).filter((found) =>
      isCertainMismatch(keys, found),
    );
    this.context.report.add(describeMismatches(certain, keys, { code: "bad-task", subject: `!${task.tag}`, place }));
  }

  async #condition(holder: Container, at: Key): Promise<void> {
    const written = child(holder, at);
    if (isExpression(written)) return;
    if (isMapping(written) || Array.isArray(written)) {
      const details = { ...placeOf(holder, [at]), hint: "Write one expression, as in (and a b)." };
      return this.context.report.error("bad-task", "A condition must be text.", details);
    }
    const { functions, source } = conditionAt(holder, at);
    // A bare name in braces may be a variable or a function. With arguments it can only be a call, so this is an error.
    if (/^\s*\w+\s+(is|in|and|or|not)\s/.test(String(written)) && this.#variableNames.has(functions[0]?.name ?? "")) {
      const details = {
        ...placeOf(holder, [at], "value"),
        hint: "Put the helper first, as in (isdefined a) or (and a b).",
      };
      return this.context.report.error(
        "bad-task",
        `${functions[0]?.name} is a variable, so it takes no arguments.`,
        details,
      );
    }
    await this.#functions({ functions, locate: source.locate });
  }

  async #source(task: Task, { key, folder, inline, mayBeFolder }: NonNullable<BuiltIn["source"]>): Promise<void> {
    const { keys, base } = task;
    if (inline !== undefined && keys.has(key) === keys.has(inline)) {
      const message = `!${task.tag}: It ${keys.has(key) ? `has both ${key} and` : `needs ${key} or`} ${inline}.`;
      const hint = `Give ${key} to send a file or a folder, or ${inline} for the text itself.`;
      return this.context.report.error("bad-task", message, { ...task.place, hint });
    }
    const name = keys.get(key);
    if (typeof name !== "string" || name === "" || isTemplated(name)) return;
    const { report } = this.context;
    const place = placeOf(keys, [key], "value");
    let file: string;
    try {
      file = this.sources.find(name, folder, base);
    } catch (error) {
      if (!(error instanceof KombustionError)) throw error;
      const faults = error.diagnostics.map((found) => ({ ...found, ...place }));
      // No task can add a file to a package.
      if (base.plugin !== undefined) return report.add(faults);
      if (isAbsolute(name) || this.#commands.some((command) => command.includes(basename(name)))) return;
      if (isConditional(task)) return report.addAsWarnings(faults);
      const wayRound =
        this.#commands.length > 0 ? " If an earlier task makes it, give this one with.condition: true." : "";
      return report.add(faults.map((found) => ({ ...found, hint: found.hint + wayRound })));
    }
    if (mayBeFolder && this.sources.isFolder(file))
      return void (await report.attempt(() => this.sources.tree(file), place));
    await report.attempt(
      () =>
        (folder === "templates" ? this.#template(this.sources.template(file)) : this.sources.inspect(file)) as unknown,
      place,
    );
  }

  async #template(template: Template): Promise<void> {
    checkPartials(template);
    await this.#functions(template);
  }

  async #functions({ functions, locate }: { functions: readonly FunctionUse[]; locate: Locate }): Promise<void> {
    for (const { name, offset, type } of functions) {
      if (name === "facts" || this.#variableNames.has(name)) continue;
      const args =
        type === undefined ? [] : [null, type.kind === "literal" && !type.interpolated ? type.value : COMPUTED];
      await this.#callable({ name, args }, "now", locate(offset));
    }
  }

  async #calls(value: Value): Promise<void> {
    for (const [holder, form] of callsIn(value)) {
      // A tag has no place of its own, unlike the name that follows it.
      const place = placeOf(holder, [form, 0]);
      const call = await this.context.report.attempt(() => readCall(form, holder.get(form) ?? null, () => place));
      if (call !== undefined) await this.#callable(call, form === "Fn::Call" ? "now" : "deferring", place);
    }
  }

  async #callable(
    { name, args }: { name: string; args: readonly Value[] },
    when: "now" | "deferring",
    place: Place,
  ): Promise<void> {
    const { checkPermitted } = await import("../../functions/catalogue.js");
    const catalogue = await this.context.catalogue();
    const caller = roleCaller(this.#author);
    await this.context.report.attempt(
      async () => checkPermitted(await catalogue.find(name, caller), caller, when),
      place,
    );
    const takesType = name === "lookup" || name === "is_a";
    if (!takesType || this.#hasFaultyAlias || args.every((one, at) => at === 0 && !isMapping(one))) return;
    const { checkTypeArgument } = await import("../../functions/type-arguments.js");
    const frame = { ...(await this.context.frame(place)), caller };
    await this.context.report.attempt(() => checkTypeArgument(name, args, frame), place);
    this.#hasFaultyAlias = this.context.report.diagnostics.at(-1)?.code === "type-alias";
  }

  #notifications({ steps }: Play): void {
    const subscriptions = new Set(steps.flatMap(({ task, isHandler }) => (isHandler && task.subscription) || []));
    for (const { task, isHandler } of steps) {
      for (const { name, place } of literalNotifications(task)) {
        if (subscriptions.has(name) && !isHandler) continue;
        const cause = isHandler ? "A handler cannot notify" : "No handler of the play subscribes to";
        this.context.report.warn("unused-notify", `${cause} ${name}.`, {
          ...place(),
          hint: isHandler
            ? "Give both handlers the same subscription."
            : (suggest(name, subscriptions) ?? "Add a handler with that under with.subscribe."),
        });
      }
    }
  }
}

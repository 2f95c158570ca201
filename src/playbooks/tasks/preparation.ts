import { withPlace } from "../../diagnostics/diagnostic.js";
import { rewriteEntries } from "../../documents/rewrite.js";
import { redacted } from "../../documents/secrets.js";
import { placeOf } from "../../documents/spans.js";
import { survey } from "../../documents/survey.js";
import { isContainer, type Key, type Mapping, Sensitive, type Value } from "../../documents/value.js";
import type { Content } from "../connections/host.js";
import { printValue, type Screen } from "../handlebars/index.js";
import { isExpression } from "../language/expressions.js";
import { withoutNulls } from "../language/files.js";
import { conditionEntries, keptBack } from "../language/keys.js";
import type { Task } from "../language/model.js";
import { isTemplated, templateAt } from "../language/texts.js";
import type { BuiltIn, Preparing } from "../modules/contract.js";
import type { RunContext } from "../run/context.js";
import type { Forecast } from "../run/forecast.js";
import type { HostState } from "../run/host-state.js";
import { dataLayer, type Layer } from "../variables/layer.js";
import type { VariableScope } from "../variables/scope.js";
import { actionKeys } from "./action-keys.js";
import { contentOf } from "./content.js";
import type { TaskScopes } from "./task-scopes.js";

/** Turns a task into an action, for one item on one host. */
export class Preparation implements Preparing {
  /** Whether a secret went into the action, so that what the host says of it cannot be shown. */
  isSecret = false;
  /** The one path that it changes, if there is such. */
  subject: { readonly path: string; readonly recurses: boolean } | undefined;
  #source = "";

  constructor(
    private readonly task: Task,
    readonly scope: VariableScope,
    readonly forecast: Forecast | undefined,
    private readonly within: { run: RunContext; host: HostState; scopes: TaskScopes },
  ) {}

  get showsPrivateFiles(): boolean {
    return this.within.run.settings.showsPrivateFiles === true;
  }

  /** For a plugin's module, which is given a secret as one. */
  async keys(withheld: readonly string[] = []): Promise<Mapping> {
    const { keys } = this.task;
    const rendered = await this.scope.compute(
      [rewriteEntries(keys, (value, key) => (withheld.includes(key as string) ? null : value))],
      0,
    );
    const settled = await this.scope.settled(rendered);
    this.#open(settled);
    return settled as Mapping;
  }

  async action(module: BuiltIn): Promise<never> {
    const withheld = keptBack(module);
    const rendered = this.#open(await this.keys(withheld)) as Mapping;
    const keys = new Map([...withoutNulls(rendered), ...[...this.task.keys].filter(([key]) => withheld.includes(key))]);
    const given = actionKeys(
      this.task,
      module,
      keys,
      ({ path, kind }) => kind === "missing-key" || !withheld.includes(path[0] as string),
    );
    module.check?.(given as never);
    if (module.subject !== undefined) this.#noteSubject(module.subject, given as Record<string, unknown>);
    if (module.source !== undefined) this.#source = String(keys.get(module.source.key));
    return (module.prepare === undefined ? given : await module.prepare(given as never, this)) as never;
  }

  written(key: string): Value | undefined {
    return this.task.keys.get(key);
  }

  async render(key: string, screen?: Screen): Promise<Value | undefined> {
    const value = await this.#value(key, screen);
    return value === undefined ? undefined : this.#open(value);
  }

  async show(key: string): Promise<string | undefined> {
    const value = await this.#value(key);
    return value === undefined ? undefined : printValue(redacted(value));
  }

  async test(key: string, result?: Mapping): Promise<{ at: Key; holds: boolean }[]> {
    const scope = result === undefined ? this.scope : this.scope.beneath(dataLayer(result, "the task's result"));
    const found: { at: Key; holds: boolean }[] = [];
    for (const [holder, at] of conditionEntries(this.task.keys, key))
      found.push({ at, holds: await scope.test(holder, at) });
    return found;
  }

  async content(): Promise<Content> {
    const { sources, environment } = this.within.run;
    const { keys, home, module } = this.task;
    const { key, folder } = (module as { builtIn: BuiltIn }).builtIn.source as NonNullable<BuiltIn["source"]>;
    try {
      const file = sources.find(this.#source, folder, home);
      if (folder !== "templates") return await sources.content(file);
      const text = await this.scope.beneath(environment).render(sources.template(file));
      // Its secrets are masked already, and the rest of its lines are none.
      this.isSecret ||= text instanceof Sensitive;
      return contentOf(text instanceof Sensitive ? text.unwrap() : text);
    } catch (error) {
      throw withPlace(error, placeOf(keys, [key], "value"));
    }
  }

  assign(variables: Layer): void {
    this.within.host.assign(variables);
  }

  learn(facts: Mapping): void {
    this.within.host.learn(facts);
  }

  #noteSubject(key: string, given: Record<string, unknown>): void {
    const path = given[key] as string;
    this.subject = { path, recurses: given.recurse === true };
    if (path === path.trim()) return;
    this.within.scopes.onDiagnostic({
      severity: "warning",
      code: "odd-path",
      message: `${key} starts or ends with a space or a line end, which is taken as part of the name.`,
      hint: "If that is not meant, write {{ trim name }}.",
      ...placeOf(this.task.keys, [key], "value"),
    });
  }

  async #value(key: string, screen?: Screen): Promise<Value | undefined> {
    const { keys } = this.task;
    const written = keys.get(key);
    if (isTemplated(written)) return this.scope.render(templateAt(keys, key), screen);
    if (!isContainer(written)) return written;
    const value = await this.scope.settled(await this.scope.compute(keys, key));
    if (isExpression(written)) screen?.(printValue(this.within.scopes.reveal(value)), () => placeOf(keys, [key]));
    return value;
  }

  #open(value: Value): Value {
    this.isSecret ||= survey(value).sensitive;
    return this.within.scopes.reveal(value);
  }
}

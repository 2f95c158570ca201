import type { Key, Mapping, Value } from "../../documents/value.js";
import type { Done, Module } from "../../plugin-api/module.js";
import type { JsonSchema, ValueOf } from "../../plugin-api/schema.js";
import type { Content } from "../connections/host.js";
import type { OutputGuard } from "../handlebars/index.js";
import type { PredictedChanges } from "../run/predicted-changes.js";
import type { Layer } from "../variables/layer.js";
import type { VariableScope } from "../variables/scope.js";

export { Refusal } from "../../functions/core/declare.js";

/** What a task can use before and after it is on its host. */
export interface ModuleContext {
  readonly scope: VariableScope;
  /** Only a plan has one. */
  readonly predicted: PredictedChanges | undefined;
  /** Whether a secret has gone into the task so far. */
  readonly isSecret: boolean;
  /** Whether a plan shows the lines of a file that not everyone may read. */
  readonly showsPrivateFiles: boolean;
  /** Whether the task has `save`. */
  readonly isSaved: boolean;
  /** A key of the task as it was written, for those listed under `unrendered`. */
  written(key: string): Value | undefined;
  /** A key with its text rendered and its calls made. A secret in it is given whole, and the task's output withheld. */
  render(key: string, guard?: OutputGuard): Promise<Value | undefined>;
  /** The same as text to show, and so with no secret. */
  show(key: string): Promise<string | undefined>;
  /** Blanks out the run's secrets. */
  mask(text: string): string;
  /** Whether the condition under a key holds, or each of a list of them. `result` adds variables. */
  test(key: string, result?: Mapping): Promise<{ at: Key; holds: boolean }[]>;
  /** The file that the task's `source` names, rendered if it is a template. */
  content(): Promise<Content>;
  /** Whether anyone may read the file that the task is written in. If not, a source's mode may only be the umask's. */
  isInPublicFile(): boolean;
  /** Sets host variables for the rest of the run. */
  assign(variables: Layer): void;
  addFacts(facts: Mapping): void;
}

/**
 * A built-in module has a plugin module's contract, and more asks (see `asks.ts`). It fails by throwing a `Refusal`.
 * Its keys are rendered, checked against `properties` and given to it as plain data, with defaults filled in.
 */
export interface BuiltIn<Given = never, Action = Given> extends Module<Action> {
  readonly description: string;
  readonly properties: JsonSchema;
  /** Keys that are not rendered beforehand, and are left out of what it is given. */
  readonly unrendered?: readonly string[];
  /** Keys that are conditions, or lists of them, to be parsed before any host is touched. They are not rendered. */
  readonly conditions?: readonly string[];
  /** Keys whose content is typed as variables are, and is not read as text. They are not rendered beforehand. */
  readonly data?: readonly string[];
  /** A key whose entries become variables. Text deeper inside them is never rendered. */
  readonly assigns?: string;
  /** The key with the one path that it changes. Without this, a plan takes it that it may change anything. */
  readonly subject?: string;
  /** Whether it asks nothing of its host. One that `assigns` never does. */
  readonly isHostless?: boolean;
  /** Whether it has a result for `save`. */
  readonly saves?: boolean;
  /** The keys of that result, if it always has the same. */
  readonly resultKeys?: readonly string[];
  /** A key that names a file of the playbook, and the folder to find it in. */
  readonly source?: { readonly key: string; readonly folder: "files" | "templates" | "modules" };
  /** Refuses keys that contradict each other. It is called early too, if nothing in the task is templated. */
  check?(given: Given): void;
  prepare?(given: Given, task: ModuleContext): Promise<Action>;
  /** Has the last word on a step, once its result is saved. */
  conclude?(done: Done, task: ModuleContext): Promise<Done>;
}

/** Returns its argument, with the type of its keys inferred from the schema. */
export function builtIn<const Schema extends JsonSchema, Action = ValueOf<Schema>>(
  definition: BuiltIn<ValueOf<Schema>, Action> & { properties: Schema },
): BuiltIn<ValueOf<Schema>, Action> {
  return definition;
}

/** Text that is not empty. */
export const text = <const Description extends string>(description: Description) =>
  ({ type: "string", minLength: 1, description }) as const;

export const flag = <const Default extends boolean>(description: string, fallback: Default) =>
  ({ type: "boolean", default: fallback, description }) as const;

/** The code of a `Refusal` that an earlier task may put right, so that a plan which is ahead of its host goes on. */
export const NOT_YET = "not-yet";

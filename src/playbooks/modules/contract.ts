import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import type { Key, Mapping, Value } from "../../documents/value.js";
import type { Done, Module } from "../../plugin-api/module.js";
import type { JsonSchema, ValueOf } from "../../plugin-api/schema.js";
import type { Content } from "../connections/host.js";
import type { OutputGuard } from "../handlebars/index.js";
import type { PredictedChanges } from "../run/predicted-changes.js";
import type { SourceTree } from "../tasks/source-tree.js";
import type { Layer } from "../variables/layer.js";
import type { VariableScope } from "../variables/scope.js";

export { CallError } from "../../functions/call-error.js";

/** What a built-in module can use in `prepare` and `conclude`, which run on the controller. */
export interface ModuleContext {
  readonly scope: VariableScope;
  /** Set in a plan, and undefined in an apply. */
  readonly predicted: PredictedChanges | undefined;
  /** In a plan, whether an earlier task would change this host, or only another. */
  readonly earlierChanges: "here" | "elsewhere" | undefined;
  /** Whether a secret has gone into the task so far. */
  readonly isSecret: boolean;
  /** Whether a plan shows the lines of a file that not everyone may read. */
  readonly showsPrivateFiles: boolean;
  /** Whether the task has `save`. */
  readonly isSaved: boolean;
  /** A key of the task as it was written, for those listed under `unrendered`. */
  written(key: string): Value | undefined;
  /**
   * A key's value, with its text rendered and its calls made. Secrets are revealed, so the task's output is withheld.
   */
  render(key: string, guard?: OutputGuard): Promise<Value | undefined>;
  /** A key's rendered value as text to show, with its secrets redacted. */
  show(key: string): Promise<string | undefined>;
  /** Reports a warning, by default at the task's place. */
  warn(warning: Omit<Diagnostic, "severity">): void;
  /** Blanks out the run's secrets. */
  mask(text: string): string;
  /** Whether the condition under a key holds, or each of a list of them. `result` adds variables. */
  test(key: string, result?: Mapping): Promise<{ at: Key; holds: boolean }[]>;
  /** The file that the task's `source` names, rendered if it is a template, or else its inline content. */
  content(): Promise<Content>;
  /** What is in the task's `source`, if that is a folder. */
  tree(): Promise<SourceTree | undefined>;
  /** Whether anyone may read the task's own file. If not, a source file may be private only because of the umask. */
  isInPublicFile(): boolean;
  /** A file in `files/`, for a key whose value is only sometimes a file's name. */
  file(name: string): Promise<Content>;
  /** Whether two items of the task's loop give these keys the same values. */
  repeatsInLoop(keys: readonly string[]): Promise<boolean>;
  /** Sets host variables for the rest of the run. */
  assign(variables: Layer): void;
  addFacts(facts: Mapping): void;
}

/**
 * A built-in module has the contract of a plugin's module, and more asks (see `asks.ts`). It fails by throwing a
 * `CallError`. The task's keys are rendered, checked against `properties`, and passed as plain data with their defaults.
 */
export interface BuiltIn<Given = never, Action = Given> extends Module<Action> {
  readonly description: string;
  readonly properties: JsonSchema;
  /** Keys that are not rendered beforehand, and are not passed to the module. */
  readonly unrendered?: readonly string[];
  /** Keys that are conditions, or lists of them, to be parsed before any host is touched. They are not rendered. */
  readonly conditions?: readonly string[];
  /** Keys whose content is typed as variables are, and is not read as text. They are not rendered beforehand. */
  readonly data?: readonly string[];
  /** A key that the task's `name` stands in for, if it is missing. */
  readonly namedBy?: string;
  /** A flag that says the `source` is on the host, and not a file of the playbook. */
  readonly remoteSource?: string;
  /** A key whose entries become variables. Text deeper inside them is never rendered. */
  readonly assigns?: string;
  /** The key that holds the one path which the module changes. Without it, a plan assumes that anything may change. */
  readonly subject?: string;
  /** Whether the module needs no connection. A module with `assigns` never needs one. */
  readonly isHostless?: boolean;
  /** Whether the module pauses or outlasts a connection. Its host is then the `WaitingHost` of `checks/asks.ts`. */
  readonly waits?: boolean;
  /**
   * For a module that is passive only with some keys: whether those make it a check. In a plan, a check that fails
   * after a change to any host is known at apply.
   */
  isCheck?(written: Mapping): boolean;
  /** Whether the module has a result for `save`. */
  readonly saves?: boolean;
  /** The keys of the saved result, if they are always the same. */
  readonly resultKeys?: readonly string[];
  /** A key that names a file of the playbook, and the folder to find it in. */
  readonly source?: {
    readonly key: string;
    readonly folder: "files" | "templates" | "modules";
    /** A key under `data` that gives the content itself. A task has either that or `key`. */
    readonly inline?: string;
    readonly mayBeFolder?: boolean;
  };
  /**
   * Refuses keys that contradict each other. If nothing in the task is templated, this also runs before the play
   * starts.
   */
  check?(given: Given): void;
  prepare?(given: Given, task: ModuleContext): Promise<Action>;
  /** Runs after a step's result is saved, and may replace that result or fail the task. */
  conclude?(done: Done, task: ModuleContext, action: Action): Promise<Done>;
}

/** Returns its argument, with the type of its keys inferred from the schema. */
export function builtIn<const Schema extends JsonSchema, Action = ValueOf<Schema>>(
  definition: BuiltIn<ValueOf<Schema>, Action> & { properties: Schema },
): BuiltIn<ValueOf<Schema>, Action> {
  return definition;
}

/** The schema of a text that is not empty. */
export const text = <const Description extends string>(description: Description) =>
  ({ type: "string", minLength: 1, description }) as const;

export const flag = <const Default extends boolean>(description: string, fallback: Default) =>
  ({ type: "boolean", default: fallback, description }) as const;

/** The code of a `CallError` that an earlier task may put right. A plan with earlier changes reports `unknown` for it. */
export const NOT_YET = "not-yet";

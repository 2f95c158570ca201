import type { Mapping, Value } from "../../documents/value.js";
import type { Module } from "../../plugin-api/module.js";
import type { JsonSchema, ValueOf } from "../../plugin-api/schema.js";
import type { Content } from "../connections/host.js";

export { Refusal } from "../../functions/core/declare.js";

/** What a task can use while it is turned into an action. None of it changes the host. */
export interface Preparing {
  /** A key of the task as it was written, for those listed under `unrendered`. */
  written(key: string): Value | undefined;
  /** The value at a path of the task, with its calls made and its text rendered. Secrets stay Sensitive. */
  render(path: readonly string[]): Promise<Value>;
  /** Whether the condition at a path of the task holds. */
  test(path: readonly (string | number)[]): Promise<boolean>;
  /** The named variables that exist, or all of them. Deferreds are left as they are. */
  variables(names?: readonly string[]): Promise<Mapping>;
  /** The file that the task's `source` names, rendered if it is a template. */
  content(): Promise<Content>;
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
  /** A key that names a file of the playbook, and the folder to find it in. */
  readonly source?: { readonly key: string; readonly folder: "files" | "templates" | "modules" };
  /** Refuses keys that contradict each other. It is called early too, if nothing in the task is templated. */
  check?(given: Given): void;
  prepare?(given: Given, task: Preparing): Promise<Action>;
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

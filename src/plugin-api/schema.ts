import type { Intrinsic } from "./intrinsics.js";

type TypeName = "string" | "number" | "integer" | "boolean" | "null" | "array" | "object";

/** A JSON Schema. The keywords named here shape the inferred types; the others are still checked. */
export interface JsonSchema {
  readonly type?: TypeName | readonly TypeName[];
  readonly description?: string;
  readonly default?: unknown;
  readonly const?: unknown;
  readonly enum?: readonly unknown[];
  readonly items?: JsonSchema | boolean;
  readonly properties?: { readonly [name: string]: JsonSchema | boolean };
  readonly required?: readonly string[];
  readonly additionalProperties?: JsonSchema | boolean;
  readonly anyOf?: readonly JsonSchema[];
  readonly oneOf?: readonly JsonSchema[];
  readonly [keyword: string]: unknown;
}

/** The values a schema admits, where `Late` may stand in for the whole or for any part. */
type Admitted<Schema, Late> =
  | Late
  | (Schema extends { const: infer Only }
      ? Only
      : Schema extends { enum: readonly (infer Choice)[] }
        ? Choice
        : Schema extends { type: infer Type }
          ? OfType<Type extends readonly (infer Name)[] ? Name : Type, Schema, Late>
          : Schema extends { anyOf: readonly (infer Branch)[] } | { oneOf: readonly (infer Branch)[] }
            ? Admitted<Branch, Late>
            : unknown);

type OfType<Name, Schema, Late> = Name extends "string"
  ? string
  : Name extends "number" | "integer"
    ? number
    : Name extends "boolean"
      ? boolean
      : Name extends "null"
        ? null
        : Name extends "array"
          ? (Schema extends { items: infer Item } ? Admitted<Item, Late> : unknown)[]
          : Members<Schema, Late, never>;

type AlwaysPresent<Schema, Declared> =
  | (Schema extends { required: readonly (infer Name)[] } ? Name : never)
  | { [Name in keyof Declared]: Declared[Name] extends { default: unknown } ? Name : never }[keyof Declared];

type Flatten<T> = { -readonly [Name in keyof T]: T[Name] } & {};

type Members<Schema, Late, Literal> = Schema extends { properties: infer Declared }
  ? Flatten<
      {
        [Name in keyof Declared & AlwaysPresent<Schema, Declared>]: Admitted<
          Declared[Name],
          Name extends Literal ? never : Late
        >;
      } & {
        [Name in Exclude<keyof Declared, AlwaysPresent<Schema, Declared>>]?: Admitted<
          Declared[Name],
          Name extends Literal ? never : Late
        >;
      }
    >
  : Record<string, Schema extends { additionalProperties: infer Rest extends object } ? Admitted<Rest, Late> : unknown>;

/** What a parser receives: each property is `T | Intrinsic` at every depth, unless it is listed as literal. */
export type PropertiesOf<Schema, Literal> = Members<Schema, Intrinsic, Literal>;

/** What a function receives. */
export type ValueOf<Schema> = Admitted<Schema, never>;

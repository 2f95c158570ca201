import {
  compilePattern,
  resolvePointer,
  type Schema,
  type SchemaObject,
  type TypeName,
} from "../../schemas/json-schema.js";
import { anyOfWords, type EditorSchema, mapValues, reference } from "./editor-schema.js";
import { typoWarnings } from "./typo-warnings.js";

export interface TranslationOptions {
  /** No intrinsic, call or placeholder can stand for a value. */
  readonly isLiteral?: boolean;
  /** A key with nothing after it counts as absent, and true and false can be text. */
  readonly isLoose?: boolean;
  /** Keys that are taken out of the map before it is checked. */
  readonly extraKeys?: readonly string[];
}

/**
 * Turns a schema that the command line checks into one for an editor, which must refuse nothing that is valid.
 * Keywords whose answer a hidden tag or a default could change are left out: `not`, `if`, `pattern` and their like.
 */
export class SchemaTranslator {
  readonly #numbers = new Map<Schema, number>();
  /** Defaults are filled in before `required` is checked, also by a schema beside the one that requires. */
  readonly #defaulted = new Set<string>();

  /** What `root` refers to is added to `definitions`. */
  constructor(
    private readonly root: Schema,
    private readonly options: TranslationOptions,
    private readonly definitions: EditorSchema[],
  ) {
    this.#findDefaults(root);
  }

  value(schema: Schema): EditorSchema {
    if (typeof schema === "boolean") return this.shape(schema);
    const { description, default: fallback, type } = { ...this.#target(schema), ...schema };
    const notes = { description, default: fallback };
    const shape = this.shape(schema);
    if (this.options.isLiteral || Object.values(shape).every((part) => part === undefined))
      return { ...notes, ...shape };
    const [first] = [type].flat();
    const others = [
      reference("standIn"),
      // !ToJsonString makes text of any map.
      ...(first === "string" ? [{ type: "object" }] : []),
      ...(this.options.isLoose ? [{ const: null, doNotSuggest: true }] : []),
    ];
    // An empty `properties` refuses nothing, and makes the server open a new line after the key.
    const opening = first === "object" ? { properties: {} } : {};
    // With more than two branches, the server puts "||" in what it shows on hover.
    return { ...notes, ...opening, anyOf: [shape, others.length > 1 ? { anyOf: others } : others[0]] };
  }

  shape(schema: Schema): EditorSchema {
    if (typeof schema === "boolean") return schema ? {} : { not: {} };
    const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, minItems, maxItems, items, prefixItems } = schema;
    const parts = [
      ...(schema.$ref === undefined ? [] : [this.#define(resolvePointer(this.root, schema.$ref) ?? true)]),
      ...(schema.allOf ?? []).map((part) => this.shape(part)),
      ...this.#choices(schema),
      // A stand-in inside the value may fit several branches of a oneOf.
      ...[schema.anyOf, schema.oneOf].flatMap((branches) =>
        branches ? { anyOf: branches.map((branch) => this.shape(branch)) } : [],
      ),
    ];
    const rest = items === undefined ? undefined : this.value(items);
    return {
      type: schema.type && this.#types([schema.type].flat()),
      minimum,
      maximum,
      exclusiveMinimum,
      exclusiveMaximum,
      minItems,
      maxItems,
      ...(prefixItems
        ? { items: prefixItems.map((item) => this.value(item)), additionalItems: rest }
        : { items: rest }),
      ...this.#entries(schema),
      allOf: parts.length > 0 ? parts : undefined,
    };
  }

  /** Where text is wanted, a number is taken as it was spelt. */
  #types(types: readonly TypeName[]): TypeName | TypeName[] {
    const asText: TypeName[] = this.options.isLoose ? ["number", "boolean"] : ["number"];
    const all = [...new Set([...types, ...(types.includes("string") ? asText : [])])];
    return all.length === 1 ? (all[0] as TypeName) : all;
  }

  #choices(schema: SchemaObject): EditorSchema[] {
    const choices = schema.enum ?? ("const" in schema ? [schema.const] : []);
    // A map or a list among them could have a stand-in inside it.
    if (choices.length === 0 || choices.some((choice) => typeof choice === "object" && choice !== null)) return [];
    // Unquoted, 5.10 is a number to the editor, and true a boolean.
    const unquoted = choices.flatMap((choice): unknown[] => {
      if (choice === "true" || choice === "false") return [choice === "true"];
      return typeof choice === "string" && /\d/.test(choice) && Number.isFinite(Number(choice)) ? [Number(choice)] : [];
    });
    const listed = { enum: [...new Set(choices)] };
    return [unquoted.length === 0 ? listed : { anyOf: [listed, { enum: [...new Set(unquoted)], doNotSuggest: true }] }];
  }

  #entries({ properties, patternProperties = {}, additionalProperties, required = [] }: SchemaObject): EditorSchema {
    const { extraKeys = [] } = this.options;
    // Unquoted, a key such as true or 80 is no text to the server, which then finds it only by a pattern.
    const untyped = Object.keys(properties ?? {}).filter((name) => /^(true|false|null|\d+)$/.test(name));
    const passing = additionalProperties === undefined ? [] : [...extraKeys, ...untyped];
    const patterns = {
      ...Object.fromEntries(
        Object.entries(patternProperties).map(([pattern, part]) => [compilePattern(pattern).source, this.value(part)]),
      ),
      ...(additionalProperties === undefined && Object.keys(patternProperties).length === 0
        ? typoWarnings(Object.keys(properties ?? {}))
        : {}),
      ...(passing.length > 0 ? { [`^${anyOfWords(passing)}$`]: {} } : {}),
    };
    const needed = [...new Set(required)].filter((name) => !this.#defaulted.has(name));
    return {
      properties: properties && mapValues(properties, (property) => this.value(property)),
      patternProperties: Object.keys(patterns).length > 0 ? patterns : undefined,
      additionalProperties:
        typeof additionalProperties === "object" ? this.value(additionalProperties) : additionalProperties,
      required: needed.length > 0 ? needed : undefined,
    };
  }

  /** Definitions are numbered, so that two plugins' names for them cannot clash. */
  #define(target: Schema): EditorSchema {
    if (!this.#numbers.has(target)) {
      // The number is reserved first, since the definition may refer to itself.
      const number = this.definitions.push({}) - 1;
      this.#numbers.set(target, number);
      this.definitions[number] = this.shape(target);
    }
    return reference(String(this.#numbers.get(target)));
  }

  #target({ $ref }: SchemaObject): SchemaObject {
    const target = typeof $ref === "string" ? resolvePointer(this.root, $ref) : undefined;
    return typeof target === "object" ? target : {};
  }

  #findDefaults(part: unknown): void {
    if (typeof part !== "object" || part === null) return;
    for (const [name, property] of Object.entries((part as SchemaObject).properties ?? {})) {
      if (typeof property !== "object" || property === null) continue;
      if ({ ...this.#target(property), ...property }.default !== undefined) this.#defaulted.add(name);
    }
    for (const inner of Object.values(part)) this.#findDefaults(inner);
  }
}

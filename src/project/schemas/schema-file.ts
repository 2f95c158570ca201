import { type DeclaredType, declaredTypeFaults } from "../../schemas/declared-type.js";
import type { Schema } from "../../schemas/json-schema.js";
import type { TypeScope } from "../../schemas/puppet/aliases.js";
import { asJsonSchema } from "../../schemas/puppet/json-schema.js";
import type { EditorSchema } from "./editor-schema.js";
import { STAND_IN } from "./stand-in.js";
import { SchemaTranslator, type TranslationOptions } from "./translation.js";

/**
 * What a plugin declared, as a JSON Schema. A type with faults admits anything here, and is reported when it is used.
 */
export function declaredSchema(declared: unknown, types?: TypeScope): Schema {
  if (declared === undefined || declaredTypeFaults(declared, "", types).length > 0) return true;
  const type = declared as DeclaredType;
  return typeof type === "string" ? asJsonSchema(type, types) : type;
}

/** One file for an editor, with the definitions that its parts share. */
export class SchemaFile {
  readonly definitions: EditorSchema[] = [];

  /** The editor's schema for a value that Kombustion checks against `schema`. */
  value(schema: Schema, options: TranslationOptions = {}): EditorSchema {
    return new SchemaTranslator(schema, options, this.definitions).value(schema);
  }

  /** Like `value`, where no intrinsic, call or placeholder can replace the whole value. */
  shape(schema: Schema, options: TranslationOptions = {}): EditorSchema {
    return new SchemaTranslator(schema, options, this.definitions).shape(schema);
  }

  finish(root: EditorSchema, named: Record<string, EditorSchema> = {}): EditorSchema {
    return {
      $schema: "http://json-schema.org/draft-07/schema#",
      $comment: "Written by kombustion schema. Changes made here will be lost.",
      ...root,
      definitions: { standIn: STAND_IN, ...named, ...this.definitions },
    };
  }
}

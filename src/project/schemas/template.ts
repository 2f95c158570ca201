import { PIPELINE } from "../../host/manifest/schema.js";
import type { LoadedPlugin } from "../../host/plugins.js";
import { CUE_INPUT } from "../../pipelines/cue/input.js";
import type { Schema } from "../../schemas/json-schema.js";
import { completions, type EditorSchema, escapeRegExp, mapValues, reference, whenKeyMatches } from "./editor-schema.js";
import { membersOf } from "./members.js";
import { resourceDefinitions } from "./resources.js";
import { declaredSchema, SchemaFile } from "./schema-file.js";

const SECTIONS = {
  Description: "What the stack is for.",
  Metadata: "Any data to keep with the template.",
  Parameters: "The values that are given when the stack is deployed.",
  Rules: "Checks of the parameters, made before the stack is changed.",
  Mappings: "Tables to read with !FindInMap.",
  Conditions: "Named tests, for Condition and !If.",
  Transform: "The macros that CloudFormation runs on the template.",
  Moved: "Renamed resources, as OldId: NewId, or network/OldId: NewId for one from another stack.",
  Import: "Existing resources to adopt, as LogicalId: identifier.",
  Outputs: "The values that the stack gives. The manifest reads one with !Output stack.Name.",
};

const STATEMENTS = [
  ["include", "$1", "Merges a file of template sections."],
  ["contain", "$1, $2", "Merges a file, under a name that DependsOn can wait for."],
  ["notice", "$1", "Prints its arguments."],
  ["warning", "$1", "Prints its arguments as a warning."],
  ["fail", "$1", "Stops with an error."],
  ["noop", "true", "Makes apply and upsert only plan."],
];

// A step's input may have these for Crossplane, whatever its schema.
const ENVELOPE = ["apiVersion", "kind", "metadata", "function"];

export function templateSchema(plugins: readonly LoadedPlugin[]): EditorSchema {
  const file = new SchemaFile();
  const properties = {
    AWSTemplateFormatVersion: { description: "The version of the template format.", default: "2010-09-09" },
    ...mapValues(SECTIONS, (description) => ({ description })),
    Resources: {
      description: "The stack's resources, by logical ID.",
      properties: {},
      allOf: [reference("resources")],
    },
    Statements: {
      description: "Calls whose value is not used. They run in order, and never reach the output.",
      items: {
        defaultSnippets: STATEMENTS.map(([label, args, description]) => ({
          label,
          description,
          bodyText: `!Call [${label}, ${args}]`,
        })),
      },
    },
    Pipeline: {
      description: "Steps that add to, change or refuse the expanded resources, in order.",
      anyOf: [{ type: ["array", "null"], items: stepSchema(PIPELINE.items, plugins, file) }, reference("standIn")],
    },
  };
  return file.finish({ type: "object", properties }, resourceDefinitions(plugins, file));
}

/** `keys` is the schema of a step, to which this adds the functions on offer and the input of each. */
export function stepSchema(keys: Schema, plugins: readonly LoadedPlugin[], file: SchemaFile): EditorSchema {
  const steps = [
    ["cue", { description: "Runs a CUE script.", input: CUE_INPUT }, undefined] as const,
    ...membersOf(plugins, "steps"),
  ];
  const shape = file.shape(keys);
  const offered = completions(steps.map(([name, { description }]) => [name, description]));
  const inputs = steps.map(([name, { description, input }, types]) => {
    const Input = { ...file.value(declaredSchema(input, types), { isLoose: true, extraKeys: ENVELOPE }), description };
    return whenKeyMatches("Function", `^${escapeRegExp(name)}$`, { properties: { Input } });
  });
  const properties = {
    ...(shape.properties as EditorSchema),
    Function: { description: PIPELINE.items.properties.Function.description, ...offered },
    Input: { description: "The step's settings.", properties: {} },
  };
  return { anyOf: [{ ...shape, properties, allOf: inputs }, reference("standIn")] };
}

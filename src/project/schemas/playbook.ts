import type { LoadedPlugin } from "../../host/plugins.js";
import { FLOW_TAGS } from "../../playbooks/language/flow.js";
import { AND, SAVE, WITH } from "../../playbooks/language/modifiers.js";
import { PLAY, ROLE_USE } from "../../playbooks/language/playbook.js";
import { ROLE } from "../../playbooks/language/role.js";
import { allBuiltIns, BUILT_INS } from "../../playbooks/modules/index.js";
import type { Schema, SchemaObject } from "../../schemas/json-schema.js";
import { type EditorSchema, reference, withDescriptions } from "./editor-schema.js";
import { membersOf } from "./members.js";
import { declaredSchema, SchemaFile } from "./schema-file.js";

const PLAY_TEXTS = {
  name: "What to show for the play.",
  groups: "The groups whose hosts it runs on, as in [all].",
  defaults: "Variables that any others beat.",
  vars: "Variables that beat those of the inventory.",
  vars_files: "Files of variables, relative to the playbook.",
  sudo: "The user to act as.",
  sudo_template: "The command that changes user, with {{ jet_sudo_user }} and {{ jet_command }} in it.",
  ssh_user: "The user to log in as.",
  ssh_port: "The port to connect to.",
  batch_size: "How many hosts go through the play at a time, or a share such as 25%. By default, all.",
  max_fail_percentage: "The run stops when more than this share of a batch has failed.",
};

const ROLE_TEXTS = {
  name: "What to show for the role.",
  defaults: "Variables that beat only the play's defaults.",
  tasks: "Files in the role's tasks folder, in the order to run them.",
  handlers: "Files in the role's handlers folder.",
};

const ROLE_USE_TEXTS = {
  role: "The name of the role's folder.",
  vars: "Variables for this use of the role.",
  tags: "Tags for all of its tasks.",
};

const TASK_TEXTS = {
  with: "Whether, where and as whom the task runs.",
  "with.tags": "Under --tags, it runs only if it has one of these.",
  and: "What follows when the task changes something or fails.",
  "and.ignore_errors": "Whether the host goes on after a failure.",
};

const TASK_KEYS = ["name", "with", "and", "save"];

const BLOCK_LISTS = Object.entries(FLOW_TAGS.block.properties.properties).map(([key, { description }]) => [
  key,
  { description, type: ["array", "null"], items: reference("task") },
]);

interface TaskModule {
  readonly tag: string;
  readonly keys: Schema;
  readonly saves: boolean;
}

export const taskTags = (plugins: readonly LoadedPlugin[]): string[] => [
  ...BUILT_INS.keys(),
  ...Object.keys(FLOW_TAGS),
  ...membersOf(plugins, "modules").map(([tag]) => tag),
];

async function modulesOf(plugins: readonly LoadedPlugin[]): Promise<TaskModule[]> {
  return [
    ...(await allBuiltIns()).map(([tag, { properties, saves = false }]) => ({ tag, keys: properties, saves })),
    ...Object.entries(FLOW_TAGS).map(([tag, { properties }]) => ({ tag, keys: properties, saves: false })),
    ...membersOf(plugins, "modules").map(([tag, { properties }, types]) => ({
      tag,
      keys: declaredSchema(properties, types),
      saves: true,
    })),
  ];
}

export async function playbookSchema(plugins: readonly LoadedPlugin[]): Promise<EditorSchema> {
  const modules = await modulesOf(plugins);
  const file = new SchemaFile();
  const play = file.shape(withDescriptions(PLAY, PLAY_TEXTS), { isLiteral: true, isLoose: true });
  const list = (description: string, items: EditorSchema): EditorSchema => ({
    description,
    type: ["array", "null"],
    items,
  });
  const roleUse = file.shape(withDescriptions(ROLE_USE, ROLE_USE_TEXTS), { isLoose: true });
  const properties = {
    ...(play.properties as EditorSchema),
    roles: list("The roles whose tasks run first.", { anyOf: [roleUse, { type: "string" }] }),
    tasks: list("Each starts with its module's tag, as in - !shell.", reference("task")),
    pre_tasks: list("Tasks that run before the roles.", reference("task")),
    post_tasks: list("Tasks that run after the handlers.", reference("task")),
    handlers: list("Tasks that run last, on the hosts that notified them.", reference("task")),
  };
  const definitions = {
    // A modeline in a role's file can point to these two.
    role: file.shape(withDescriptions(ROLE, ROLE_TEXTS), { isLiteral: true, isLoose: true }),
    tasks: list("A role's tasks or handlers.", reference("task")),
    with: file.value(withDescriptions(WITH, TASK_TEXTS, "with"), { isLoose: true }),
    and: file.value(withDescriptions(AND, TASK_TEXTS, "and"), { isLoose: true }),
    // The server does not show a schema the tag, so a task passes if its keys are those of any one module.
    task: { anyOf: [...modules.flatMap((module) => taskForms(module, file)), reference("standIn")] },
  };
  return file.finish({ type: "array", items: { ...play, properties } }, definitions);
}

function taskForms({ tag, keys, saves }: TaskModule, file: SchemaFile): EditorSchema[] {
  const own = {
    name: { description: "What to show for the task." },
    with: reference("with"),
    and: reference("and"),
    ...(tag === "block" && Object.fromEntries(BLOCK_LISTS)),
    ...(saves && { save: file.value(SAVE, { isLoose: true }) }),
  };
  const form = (shape: EditorSchema): EditorSchema => ({
    ...shape,
    type: "object",
    properties: { ...(shape.properties as EditorSchema), ...own },
  });
  const { additionalProperties, properties, patternProperties } = keys as SchemaObject;
  const whole = form(file.shape(keys, { isLoose: true, extraKeys: additionalProperties === false ? [] : TASK_KEYS }));
  // The server completes from the forms that fit, so an unfinished task must fit: no key is required.
  if (additionalProperties === false) return [{ ...whole, required: undefined }];
  if (properties === undefined || patternProperties !== undefined) return [whole];
  // A module that takes any key keeps its required ones too, or no task could ever have a wrong key.
  return [{ ...whole, required: undefined, additionalProperties: false }, whole];
}

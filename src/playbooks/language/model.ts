import type { Place } from "../../diagnostics/diagnostic.js";
import type { Mapping } from "../../documents/value.js";
import type { PluginMember } from "../../functions/member.js";
import type { Template } from "../handlebars/index.js";
import type { BuiltIn } from "../modules/contract.js";
import type { Layer } from "../variables/layer.js";

export interface Task {
  /** The name of the task's module. */
  readonly tag: string;
  readonly name: string | undefined;
  readonly place: Place;
  readonly module: { readonly builtIn: BuiltIn } | PluginMember;
  /** The module's own keys, as they were written. */
  readonly keys: Mapping;
  /** The keys of `with` and `and`, and `save`, as they were written. */
  readonly modifiers: Mapping;
  readonly tags: readonly string[];
  readonly subscription: string | undefined;
  readonly base: TaskBase;
}

/** The folders of the role or the playbook that a task is written in. */
export interface TaskBase {
  /** Holds `files/` and `templates/`. Local commands run in this folder. */
  readonly folder: string;
  readonly moduleFolders: readonly string[];
}

export interface Role {
  readonly name: string;
  readonly defaults: Layer;
  readonly tasks: readonly Task[];
  readonly handlers: readonly Task[];
}

/** One entry of a play's `roles`. */
export interface RoleUse {
  readonly role: Role;
  readonly vars: Layer;
  readonly tags: readonly string[];
}

export interface PlayStep {
  readonly task: Task;
  readonly use: RoleUse | undefined;
  readonly isHandler: boolean;
}

export interface Play {
  readonly name: string;
  readonly place: Place;
  readonly playbook: string;
  readonly groups: readonly { readonly name: string; readonly place: Place }[];
  readonly defaults: Layer;
  /** `vars`, then each of `vars_files`. */
  readonly vars: readonly Layer[];
  /** Role tasks, play tasks, role handlers, play handlers. */
  readonly steps: readonly PlayStep[];
  readonly sudo: string | undefined;
  readonly sudoTemplate: Template | undefined;
  readonly sshUser: string | undefined;
  readonly sshPort: number | undefined;
  readonly batchSize: number | undefined;
}

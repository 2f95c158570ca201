import type { Report } from "../../diagnostics/report.js";
import type { Entry } from "../../host/manifest/entries.js";
import type { LoadedEntry, Outline } from "../../project/outline.js";
import type { Scopes } from "../../project/review/plan-file.js";
import type { Approval } from "../approval.js";
import type { ApplyOptions, PlanOptions, ValidateOptions } from "../options.js";
import type { ProjectContext } from "../project-context.js";
import type { ApplyResult, EntrySummary, KindName, PlanResult } from "../results.js";
import type { ScheduledTask } from "../schedule.js";

/** The options of `validate`, `plan` or `apply`, with the defaults in which `upsert` differs. */
export interface Request extends ValidateOptions, PlanOptions, ApplyOptions {
  readonly operation: "validate" | "plan" | "apply" | "upsert";
  /** Exactly these are acknowledged. By default, whatever the template needs. */
  readonly capabilities?: readonly string[] | undefined;
}

/** All that the operations know of stacks and of playbooks. One is made for a run when the run first needs it. */
export interface EntryKind<KindEntry extends Entry = Entry> {
  /** Checks files that were named by their paths, offline. */
  validateFiles(files: readonly string[]): Promise<void>;
  validateEntry(entry: KindEntry, project: ProjectContext, report: Report): Promise<LoadedEntry<undefined>>;
  /** Prepares a file that was named by its path. */
  loadFile(file: string): Promise<Deployment>;
  /** Prepares an entry. The deployment is made once the order of all the entries is known. */
  loadEntry(entry: KindEntry, project: ProjectContext, report: Report): Promise<LoadedEntry<DeploymentFactory>>;
}

export type DeploymentFactory = (outline: Outline<unknown>) => Deployment;

/** One stack or playbook on its way through `plan` or `apply`. Its key is the entry's, or the file's path. */
export interface Deployment extends ScheduledTask {
  readonly kind: KindName;
  readonly file: string;
  /** Deployments are planned stage by stage, so one of a later stage knows all that the earlier ones will do. */
  readonly stage: number;
  /** Finds the faults that need no network. One blocks only the entries that need this one. */
  check?(report: Report): Promise<void>;
  /** Called for one deployment before any is planned, so that wrong credentials are one fault and not one for each. */
  signIn?(): Promise<void>;
  /** Changes nothing. For an `apply`, what would be refused is an error in `report`. */
  plan(context: PlanContext, report: Report): Promise<EntryPlan>;
  /** Runs the Deferreds that need nothing from earlier entries, so that a missing secret stops the run before it begins. */
  resolveSecrets?(report: Report): Promise<void>;
  /** Asks `approval` for anything beyond what `plan` showed, which is everything if `plan` was not called. */
  apply(context: ApplyContext, report: Report): Promise<EntryResult>;
}

export interface PlanContext {
  /** By key, the plans so far of the entries that this one needs. */
  readonly upstream: ReadonlyMap<string, EntryPlan>;
  /** Whether nobody will be asked about this plan and nothing will be compared with it, so that it may be skipped. */
  readonly isOptional: boolean;
}

/** What the kind adds to an entry's line in a `ProjectSummary`. */
export type EntryDetails = WithoutCommon<EntrySummary>;

type WithoutCommon<Summary> = Summary extends unknown ? Omit<Summary, "name" | "kind" | "needs"> : never;

export interface EntryPlan {
  readonly details: EntryDetails;
  /** What `plan` gives for a file that was named by its path. */
  readonly result: PlanResult;
  /** The plan as others may read it, for a plan file. */
  readonly published: object;
  /** Whether applying it does anything, and so must be within a recorded plan. */
  readonly hasWork: boolean;
  /** Whether applying it changes a stack. The user is then asked first. */
  readonly changesStack: boolean;
  /** The names that it exports now. */
  readonly exports?: readonly string[];
  /** It ran to its end, and has reported why it failed. */
  readonly hasFailed?: boolean;
  /** How a graph of the project marks the entry, if it changes. */
  readonly mark: "add" | "change";
  /** All that the plan allows. */
  scopes(): Promise<Scopes>;
}

export interface ApplyContext {
  readonly approval: Approval;
  /** The keys of the entries that have been changed so far. */
  readonly changed: ReadonlySet<string>;
  /** Reports now what is in the entry's report, as warnings belong before a question. */
  flush(): void;
}

export interface EntryResult {
  readonly details: EntryDetails;
  /** What `apply` gives for a file that was named by its path. */
  readonly result: ApplyResult;
  /** It ran to its end, and has reported why it failed. */
  readonly hasFailed?: boolean;
}

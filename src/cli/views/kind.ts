import type { Terminal } from "../terminal.js";
import type { MarkdownBlock } from "./markdown-comment.js";

interface Presentation {
  readonly terminal: Terminal;
  readonly format: "text" | "markdown" | "json";
  /** Whether long values are shown in full. */
  readonly whole: boolean;
}

/** How the plans and results of one kind of entry are shown. */
export interface KindView<Plan = never, Applied = never> {
  /** A headline and the lines below it, each with its mark in the first column. */
  text(plan: Plan, whole: boolean): string[];
  /** For a pull request. `lead` goes before the headline. */
  markdown(plan: Plan, whole: boolean, lead: string): MarkdownBlock[];
  /** What applying would do, as in "to create". */
  verb(plan: Plan): string;
  /** For `--exit-code`. */
  hasChanges(plan: Plan): boolean;
  mayLoseData(plan: Plan): boolean;
  /** `showPlan` and `showApplied` print the result for a file that was named by its path. */
  showPlan(plan: Plan & { readonly graph?: string | undefined }, presentation: Presentation): void;
  showApplied(result: Applied, presentation: Presentation): void;
}

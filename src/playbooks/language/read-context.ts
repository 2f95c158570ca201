import type { Place } from "../../diagnostics/diagnostic.js";
import type { Report } from "../../diagnostics/report.js";
import type { FunctionContext } from "../../functions/context.js";
import type { FunctionDispatcher } from "../../functions/dispatcher.js";
import type { Catalogue, Frame } from "../../functions/frame.js";

export interface SearchPaths {
  readonly roles: readonly string[];
  readonly modules: readonly string[];
}

/** The state that is shared while the playbooks of one command are read and checked. */
export class ReadContext {
  #engine: Promise<FunctionDispatcher> | undefined;

  constructor(
    readonly functionContext: FunctionContext,
    readonly report: Report,
  ) {}

  get directory(): string {
    return this.functionContext.workspace.directory;
  }

  /** The function library is loaded only for a playbook that uses it. */
  async frame(place: Place): Promise<Frame> {
    this.#engine ??= import("../../functions/dispatcher.js").then(
      (loaded) => new loaded.FunctionDispatcher(this.functionContext),
    );
    return (await this.#engine).frame(() => place);
  }

  async catalogue(): Promise<Catalogue> {
    return (await this.frame({})).runtime.catalogue;
  }
}

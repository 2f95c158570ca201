import type { Place } from "../../diagnostics/diagnostic.js";
import type { Report } from "../../diagnostics/report.js";
import type { Catalogue } from "../../functions/catalogue.js";
import type { Engine, Surroundings } from "../../functions/engine.js";
import type { Frame } from "../../functions/frame.js";

export interface SearchPaths {
  readonly roles: readonly string[];
  readonly modules: readonly string[];
}

/** The state that is shared while the playbooks of one command are read and checked. */
export class ReadContext {
  #engine: Promise<Engine> | undefined;

  constructor(
    readonly surroundings: Surroundings,
    readonly report: Report,
  ) {}

  get directory(): string {
    return this.surroundings.workspace.directory;
  }

  /** The function library is loaded only for a playbook that uses it. */
  async frame(place: Place): Promise<Frame> {
    this.#engine ??= import("../../functions/engine.js").then((loaded) => new loaded.Engine(this.surroundings));
    return (await this.#engine).frame(() => place);
  }

  async catalogue(): Promise<Catalogue> {
    return (await this.frame({})).engine.catalogue;
  }
}

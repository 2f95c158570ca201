import { KombustionError, type Place, withPlace } from "../diagnostics/diagnostic.js";
import type { Deferred, Mapping, Value } from "../documents/value.js";
import type { LoadedPlugin } from "../host/plugins.js";
import type { Workspace } from "../host/project.js";
import { Allowance } from "./allowance.js";
import { Catalogue, checkPermitted } from "./catalogue.js";
import { callCore } from "./core-call.js";
import { makeDeferred } from "./deferred/defer.js";
import type { Frame, Invocation } from "./frame.js";
import { Journal } from "./journal.js";
import { Hiera } from "./lookup/hiera.js";
import { callPlugin } from "./plugin-call.js";

/** What the functions of one document, or one host, can see. */
export interface Surroundings {
  readonly workspace: Workspace;
  readonly facts: Mapping;
  /** Called only once a plugin's function or backend is named. */
  plugins(): Promise<readonly LoadedPlugin[]>;
  /** There, a map such as `{Ref: …}` is an intrinsic, and a number's spelling counts. */
  readonly isForCloudFormation: boolean;
  /** Present for a template, the only place for `param` and for the statements that shape one. */
  readonly template?: { parameter(name: string): Value | undefined; names(): Iterable<string> } | undefined;
}

/** Calls functions by name. */
export class Engine {
  readonly allowance = new Allowance();
  readonly catalogue: Catalogue;

  /** Engines with the same surroundings may share their `hiera`. */
  constructor(
    readonly surroundings: Surroundings,
    readonly hiera = new Hiera(surroundings),
  ) {
    this.catalogue = new Catalogue(surroundings, this.allowance);
  }

  /** For the user's own expressions. */
  frame(place: () => Place = () => ({}), journal = new Journal()): Frame {
    return { engine: this, place, journal, depth: 0, isSecret: false, lookups: [] };
  }

  async call(invocation: Invocation, frame: Frame): Promise<Value> {
    this.allowance.begin(frame.place);
    try {
      const callee = await this.catalogue.find(invocation.name, frame.caller);
      if (!invocation.wasPermitted)
        checkPermitted(callee, frame.caller, frame.machine === undefined ? "now" : "deferred");
      const result = await ("core" in callee
        ? callCore(callee, invocation, frame)
        : callPlugin(callee, invocation, frame));
      const isAllNew = !("core" in callee) || (!callee.core.reads && !callee.core.grant);
      return this.allowance.charge(result, callee.name, frame.place, isAllNew);
    } catch (error) {
      throw this.located(error, frame);
    }
  }

  /** Checks a call's name and types, and leaves it to be made when applying. */
  async defer(name: string, args: readonly Value[], frame: Frame): Promise<Deferred<Value>> {
    this.allowance.begin(frame.place);
    try {
      const callee = await this.catalogue.find(name, frame.caller);
      checkPermitted(callee, frame.caller, "deferring");
      return await makeDeferred(callee, args, frame);
    } catch (error) {
      throw this.located(error, frame);
    }
  }

  /** Gives an error the place of the call, unless it has one. */
  located(error: unknown, { place }: Frame): unknown {
    const placed = withPlace(error, place());
    // The next such pattern would take as long.
    const isCostly = placed instanceof KombustionError && placed.diagnostics[0]?.code === "pattern-time-limit";
    return isCostly ? this.allowance.stop(placed.diagnostics) : placed;
  }
}

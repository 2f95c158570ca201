import type { Diagnostic, Place } from "../../diagnostics/diagnostic.js";
import type { Value } from "../../documents/value.js";
import type { FunctionContext } from "../../functions/context.js";
import { DeferredResolver } from "../../functions/deferred/resolver.js";
import { FunctionDispatcher } from "../../functions/dispatcher.js";
import type { Variables } from "../../functions/expression-forms.js";
import { Evaluator } from "../../functions/expressions.js";
import type { Caller, Frame } from "../../functions/frame.js";
import { Journal } from "../../functions/journal.js";
import type { Machine } from "../../functions/machine.js";
import { type CallOrigin, type GatherFacts, HostLookups, type LookupSite } from "./host-lookups.js";

export type { GatherFacts };

/** The function calls of one task on one host. A limit that one of them hits ends that task and no other. */
export class Calls {
  readonly #runtime: FunctionDispatcher;
  readonly #journal = new Journal();

  constructor(
    functionContext: FunctionContext,
    private readonly onDiagnostic: (diagnostic: Diagnostic) => void,
    private readonly site: LookupSite,
    private readonly gatherFacts?: GatherFacts,
    /** Set in a shared role. */
    private readonly caller?: Caller,
  ) {
    this.#runtime = new FunctionDispatcher(functionContext);
  }

  call(name: string, args: readonly Value[], place: () => Place, origin: CallOrigin): Promise<Value> {
    return this.within(place, origin, (frame) => frame.runtime.call({ name, args }, frame));
  }

  evaluate(value: Value, variables: Variables, place: () => Place, origin: CallOrigin): Promise<Value> {
    return this.within(place, origin, (frame) => new Evaluator().evaluateWith(value, variables, frame));
  }

  resolve(value: Value, machine: Machine): Promise<Value> {
    return this.#reporting(() => new DeferredResolver(machine, this.#journal).resolve(value));
  }

  /** The lookups of `work` see the variables of `origin`. */
  within<T>(place: () => Place, origin: CallOrigin, work: (frame: Frame) => Promise<T>): Promise<T> {
    const { context } = this.#runtime;
    const lookups = new HostLookups(context, this.site, origin, this.gatherFacts);
    const runtime = new FunctionDispatcher(context, lookups, this.#runtime);
    return this.#reporting(() => work({ ...runtime.frame(place, this.#journal), caller: this.caller }));
  }

  async #reporting<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } finally {
      for (const diagnostic of this.#journal.takeDiagnostics()) this.onDiagnostic(diagnostic);
    }
  }
}

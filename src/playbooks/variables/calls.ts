import type { Diagnostic, Place } from "../../diagnostics/diagnostic.js";
import type { Mapping, Value } from "../../documents/value.js";
import type { FunctionContext } from "../../functions/context.js";
import { DeferredResolver } from "../../functions/deferred/resolver.js";
import { FunctionDispatcher } from "../../functions/dispatcher.js";
import type { Variables } from "../../functions/expression-forms.js";
import { Evaluator } from "../../functions/expressions.js";
import type { Frame } from "../../functions/frame.js";
import { Journal } from "../../functions/journal.js";
import type { FactSource } from "../../functions/lookup/facts.js";
import { Hiera } from "../../functions/lookup/hiera.js";
import type { Machine } from "../../functions/machine.js";

/** Asks the host for facts that a lookup needs. */
export type GatherFacts = (source: FactSource) => Promise<Mapping>;

// The tasks of a host share one Hiera and its cache. Each task gathers facts in its own way.
const hieras = new WeakMap<FunctionContext, Hiera>();
const gatherers = new WeakMap<FunctionDispatcher, GatherFacts>();

function sharedHiera(functionContext: FunctionContext): Hiera {
  if (!hieras.has(functionContext)) {
    const gather = (source: FactSource, { runtime }: Frame) => (gatherers.get(runtime) as GatherFacts)(source);
    hieras.set(functionContext, new Hiera(functionContext, { gather }));
  }
  return hieras.get(functionContext) as Hiera;
}

/** The function calls of one task on one host. A limit that one of them hits ends that task and no other. */
export class Calls {
  readonly #runtime: FunctionDispatcher;
  readonly #journal = new Journal();

  constructor(
    functionContext: FunctionContext,
    private readonly onDiagnostic: (diagnostic: Diagnostic) => void,
    gatherFacts?: GatherFacts,
  ) {
    this.#runtime = new FunctionDispatcher(
      functionContext,
      gatherFacts ? sharedHiera(functionContext) : new Hiera(functionContext, {}),
    );
    if (gatherFacts) gatherers.set(this.#runtime, gatherFacts);
  }

  call(name: string, args: readonly Value[], place: () => Place): Promise<Value> {
    return this.within(place, (frame) => this.#runtime.call({ name, args }, frame));
  }

  evaluate(value: Value, variables: Variables, place: () => Place): Promise<Value> {
    return this.within(place, (frame) => new Evaluator().evaluateWith(value, variables, frame));
  }

  resolve(value: Value, machine: Machine): Promise<Value> {
    return this.within(
      () => ({}),
      () => new DeferredResolver(machine, this.#journal).resolve(value),
    );
  }

  async within<T>(place: () => Place, work: (frame: Frame) => Promise<T>): Promise<T> {
    try {
      return await work(this.#runtime.frame(place, this.#journal));
    } finally {
      for (const diagnostic of this.#journal.takeDiagnostics()) this.onDiagnostic(diagnostic);
    }
  }
}

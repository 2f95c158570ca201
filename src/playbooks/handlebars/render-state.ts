import { failure, type KombustionError } from "../../diagnostics/diagnostic.js";
import type { Value } from "../../documents/value.js";
import { valueStats } from "../../documents/value-stats.js";
import { overLimit, TEMPLATE_LIMITS } from "./limits.js";
import type { TemplateScope } from "./scope.js";
import type { Locate } from "./syntax.js";

const CHARACTERS_PER_STEP = 256;
const NODES_PER_STEP = 16;

/** The state of one rendering, or of one test of a condition. */
export class RenderState {
  /** Whether a secret was printed, or decided what was printed. */
  isSensitive = false;
  #steps = 0;

  constructor(
    readonly scope: TemplateScope,
    readonly locate: Locate,
    readonly keepsValues = false,
  ) {}

  step(offset: number, count = 1): void {
    this.#steps += count;
    if (this.#steps > TEMPLATE_LIMITS.steps) throw overLimit("steps", this.locate(offset));
  }

  /** Counts the work of reading all of a value. */
  scan(offset: number, value: Value): void {
    const { nodes, characters } = valueStats(value);
    this.step(offset, nodes / NODES_PER_STEP + characters / CHARACTERS_PER_STEP);
  }

  /** Counts the work of reading a name, a key or a number's digits. */
  scanText(offset: number, text: string): void {
    this.step(offset, Math.floor(text.length / CHARACTERS_PER_STEP));
  }

  error(offset: number, code: string, message: string, hint: string): KombustionError {
    return failure(code, message, { ...this.locate(offset), hint });
  }
}

import { failure, type KombustionError, type Place } from "../../diagnostics/diagnostic.js";
import { FUNCTION_LIMITS } from "../../functions/limits.js";

export const TEMPLATE_LIMITS = {
  /** The depth of blocks, subexpressions, literals and partials. */
  nesting: 100,
  characters: FUNCTION_LIMITS.characters,
  /** Statements, arguments and loop iterations in one rendering. Work on a large value counts as several steps. */
  steps: 2_000_000,
} as const;

const LIMIT_MESSAGES: Record<keyof typeof TEMPLATE_LIMITS, readonly [message: string, hint: string]> = {
  nesting: [
    `The template is nested deeper than the limit of ${TEMPLATE_LIMITS.nesting} levels.`,
    "Flatten its blocks and subexpressions, and check for a partial that includes itself without end.",
  ],
  characters: [
    `The template's output is longer than the limit of ${TEMPLATE_LIMITS.characters} characters.`,
    "Print less, or send a file this large with !copy.",
  ],
  steps: [
    `Rendering the template takes more than the limit of ${TEMPLATE_LIMITS.steps} steps.`,
    "Look for loops inside loops, or loop over shorter lists.",
  ],
};

export function overLimit(limit: keyof typeof TEMPLATE_LIMITS, place: Place): KombustionError {
  const [message, hint] = LIMIT_MESSAGES[limit];
  return failure("handlebars-limit", message, { ...place, hint });
}

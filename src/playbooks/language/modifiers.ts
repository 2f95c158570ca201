import { NAME, NAMES } from "./names.js";

const count = <const Description extends string>(description: Description) =>
  ({ type: "integer", minimum: 0, description }) as const;

// A timer cannot wait longer than about 24 days.
const MAX_SECONDS = 1_000_000;

export const WITH = {
  type: "object",
  additionalProperties: false,
  properties: {
    condition: { description: "The task is skipped unless this holds, as in (eq os 'Linux')." },
    items: { type: ["string", "array"], description: "A list, or the name of a variable that holds one." },
    sudo: { ...NAME, description: "The user to act as." },
    delegate_to: { ...NAME, description: "The host to act on, with this host's variables." },
    tags: { ...NAMES, description: "Write it as a list, as in [web]." },
    subscribe: { ...NAME, description: "For a handler, the name that tasks notify." },
    run_once: { type: "boolean", description: "Whether one host runs it for the whole play." },
  },
} as const;

export const AND = {
  type: "object",
  additionalProperties: false,
  properties: {
    notify: {
      ...NAME,
      type: ["string", "array"],
      items: NAME,
      description: "The subscription of the handlers to run if the task changes something, or a list of them.",
    },
    retry: count("How many more attempts to make after a failure."),
    delay: { type: "number", minimum: 0, maximum: MAX_SECONDS, description: "The seconds between attempts." },
    timeout: {
      type: "number",
      exclusiveMinimum: 0,
      maximum: MAX_SECONDS,
      description: "The seconds for one attempt.",
    },
    ignore_errors: { type: "boolean", description: "Write true or false." },
  },
} as const;

export const SAVE = { ...NAME, description: "The variable to keep the result in." } as const;

/** `with`, `and` and `save` as one map, as in `Task.modifiers`. */
export const MODIFIERS = {
  type: "object",
  properties: { ...WITH.properties, ...AND.properties, save: SAVE },
} as const;

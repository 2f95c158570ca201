import type { CoreFunctions } from "./declare.js";
import { DUPLICATE_FUNCTIONS } from "./duplicates.js";
import { ENCODING_FUNCTIONS } from "./encodings.js";
import { FORMAT_FUNCTIONS } from "./formats.js";
import { ITERATION_FUNCTIONS } from "./iteration.js";
import { LIST_FUNCTIONS } from "./lists.js";
import { MAP_FUNCTIONS } from "./maps.js";
import { NAVIGATION_FUNCTIONS } from "./navigation.js";
import { NETWORK_FUNCTIONS } from "./networks.js";
import { NUMBER_FUNCTIONS } from "./numbers.js";
import { ORDERING_FUNCTIONS } from "./ordering.js";
import { PATTERN_FUNCTIONS } from "./patterns.js";
import { TEXT_FUNCTIONS } from "./text.js";
import { TYPE_FUNCTIONS } from "./types.js";

/** The core functions whose results depend only on their arguments. */
export const PURE_FUNCTIONS: CoreFunctions = {
  ...DUPLICATE_FUNCTIONS,
  ...ENCODING_FUNCTIONS,
  ...FORMAT_FUNCTIONS,
  ...ITERATION_FUNCTIONS,
  ...LIST_FUNCTIONS,
  ...MAP_FUNCTIONS,
  ...NAVIGATION_FUNCTIONS,
  ...NETWORK_FUNCTIONS,
  ...NUMBER_FUNCTIONS,
  ...ORDERING_FUNCTIONS,
  ...PATTERN_FUNCTIONS,
  ...TEXT_FUNCTIONS,
  ...TYPE_FUNCTIONS,
};

import { describe } from "vitest";
import { factCases } from "./lookups.cases.js";

describe("a fact that !facts would give", () => {
  factCases("ssh");
});

import { describe } from "vitest";
import { connect, pathOf } from "./fixtures.js";
import { interruptionCases, timeOutCases } from "./must-finish.cases.js";

describe("a program that must finish", () => {
  const TOOLS = ["sh", "stat", "uname", "head", "rm", "sleep", "touch", "grep"];

  interruptionCases("locally", () => connect());
  interruptionCases("without setsid", () => connect({ env: { PATH: pathOf(TOOLS) } }));
  timeOutCases("locally", () => connect());
});

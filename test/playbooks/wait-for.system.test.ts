import { mkdirSync } from "node:fs";
import { describe } from "vitest";
import { sh } from "../support/alternate-root.js";
import { requireProgram } from "../support/prerequisites.js";
import { portCases, waitForCases } from "./wait-for.cases.js";

waitForCases("ssh");

describe("on a host with only BusyBox", () => {
  portCases("local", (context) => {
    requireProgram(context, "busybox", "busybox");
    const env = (made) => {
      if (!made.has("applets")) {
        mkdirSync(made.path("applets"));
        sh(made, "busybox --install -s applets");
      }
      return { PATH: made.path("applets") };
    };
    return { env };
  });
});

import { describe } from "vitest";
import { requireProgram } from "../../support/prerequisites.js";
import { connect, firstOnPath, which } from "./fixtures.js";
import { hostCases } from "./host.cases.js";

describe("on the local sh", () => {
  hostCases(() => connect());
});

describe("on bash", () => {
  hostCases((context) => {
    requireProgram(context, "bash", "bash");
    return connect({ env: { PATH: firstOnPath({ sh: which("bash") }), LC_ALL: "C.UTF-8" } });
  });
});

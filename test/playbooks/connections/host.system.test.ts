import { describe } from "vitest";
import { sharedSshd } from "../../support/sshd.js";
import { busyBoxPath, connect } from "./fixtures.js";
import { hostCases } from "./host.cases.js";

describe("on BusyBox alone", () => {
  hostCases((context) => connect({ env: { PATH: busyBoxPath(context) } }));
});

describe("on ssh", () => {
  const sshd = sharedSshd();
  hostCases(async (context) => connect({ sshd: await sshd(context) }));
});

import { expect, test } from "vitest";
import { systemClock } from "../../src/host/clock.js";
import { withRetries } from "../../src/stacks/aws/requests.js";

test("a name that fails to resolve once is asked for again", async () => {
  const answers = [Promise.reject(Object.assign(new Error("getaddrinfo"), { code: "ENOTFOUND" })), "answered"];
  expect(
    await withRetries("DescribeStacks", async () => answers.shift(), { clock: systemClock, isFollowing: true }),
  ).toBe("answered");
});

import { once } from "node:events";
import { appendFileSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { failure, task } from "../support/alternate-root.js";
import { TestClock } from "../support/clock.js";
import { freePort } from "../support/loopback-sshd.mjs";
import { onHost } from "../support/playbooks.js";

/** A clock that does the next of `steps` during each pause. */
export function during(...steps) {
  const clock = new TestClock();
  const { sleep } = clock;
  clock.sleep = async (...args) => {
    await steps.shift()?.();
    return sleep(...args);
  };
  return clock;
}

export async function listen(port, onConnection = (socket) => socket.resume(), address = "127.0.0.1") {
  const server = createServer((socket) => onConnection(socket.on("error", () => {})));
  onTestFinished(() => void server.close());
  await once(server.listen(port, address), "listening");
  return server;
}

export const waitFor = (keys) => task("wait_for", keys);

export function portCases(transport, options = () => ({})) {
  test("waits for a port to open, and to close", async (context) => {
    const { apply } = await onHost(context, transport, options(context));
    const port = await freePort();
    expect(await apply(waitFor({ port, timeout: 2 }))).toMatchObject(failure("Connection refused"));
    let server;
    const opening = during(undefined, async () => {
      server = await listen(port);
    });
    expect(await apply(waitFor({ port, sleep: 3 }), { clock: opening })).toMatchObject({ status: "passive" });
    expect(opening.pauses).toEqual([3000, 3000]);
    const closing = during(() => void server.close());
    expect(await apply(waitFor({ port, state: "stopped" }), { clock: closing })).toMatchObject({ status: "passive" });
    expect(closing.pauses).toEqual([1000]);
  });

  test("matches what a port sends", async (context) => {
    const { apply } = await onHost(context, transport, options(context));
    const { port } = (await listen(0, (socket) => socket.end("\0J\r\nSSH-2.0-Demo\r\n"))).address();
    expect(await apply(waitFor({ port, search_regex: "^SSH-\\d\\S+$" }))).toMatchObject({ status: "passive" });
    expect(await apply(waitFor({ port, search_regex: "SMTP", timeout: 0 }))).toMatchObject(failure("SSH-2.0-Demo"));
  });
}

export function waitForCases(transport) {
  describe(`over ${transport}`, () => {
    portCases(transport);

    test("waits for a path to come, to match and to go", async (context) => {
      const { made, apply } = await onHost(context, transport);
      const path = made.path("-a log's");
      for (const [keys, step] of [
        [{}, () => appendFileSync(path, "starting\n")],
        [{ search_regex: "(?i)^READY on \\d+$" }, () => appendFileSync(path, "ready on 80\r\n")],
        [{ search_regex: "ready", state: "absent" }, () => made.write({ "-a log's": "a longer line than there was" })],
        [{ state: "absent" }, () => rmSync(path)],
      ]) {
        const clock = during(step);
        expect(await apply(waitFor({ path, ...keys }), { clock })).toMatchObject({ status: "passive" });
        expect(clock.pauses).toEqual([1000]);
      }
    });
  });
}

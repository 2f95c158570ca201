import { afterAll } from "vitest";
import { launchSshd, Unavailable } from "./loopback-sshd.mjs";
import { lacking, requireSystemSuite } from "./prerequisites.js";

export { inMountNamespace } from "./loopback-sshd.mjs";

function orSkip(context, starting) {
  return starting.catch((error) => {
    if (error instanceof Unavailable) lacking(context, error.what, error.remedy);
    throw error;
  });
}

/** A real sshd that is stopped when the test ends. `launchSshd` describes the options. */
export async function startSshd(context, options) {
  requireSystemSuite(context, "sshd");
  const server = await orSkip(context, launchSshd(options));
  context.onTestFinished(server.stop);
  return server;
}

/** One sshd for a whole file or `describe`. Call this there, and its result in each test, with the test's context. */
export function sharedSshd(options) {
  let starting;
  afterAll(() =>
    starting?.then(
      (server) => server.stop(),
      () => {},
    ),
  );
  return (context) => {
    requireSystemSuite(context, "sshd");
    starting ??= launchSshd(options);
    return orSkip(context, starting);
  };
}

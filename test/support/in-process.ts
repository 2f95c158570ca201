import { createRequire } from "node:module";
import { PassThrough, Writable } from "node:stream";
import { TestClock } from "./clock.js";

// The build is loaded, and not the source, since its threads and child programs exist only in dist/.
const { runCommandLine, Terminal } = createRequire(import.meta.url)("../../dist/command-line.js");

/**
 * Runs a command line in this process, with variables, a folder, streams and a clock of its own. `output` fills as it
 * runs, and `interrupt` does what a first Ctrl-C does.
 */
export function runInProcess(args, { variables, directory, input = "", clock = new TestClock() }) {
  const output = { stdout: "", stderr: "" };
  const collector = (name) =>
    new Writable({
      decodeStrings: false,
      write(text, _encoding, done) {
        output[name] += text;
        done();
      },
    });
  const listeners = new Set();
  const terminal = new Terminal({
    stdin: new PassThrough().end(input),
    stdout: collector("stdout"),
    stderr: collector("stderr"),
    variables: Object.fromEntries(Object.entries(variables).filter(([, value]) => value !== undefined)),
    clock,
    directory: () => directory,
    signals: {
      catch() {},
      stopChildren() {},
      onStopRequest(stop) {
        listeners.add(stop);
        return () => listeners.delete(stop);
      },
    },
  });
  const ended = runCommandLine(args, terminal).then((code) => ({ ...output, code, signal: null }));
  function interrupt() {
    if (listeners.size === 0) throw new Error("Nothing in this run stops in good order, so Ctrl-C would kill it.");
    for (const stop of [...listeners]) stop();
  }
  return Object.assign(ended, { output, clock, interrupt });
}

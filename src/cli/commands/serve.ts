import { Option } from "commander";
import type { ServeOptions } from "../../engine/operations/serve.js";
import { command, type Invocation } from "../command.js";
import { wholeNumber, withEnvironment } from "../flags.js";

export const serve = command({
  usage: "serve",
  summary: "serve CUE scripts and locked plugins' steps as a Crossplane function",
  examples: ["serve --insecure --address 127.0.0.1:9443", "serve --tls-server-certs-dir /tls/server"],
  flags: (parser) =>
    withEnvironment(parser)
      .option(
        "--address <host:port>",
        "where to listen (default: :9443, on every interface; with --insecure, 127.0.0.1:9443)",
      )
      .addOption(
        new Option("--network <kind>", "the kind of address").choices(["tcp", "tcp4", "tcp6", "unix"]).default("tcp"),
      )
      .option("--tls-server-certs-dir <folder>", "holds tls.crt, tls.key and ca.crt (env: TLS_SERVER_CERTS_DIR)")
      .option("--tls-certs-dir <folder>", "the same")
      .option("--insecure", "serve with no TLS, to anyone who can connect")
      .addOption(
        new Option("--max-recv-message-size <MB>", "the largest request")
          .argParser(wholeNumber(1024))
          .default(16, "16, env: MAX_RECV_MESSAGE_SIZE"),
      )
      .addOption(
        new Option("--max-concurrency <count>", "requests to work on at once")
          .argParser(wholeNumber())
          .default(8, "8, env: MAX_CONCURRENCY"),
      )
      .option("-d, --debug", "log every request and response, filtered and redacted")
      .option("--ignore-debug-annotation", "log nothing for a composite that has the debug annotation"),
  run: ({ engine, options }: Invocation<ServeOptions>) => engine.serve(options),
  view: async () => (await import("../views/serve.js")).ServeView,
  sparesChildren: true,
});

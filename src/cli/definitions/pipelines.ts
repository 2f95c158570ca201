import { Option } from "commander";
import { collect, type Definition, withJson } from "../define.js";
import { seconds, wholeNumber, withEnvironment } from "./options.js";

export const PIPELINE_COMMANDS: Definition[] = [
  {
    usage: "render <composite> <composition>",
    summary: "run a Crossplane Composition's pipeline here, and print its resources",
    examples: [
      "render xr.yaml composition.yaml --observed observed.yaml",
      "render xr.yaml composition.yaml --function function-auto-ready=localhost:9443",
    ],
    load: () => import("../commands/render.js"),
    options: (command) =>
      withJson(withEnvironment(command))
        .option("-o, --observed <path>", "the composed resources that exist: a file, or a folder of them")
        .option("--required-resources <path>", "the resources that steps may require")
        .option("--context <file>", "a map, for the first step's context")
        .option("--function <name=address>", "call this function, or step, over gRPC; repeatable", collect)
        .option("--tls-certs-dir <folder>", "call them with mutual TLS: tls.crt, tls.key and ca.crt")
        .option("--timeout <seconds>", "the limit for one gRPC call", seconds, 60)
        .option("--show-secrets", "print connection details and the data of Secrets, which are otherwise masked")
        .option("-d, --debug", "show what each script or plugin is given, and what it returns"),
  },
  {
    usage: "serve",
    summary: "serve CUE scripts and locked plugins' steps as a Crossplane function",
    examples: ["serve --insecure --address 127.0.0.1:9443", "serve --tls-server-certs-dir /tls/server"],
    load: () => import("../commands/serve.js"),
    options: (command) =>
      withEnvironment(command)
        .option(
          "--address <host:port>",
          "where to listen (default: :9443, on every interface; with --insecure, 127.0.0.1:9443)",
        )
        .addOption(
          new Option("--network <kind>", "the kind of address").choices(["tcp", "tcp4", "tcp6", "unix"]).default("tcp"),
        )
        .addOption(
          new Option("--tls-server-certs-dir <folder>", "holds tls.crt, tls.key and ca.crt").env(
            "TLS_SERVER_CERTS_DIR",
          ),
        )
        .option("--tls-certs-dir <folder>", "the same")
        .option("--insecure", "serve with no TLS, to anyone who can connect")
        .addOption(
          new Option("--max-recv-message-size <MB>", "the largest request")
            .env("MAX_RECV_MESSAGE_SIZE")
            .argParser(wholeNumber(1024))
            .default(16),
        )
        .addOption(
          new Option("--max-concurrency <count>", "requests to work on at once")
            .env("MAX_CONCURRENCY")
            .argParser(wholeNumber())
            .default(8),
        )
        .option("-d, --debug", "log every request and response, filtered and redacted")
        .option("--ignore-debug-annotation", "log nothing for a composite that has the debug annotation"),
  },
];

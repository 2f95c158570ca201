import type { RenderOptions } from "../../engine/operations/render.js";
import { command, type Invocation } from "../command.js";
import { collect, seconds, withEnvironment, withJson } from "../flags.js";

export const render = command({
  usage: "render <composite> <composition>",
  summary: "run a Crossplane Composition's pipeline here, and print its resources",
  examples: [
    "render xr.yaml composition.yaml --observed observed.yaml",
    "render xr.yaml composition.yaml --function function-auto-ready=localhost:9443",
  ],
  flags: (parser) =>
    withJson(withEnvironment(parser))
      .option("-o, --observed <path>", "the composed resources that exist: a file, or a folder of them")
      .option("--required-resources <path>", "the resources that steps may require")
      .option("--context <file>", "a map, for the first step's context")
      .option("--function <name=address>", "call this function, or step, over gRPC; repeatable", collect)
      .option("--tls-certs-dir <folder>", "call them with mutual TLS: tls.crt, tls.key and ca.crt")
      .option("--timeout <seconds>", "the limit for one gRPC call", seconds, 60)
      .option("--show-secrets", "print connection details and the data of Secrets, which are otherwise masked")
      .option("-d, --debug", "show what each script or plugin is given, and what it returns"),
  run: ({ engine, args, options }: Invocation<Omit<RenderOptions, "compositeFile" | "compositionFile">>) =>
    engine.render({
      ...options,
      compositeFile: args[0] as string,
      compositionFile: args[1] as string,
      format: options.json ? "json" : "yaml",
    }),
  view: async () => (await import("../views/render.js")).RenderView,
});

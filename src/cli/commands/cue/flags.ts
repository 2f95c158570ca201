import type { Command as Parser } from "commander";

export const withOutput = (parser: Parser, defaultPackage?: string): Parser =>
  parser
    .option("--pkg <name>", "the package of the output; '' for none", defaultPackage)
    .option("--out-file <file>", "the file to write, with its folders (default: -, for stdout)");

export const withRequest = (parser: Parser): Parser =>
  parser.option("--request <label>", "the field that holds the request", "#request");

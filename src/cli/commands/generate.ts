import { join, parse } from "node:path";
import { Deferred } from "../../documents/value.js";
import { writeFiles } from "../../documents/write-file.js";
import { type Format, formatTemplate } from "../../templates/format.js";
import { generateTemplates } from "../../templates/generate.js";
import { formatParameterFile, secretParameters } from "../../templates/parameters.js";
import { checkDestinations } from "../destinations.js";
import type { Invocation } from "../invocation.js";
import { printStatus } from "../print.js";
import { generateSettings, type TemplateOptions } from "../template-options.js";

interface Options extends TemplateOptions {
  writeParameters?: boolean;
  outputDirectory: string;
  stdout?: boolean;
  format: Format;
}

export async function run({ args, options, workspace, report }: Invocation<Options>): Promise<void> {
  const templates = await generateTemplates([...new Set(args)], generateSettings(options), workspace, report);

  const named = (from: string, ending: string): string => join(options.outputDirectory, parse(from).name + ending);
  const expanded = templates.map(({ file, template }) => ({
    from: file,
    file: named(file, `.${options.format}`),
    text: formatTemplate(template, options.format),
  }));
  const outputs = options.stdout ? [] : [...expanded];
  if (options.writeParameters) {
    const all = templates.map(({ template }) => template);
    for (const { file, parameters } of templates) {
      const secrets = secretParameters(all, parameters);
      const text = formatParameterFile(parameters, (key) => secrets.includes(key));
      outputs.push({ from: file, file: named(file, "-params.json"), text });
      for (const key of secrets) {
        const isDeferred = parameters.get(key)?.value instanceof Deferred;
        report.warn(
          "secret-parameter",
          `${key} is ${isDeferred ? "Deferred" : "NoEcho"}, so the parameter file says UsePreviousValue for it.`,
          {
            hint: isDeferred
              ? "kombustion apply works it out. Any other tool must be given its value."
              : "Supply its value when you deploy.",
          },
        );
      }
    }
  }
  checkDestinations(outputs, args, options);

  writeFiles(
    workspace.directory,
    outputs.map(({ file, text }) => [file, text]),
  );
  for (const { file } of outputs) printStatus(`Wrote ${file}`);
  if (options.stdout)
    process.stdout.write(expanded.map(({ text }) => text).join(options.format === "yaml" ? "---\n" : ""));
}

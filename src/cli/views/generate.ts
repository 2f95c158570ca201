import type { ProjectGenerateOptions } from "../../engine/options.js";
import type { ProjectGenerateResult } from "../../engine/results.js";
import { View } from "./view.js";

export class GenerateView extends View<ProjectGenerateResult, ProjectGenerateOptions> {
  override show({ templates, written }: ProjectGenerateResult): void {
    const { terminal, options } = this;
    if (templates.length === 0) terminal.printStatus("There is no stack to generate.");
    for (const file of written) terminal.printStatus(`Wrote ${file}`);
    if (!options.stdout) return;
    const isYaml = options.format !== "json";
    const texts = templates.map(({ name, text, isEntry }) => (isYaml && isEntry ? `# ${name}\n${text}` : text));
    terminal.write(texts.join(isYaml ? "---\n" : ""));
  }
}

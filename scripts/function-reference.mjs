// Writes docs/function-reference.md from the declarations, as the built CLI shows them.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const HEAD = `# Function reference

The core functions, generated from their declarations. \`kombustion docs NAME\` shows one, and
[Functions](functions.md) explains how to call them. In a signature, \`?\` marks what may be left out, \`...\` what may be
repeated, and \`block of 2\` a block with two parameters.
`;

/** Markdown for the output of `kombustion docs functions`. */
export function functionReference(text) {
  const sections = text
    .trim()
    .split("\n\n")
    .map((section) => {
      const [heading, ...lines] = section.split("\n").map((line) => line.trim());
      const name = heading.replace(" (function)", "");
      const firstSignature = lines.findIndex((line, at) => at > 0 && line.startsWith(`${name}(`));
      const prose = lines
        .slice(0, firstSignature)
        .join(" ")
        .replace(/[\\*<>[\]`]/g, "\\$&");
      return `## ${name}\n\n\`\`\`\n${lines.slice(firstSignature).join("\n")}\n\`\`\`\n\n${prose}\n`;
    });
  return [HEAD, ...sections].join("\n");
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const inRoot = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
  // In a folder with no manifest, so that no plugin's functions are listed.
  const text = execFileSync(process.execPath, [inRoot("dist/kombustion.js"), "docs", "functions"], {
    cwd: inRoot("docs"),
    encoding: "utf8",
  });
  writeFileSync(inRoot("docs/function-reference.md"), functionReference(text));
}

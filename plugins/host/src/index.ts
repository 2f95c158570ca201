import { definePlugin } from "kombustion/plugin-api";
import { cron } from "./cron.js";
import { lineInFile } from "./line-in-file.js";
import { symlink } from "./symlink.js";

export default definePlugin({
  prefix: "Kombustion::Host",
  description: "Playbook modules for a line in a file, a symbolic link and a cron entry.",
  modules: { line_in_file: lineInFile, symlink, cron },
});

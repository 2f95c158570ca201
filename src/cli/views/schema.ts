import type { SchemaResult } from "../../engine/operations/schema.js";
import { View } from "./view.js";

export class SchemaView extends View<SchemaResult> {
  override show({ document }: SchemaResult): void {
    if (document !== undefined) this.terminal.printJson(document);
  }
}

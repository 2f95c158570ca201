import type { FunctionResult } from "../../engine/operations/functions/evaluate.js";
import { View } from "./view.js";

export class CallView extends View<FunctionResult> {
  override show({ json }: FunctionResult): void {
    // JSON allows some characters that could steer a terminal.
    this.terminal.print(json.trimEnd().replace(/[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, escaped));
  }
}

const escaped = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;

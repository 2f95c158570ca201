import type { GraphResult } from "../../engine/operations/graph.js";
import { View } from "./view.js";

export class GraphView extends View<GraphResult> {
  override show({ mermaid }: GraphResult): void {
    this.terminal.print(mermaid);
  }
}

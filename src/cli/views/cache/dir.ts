import { View } from "../view.js";

export class CacheDirectoryView extends View<string> {
  override show(directory: string): void {
    this.terminal.printText(directory);
  }
}

import type { Answer, Question } from "../../engine/events.js";
import { confirmOnInput } from "../questions.js";
import { ApplyView } from "./apply.js";

export class UpsertView extends ApplyView {
  /** As in the Go kombustion, the answer to `--confirm` may come from a pipe. */
  protected override ask(question: Question): Promise<Answer> {
    return question.type === "confirm" ? confirmOnInput(this.terminal.system, question.message) : super.ask(question);
  }
}

import { runEvents } from "../support/playbooks.js";

export const apply = (made, flags = "") => runEvents(made, `apply site.yml -i inventory ${flags}`.trim());

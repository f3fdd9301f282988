/** A code, a name or an address that the app looks up is typed with one wrong letter, so that no row has it. */
import { wasRefused } from "../../record/http/exchange.ts";
import { cellsOf } from "../../record/requests/cells.ts";
import type { ClassifiedField } from "../../record/requests/classify.ts";
import { withFields } from "../../record/requests/fields.ts";
import { judgeTypo } from "../judges/typo.ts";
import { anotherLike } from "../requests/another-like.ts";
import { canEdit, formOf, withValues } from "../requests/form.ts";
import { wentAmiss } from "../requests/send-unwelcome.ts";
import type { Subject, Trial } from "../trial.ts";

const MAX_FIELDS = 3;
const TYPED = ["text", "email", "search"];

export const typo: Trial = {
  kind: "typo",
  name: "typo",
  round: "values",
  trigger: "person",
  defect: {
    kind: "crash",
    claim: "The app tells the user when it does not know what they typed.",
    control: "The rewound request did what it did in the journey, and only one letter was changed.",
  },

  applies: (subject) =>
    subject.request.step.options.by !== "world" && canEdit(subject, lookedUp(subject).length > 0, "A typo"),

  async play(subject, run) {
    const { request, replayer } = subject;
    const fields = lookedUp(subject).slice(0, MAX_FIELDS);
    if (fields.length === 0) return run.held(`Looked for a typed code in ${request.route}`, "field-gone");
    for (const { id, name, value } of fields) {
      const what = `Sent ${request.route} with one wrong letter in ${name}`;
      const played = { what, replayer, orders: [], play: withValues({ [id]: anotherLike(value) }) };
      // Only an error is worth the run with an empty field, which shows how the app refuses.
      const { answers } = await replayer.attempt(played.play);
      if (!wentAmiss({ answers })) run.held(what, answers.some(wasRefused) ? "value-refused" : "value-harmless");
      else await run({ ...played, orders: [[withFields(request.exchange.request, { [id]: "" })]] });
    }
  },

  judge: judgeTypo,
};

function lookedUp(subject: Subject): ClassifiedField[] {
  const searches = subject.once.events.flatMap((event) =>
    event.kind === "sql" && event.command !== "INSERT" && event.rows ? [event] : [],
  );
  const wasFound = (value: string): boolean =>
    searches.some(({ command, text, params }) => {
      const isGiven =
        params.some((param) => param?.toLowerCase() === value) || text.toLowerCase().includes(`'${value}'`);
      return isGiven && (command === "SELECT" || wasThere(value));
    });
  const wasThere = (value: string): boolean =>
    cellsOf(subject.request.prompt).some(({ before }) => before?.toLowerCase() === value);
  return formOf(subject).fields.filter(
    ({ kind, control, value }) =>
      kind === "input" &&
      control?.touched &&
      TYPED.includes(control.type) &&
      /\p{L}/u.test(value) &&
      wasFound(value.trim().toLowerCase()),
  );
}

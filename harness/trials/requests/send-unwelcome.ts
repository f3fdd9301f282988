import { isServerError } from "../../model/route.ts";
import type { Exchange, RawRequest } from "../../record/http/exchange.ts";
import { isLimited } from "../rate-limit.ts";
import type { Attempt, Play } from "../replayer.ts";

/** Sends requests that the app may well turn away. One that has committed nothing has queued no job to wait for. */
export function sendUnwelcome(...requests: RawRequest[]): Play {
  return async (player) => {
    const isWork = ({ tables }: { tables: string[] }): boolean =>
      tables.some((table) => player.request.tables.includes(table));
    const answers: Exchange[] = [];
    for (const request of requests) {
      const ready = await player.ready(request);
      const earlier = (await player.transactions()).length;
      answers.push(await player.send(ready));
      await player.awaitJobs(async () => !(await player.transactions()).slice(earlier).some(isWork));
    }
    return answers;
  };
}

/** The app broke or was not really asked, which the judges that all trials share have to see. */
export function wentAmiss({ answers }: Pick<Attempt, "answers">): boolean {
  return answers.some((answer) => answer.event.status === null || isLimited(answer) || isServerError(answer.event));
}

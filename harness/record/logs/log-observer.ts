import type { Observer, ObserverContext } from "../observer.ts";
import { followLog } from "./follow-log.ts";

export async function observeLogs(context: ObserverContext): Promise<Observer> {
  const { app, logs = {} } = context.target;
  const commands = Object.entries(logs).filter(([, command]) => command);
  const followers = await Promise.all(commands.map(([name, command]) => followLog(name, command, context)));
  return {
    name: "logs",
    blindSpot() {
      // The output of an app that Gauntlet starts is read where it is started.
      if (followers.length === 0 && app.command === undefined) return "The target names no `logs` to follow.";
      return followers.flatMap((follower) => follower.blindSpot() ?? []).join(" ") || undefined;
    },
  };
}

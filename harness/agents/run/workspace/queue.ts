export type Queue = <Result>(task: () => Promise<Result>) => Promise<Result>;

/** Runs the tasks given to it one at a time, in order. */
export function oneAtATime(): Queue {
  let last: Promise<unknown> = Promise.resolve();
  return (task) => {
    const result = last.then(task);
    last = result.catch(() => {});
    return result;
  };
}

/** Makes a queue that runs its jobs one at a time, in order, whether or not the earlier ones fail. */
export function inTurn(): <T>(job: () => Promise<T>) => Promise<T> {
  let last: Promise<unknown> = Promise.resolve();
  return (job) => {
    const result = last.then(job);
    last = Promise.allSettled([result]);
    return result;
  };
}
